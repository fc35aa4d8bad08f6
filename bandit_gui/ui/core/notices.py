"""Messages for the user that stay until they are dismissed. The main window shows them."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QObject, Signal

Answers = Mapping[str, Callable[[], object]]  # by the text of their buttons


class Notices(QObject):
    posted = Signal(str, str, object)  # the topic, the text and the answers
    dismissed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._texts: dict[str, str] = {}

    def post(self, topic: str, text: str, answers: Answers | None = None) -> None:
        """Show `text`, in place of any earlier notice on `topic`. An answer dismisses it."""
        self.dismiss(topic)
        self._texts[topic] = text
        self.posted.emit(topic, text, answers or {})

    def dismiss(self, topic: str) -> None:
        if self._texts.pop(topic, None) is not None:
            self.dismissed.emit(topic)

    def text(self, topic: str) -> str | None:
        return self._texts.get(topic)
