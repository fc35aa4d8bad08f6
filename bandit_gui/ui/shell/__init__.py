"""The main window, its start-up, its files, preferences, autosave and crash reports."""
