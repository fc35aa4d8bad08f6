"""Checking a policy against a built-in, and finding the line where it goes wrong."""
