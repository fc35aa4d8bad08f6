"""Lessons, the concentration lab and play by hand."""
