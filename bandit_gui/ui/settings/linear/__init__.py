"""The linear setting in the window."""
