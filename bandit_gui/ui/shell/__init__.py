"""The main window, and its ties to the desktop and to the user's files."""
