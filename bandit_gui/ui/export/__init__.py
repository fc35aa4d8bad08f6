"""To be built."""

from bandit_gui.ui.main_window import MainWindow


def install(window: MainWindow) -> None:
    """Add this feature's commands and widgets to the window."""
