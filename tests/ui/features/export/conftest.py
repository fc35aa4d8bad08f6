import pytest
from PySide6.QtWidgets import QFileDialog

from bandit_gui.ui.features.export.menu import ExportMenu


@pytest.fixture
def menu(window):
    return window.findChild(ExportMenu)


@pytest.fixture
def choose(menu, press):
    """Open the Export menu by its key, and take the entry that has these words."""

    def choose(words):
        press("Ctrl+E")
        (action,) = (each for each in menu.actions() if words in each.text())
        menu.close()
        action.trigger()

    return choose


@pytest.fixture
def save_as(window, menu, qtbot):
    """Answer the file dialog that is open, and wait for the export unless told not to."""

    def save_as(path, *, kind=None, wait=True):
        (dialog,) = (each for each in window.findChildren(QFileDialog) if each.isVisible())
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        if kind is not None:
            dialog.filterSelected.emit(next(f for f in dialog.nameFilters() if kind in f))
        dialog.focusWidget().setText(str(path))
        dialog.accept()
        window.activateWindow()
        if wait:
            qtbot.waitUntil(lambda: menu.exporter.job is None, timeout=60_000)
        return path

    return save_as
