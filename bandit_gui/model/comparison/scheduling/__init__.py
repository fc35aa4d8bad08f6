"""Sharing the work of a comparison among processes."""
