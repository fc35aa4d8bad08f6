"""What every view is given: the document, the clock, the commands and a way to tell the user."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMainWindow

from bandit_gui.model.formats.presets import preset
from bandit_gui.model.formats.saving import Work
from bandit_gui.ui.core.commands import Commands, Keys
from bandit_gui.ui.core.document import Document
from bandit_gui.ui.core.playback import Playback
from bandit_gui.ui.widgets.notices import Notices


class Workspace(QObject):
    display_changed = Signal()  # a switch was flipped
    view_requested = Signal(str)
    code_changed = Signal()  # a user's policy file was saved

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self.document = Document(Work(preset()), self)
        self.playback = Playback(self.document, self)
        self.commands = Commands(window)
        self.notices = Notices()

    def add_switch(
        self, name: str, title: str, *, on: bool = False, keys: Keys = (), menu: str = "View"
    ) -> None:
        self.commands.add(name, title, self.display_changed.emit, menu=menu, keys=keys, checked=on)

    def is_on(self, switch: str) -> bool:
        return self.commands[switch].isChecked()
