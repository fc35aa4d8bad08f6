"""The best-arm setting in the window."""
