"""A check box for each outcome, with which the user says what counts as a success."""

from collections.abc import Mapping
from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.widgets.controls import escape_ampersands, tooltip
from bandit_gui.ui.widgets.layouts import clear, column, scroll_area

_ACROSS = 3
_MOST_LINES = 3  # more are scrolled


class SuccessBoxes(QWidget):
    changed = Signal()

    def __init__(self, after: QWidget) -> None:
        """The Tab key reaches the boxes from `after`."""
        super().__init__()
        self._after = after
        self.boxes: dict[str, QCheckBox] = {}
        self._grid = QGridLayout()
        self._grid.setSpacing(0)
        for place in range(_ACROSS):
            self._grid.setColumnStretch(place, 1)
        self.setLayout(column(scroll_area(self._grid)))

    def ticked(self) -> tuple[str, ...]:
        return tuple(word for word, box in self.boxes.items() if box.isChecked())

    def show_outcomes(self, outcomes: Mapping[str, bool]) -> None:
        """The boxes stay, and keep the focus, while the outcomes are the same."""
        if list(outcomes) != list(self.boxes):
            clear(self._grid)
            self.boxes = {word: self._add(word, place) for place, word in enumerate(outcomes)}
            for before, after in pairwise([self._after, *self.boxes.values()]):
                QWidget.setTabOrder(before, after)
            self.setFixedHeight(theme.px(1.8) * min(_MOST_LINES, -(-len(outcomes) // _ACROSS)))
        for word, success in outcomes.items():
            self.boxes[word].setChecked(success)

    def _add(self, word: str, place: int) -> QCheckBox:
        text = self.fontMetrics().elidedText(word, Qt.TextElideMode.ElideRight, theme.px(10))
        box = QCheckBox(escape_ampersands(text))
        box.setAccessibleName(f"{word} is a success")
        box.setToolTip(tooltip(word if text != word else ""))
        box.setFixedHeight(theme.px(1.8))
        box.clicked.connect(self.changed)
        self._grid.addWidget(box, *divmod(place, _ACROSS))
        return box
