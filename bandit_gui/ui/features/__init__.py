"""Additions to the main window. Each has an `install(window)`."""
