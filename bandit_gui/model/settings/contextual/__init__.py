"""Rounds that each show a context, on which the best arm depends."""
