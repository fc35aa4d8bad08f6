"""Files dropped on the window."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget

from bandit_gui.ui.shell.file_actions import FileActions

_DRAGGING = (QEvent.Type.DragEnter, QEvent.Type.DragMove, QEvent.Type.Drop)


class DropTarget(QObject):
    """Watches the native window, since charts and fields would keep a drop to themselves."""

    def __init__(self, window: QWidget, files: FileActions) -> None:
        super().__init__(window)
        self._window, self._files = window, files
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show and isinstance(watched, QWidget):
            watched.windowHandle().installEventFilter(self)
        if event.type() not in _DRAGGING or not isinstance(event, QDropEvent):
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if not paths:
            return False
        event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the source deletes the file
        event.accept()
        if event.type() == QEvent.Type.Drop:
            # Later, or the file manager would hang for as long as a question stays open.
            QTimer.singleShot(0, self, partial(self._files.open, paths[0]))
        return True
