"""The Open recent menu."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from bandit_gui.ui.shell.file_actions import FileActions
from bandit_gui.ui.widgets.controls import escape_ampersands


class RecentMenu(QMenu):
    def __init__(self, parent: QWidget, files: FileActions) -> None:
        super().__init__("Open &recent", parent)
        self._files = files
        self.aboutToShow.connect(self._fill)
        self._fill()  # macOS does not open an empty menu

    def _fill(self) -> None:
        # Missing files stay: their drive may come back, and looking for it could take long.
        self.clear()
        for number, path in enumerate(self._files.recent, 1):
            folder = str(path.parent)
            folder = folder if len(folder) <= 40 else f"…{folder[-39:]}"
            text = escape_ampersands(f"{path.name}  –  {folder}").replace("\t", " ")
            self.addAction(f"&{number}  {text}", partial(self._files.open, path))
        self.addSeparator()
        clear = self.addAction("&Clear this list", lambda: self._files.set_recent([]))
        clear.setEnabled(bool(self._files.recent))
