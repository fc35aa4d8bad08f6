"""Exporting charts as pictures, tables as CSV, and rounds as an animation."""

from bandit_gui.ui.features.export.menu import ExportMenu
from bandit_gui.ui.shell.main_window import MainWindow


def install(window: MainWindow) -> None:
    """Add this feature's commands and widgets to the window."""
    ExportMenu(window)
