"""The notices, across the top of the window. Unlike dialogs, they never block a lecture."""

from functools import partial

from PySide6.QtWidgets import QFrame, QWidget

from bandit_gui.ui.core.notices import Answers, Notices
from bandit_gui.ui.widgets.controls import button, label
from bandit_gui.ui.widgets.icons import IconButton
from bandit_gui.ui.widgets.layouts import column, row


class NoticeBar(QWidget):
    def __init__(self, notices: Notices) -> None:
        super().__init__()
        self._notices = notices
        self._frames: dict[str, QFrame] = {}
        self._layout = column()
        self._layout.setContentsMargins(8, 8, 8, 0)
        self.setLayout(self._layout)
        self.hide()
        notices.posted.connect(self._add)
        notices.dismissed.connect(self._remove)

    def _add(self, topic: str, text: str, answers: Answers) -> None:
        line = row(label(text, wrap=True), spacing=10)
        line.setStretch(0, 1)
        line.setContentsMargins(12, 6, 8, 6)
        dismiss = partial(self._notices.dismiss, topic)
        for title, run in answers.items():
            answer = button(title, dismiss)
            answer.clicked.connect(lambda _=False, run=run: run())
            line.addWidget(answer)
        line.addWidget(IconButton("cross", "Dismiss", dismiss))
        frame = self._frames[topic] = QFrame()
        frame.setObjectName("notice")
        frame.setLayout(line)
        self._layout.addWidget(frame)
        self.show()

    def _remove(self, topic: str) -> None:
        frame = self._frames.pop(topic)
        frame.hide()
        frame.deleteLater()
        self.setVisible(bool(self._frames))
