"""Lessons: pages of text beside a live view, read from `.lesson` files."""
