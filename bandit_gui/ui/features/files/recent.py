"""The Open recent menu."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from bandit_gui.ui.shell.file_actions import FileActions
from bandit_gui.ui.widgets.basics import literal

MOST_RECENT = 9


class RecentMenu(QMenu):
    """It knows nothing of settings: `ui.preferences` keeps `paths` from one start to the next."""

    cleared = Signal()

    def __init__(self, parent: QWidget, files: FileActions) -> None:
        super().__init__("Open &recent", parent)
        self._files = files
        self.paths: list[Path] = []
        files.used.connect(self.add)
        self.aboutToShow.connect(self._fill)
        self._fill()  # macOS does not open an empty menu

    def add(self, path: Path) -> None:
        self.paths = list(dict.fromkeys([path, *self.paths]))[:MOST_RECENT]

    def _fill(self) -> None:
        # Missing files stay: their drive may come back, and looking for it could take long.
        self.clear()
        for number, path in enumerate(self.paths, 1):
            folder = str(path.parent)
            folder = folder if len(folder) <= 40 else f"…{folder[-39:]}"
            text = literal(f"{path.name}  –  {folder}").replace("\t", " ")
            self.addAction(f"&{number}  {text}", partial(self._files.open, path))
        self.addSeparator()
        self.addAction("&Clear this list", self._forget).setEnabled(bool(self.paths))

    def _forget(self) -> None:
        self.paths = []
        self.cleared.emit()
