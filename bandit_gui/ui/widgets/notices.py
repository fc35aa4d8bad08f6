"""Messages across the top of the window. They never block, so they never stall a lecture."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QFrame, QLabel, QWidget

from bandit_gui.ui.widgets.basics import button, column, label, row


class Notices(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: dict[str, tuple[QFrame, QLabel]] = {}
        self._layout = column()
        self._layout.setContentsMargins(8, 8, 8, 0)
        self.setLayout(self._layout)
        self.hide()

    def post(
        self, topic: str, text: str, answers: Mapping[str, Callable[[], object]] | None = None
    ) -> None:
        """Show `text`, in place of any earlier notice on `topic`. An answer dismisses it."""
        self.dismiss(topic)
        message = label(text, wrap=True)
        line = row(message, spacing=10)
        line.setStretch(0, 1)
        line.setContentsMargins(12, 6, 8, 6)
        for title, run in {**(answers or {}), "✕": None}.items():
            answer = button(title, lambda: self.dismiss(topic), "" if run else "flat")
            if run is None:
                answer.setAccessibleName("Dismiss")
            else:
                answer.clicked.connect(lambda _=False, run=run: run())
            line.addWidget(answer)
        frame = QFrame()
        frame.setObjectName("notice")
        frame.setLayout(line)
        self._shown[topic] = frame, message
        self._layout.addWidget(frame)
        self.show()

    def dismiss(self, topic: str) -> None:
        if topic in self._shown:
            frame, _ = self._shown.pop(topic)
            frame.hide()
            frame.deleteLater()
            self.setVisible(bool(self._shown))

    def text(self, topic: str) -> str | None:
        return self._shown[topic][1].text() if topic in self._shown else None
