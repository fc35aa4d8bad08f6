"""Text that has too little room is shortened by whole words."""

from PySide6.QtGui import QPainter, QPixmap

from bandit_gui.ui.charts.marks import elided, text_width
from bandit_gui.ui.widgets.controls import ShrinkingLink


def test_a_link_is_never_cut(qtbot):
    qtbot.addWidget(link := ShrinkingLink("New to bandits? Start here", "Start here"))
    full, shown = link.sizeHint().width(), []
    for width in (full, full - 5, 20):
        link.resize(width, 30)
        shown.append(link.shown_text)
    assert shown == ["New to bandits? Start here", "Start here", ""]


def test_a_name_keeps_the_words_that_tell_it_apart(qapp):
    canvas = QPixmap(10, 10)
    with QPainter(canvas) as painter:
        for kept in ("Drug D [3]", "D [3]", "[3]"):
            room = text_width(painter.font(), kept) + 1
            assert elided(painter, "Drug D [3]", room, middle=True) == kept
