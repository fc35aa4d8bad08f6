"""The contextual setting in the window."""
