"""Under the code: the variables at its current line, and what the policy printed."""

import heapq

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QFont,
    QFontMetricsF,
    QMouseEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QTextEdit

from bandit_gui.ui.core.playback import Playback
from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.features.debugger.highlighting import code_font
from bandit_gui.ui.features.debugger.line_stepper import LineStepper
from bandit_gui.ui.widgets.controls import Card

SHOWN_ROUNDS = 60
SHOWN_CHARACTERS = 20_000
_SETTING = ("self.label", "self.n_arms", "self.horizon", "self.n_runs")  # listed last


class Listing(QTextEdit):
    """Names beside their texts. A highlighted entry has a mark, a tint and bold type."""

    def __init__(self, name: str) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setStyleSheet("QTextEdit { border: none; }")
        self.document().setDocumentMargin(0)
        self._entries: list[tuple[str, str, bool]] = []
        theme.changed.connect(self._write)

    def show_entries(self, entries: list[tuple[str, str, bool]]) -> None:
        if entries != self._entries:
            self._entries = entries
            self._write()

    def _write(self) -> None:
        scrolled = self.verticalScrollBar().value()
        self.setFont(code_font())
        self.clear()
        cursor = QTextCursor(self.document())
        width = min(16, max((len(name) for name, _, _ in self._entries), default=0))
        indent = QFontMetricsF(code_font()).horizontalAdvance(" " * (width + 4))
        hanging = QTextBlockFormat()  # a long value goes on under itself, not under the names
        hanging.setLeftMargin(indent)
        hanging.setTextIndent(-indent)
        cursor.beginEditBlock()
        cursor.setBlockFormat(hanging)
        for place, (name, text, highlighted) in enumerate(self._entries):
            label, value = QTextCharFormat(), QTextCharFormat()
            label.setForeground(theme.colour("ink" if highlighted else "muted"))
            if highlighted:
                value.setBackground(theme.tint(theme.series(1), 0.25))
                value.setFontWeight(QFont.Weight.Bold)
            cursor.insertText(
                "\n" * (place > 0) + f"{'•' if highlighted else ' '} {name:{width}}  ", label
            )
            cursor.insertText(text.replace("\n", "\n" + " " * (width + 4)), value)
        cursor.endEditBlock()
        self.verticalScrollBar().setValue(scrolled)


class VariablesPane(Card):
    def __init__(self, stepper: LineStepper) -> None:
        super().__init__("Variables")
        self._stepper = stepper
        self.listing = Listing("Variables; a dot marks those that the last line changed")
        self.body.addWidget(self.listing, 1)
        stepper.changed.connect(self._refresh)

    def _refresh(self) -> None:
        position = self._stepper.position
        entries = [
            (name, text, name in position.changed) for name, text in position.variables.items()
        ]
        entries.sort(key=lambda entry: entry[0] in _SETTING)
        self.listing.show_entries(entries)
        bar, document = self.listing.verticalScrollBar(), self.listing.document()
        first = next((place for place, entry in enumerate(entries) if entry[2]), None)
        if first is not None:
            box = document.documentLayout().blockBoundingRect(document.findBlockByNumber(first))
            bar.setValue(int(min(max(bar.value(), box.bottom() - bar.pageStep()), box.top())))


class _PrintListing(Listing):
    def __init__(self, playback: Playback) -> None:
        super().__init__("What the policy printed, newest round first")
        self._playback = playback
        self.rounds: list[int] = []  # by line

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        line = self.cursorForPosition(event.position().toPoint()).blockNumber()
        if event.button() == Qt.MouseButton.LeftButton and line < len(self.rounds):
            self._playback.go_to(max(1, self.rounds[line]))


class PrintsPane(Card):
    """It appears once the policy has printed something. A double click goes to that round."""

    def __init__(self, playback: Playback, stepper: LineStepper) -> None:
        super().__init__("Printed")
        self._playback = playback
        self.listing = _PrintListing(playback)
        self.body.addWidget(self.listing, 1)
        stepper.changed.connect(self.refresh)

    def refresh(self) -> None:
        frame = self._playback.frame
        prints: dict[int, str] = getattr(frame.run, "prints", {})
        self.setVisible(bool(prints))
        last = frame.round - frame.choice_hidden
        entries, rounds, room = [], [], SHOWN_CHARACTERS
        for t in heapq.nlargest(SHOWN_ROUNDS, (t for t in reversed(prints) if t <= last)):
            text = "\n".join(prints[t].splitlines())
            entries.append((f"{t:,}" if t else "start", text, t == frame.round))
            rounds += [t] * (text.count("\n") + 1)
            if (room := room - len(text)) < 0:
                break
        self.listing.rounds = rounds
        self.listing.show_entries(entries)
