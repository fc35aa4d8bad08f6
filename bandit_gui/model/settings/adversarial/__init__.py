"""Rewards in [0, 1] that an adversary sets, judged against the best fixed arm."""
