"""The tabs of the main window, a folder for each."""
