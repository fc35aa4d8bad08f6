"""A page's words and formulas. They are laid out and painted here, so nothing is read as HTML."""

import re
from dataclasses import dataclass, field

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QFont,
    QFontMetricsF,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QTextCharFormat,
    QTextLayout,
    QTextOption,
    QTransform,
)
from PySide6.QtWidgets import QWidget

from bandit_gui.model.teaching.lessons.lesson import Page
from bandit_gui.model.teaching.lessons.prose import Paragraph, Span
from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.widgets.formula import SIZE, typeset

SCALES = (1.22, 1.17, 1.11, 1.05, 1.0)  # of the text: the first at which the whole page fits
LEAST_COLUMNS = 17  # ems of text in a line, below which larger type reads worse
LEADING = 1.34
INLINE, DISPLAY = 1.14, 1.25  # the mathematical font has smaller letters than the text's


@dataclass
class _Block:
    """A paragraph that is laid out on the page."""

    box: QRectF
    text: QTextLayout | None = None
    shapes: list[QPainterPath] = field(default_factory=list)
    is_question: bool = False


class PageText(QWidget):
    """Room is kept for the paragraphs still to come, so that nothing moves as they appear."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("body")
        self._blocks: list[_Block] = []
        self._shown = 0

    def lay_out(self, page: Page, width: int, room: int) -> None:
        roomy = (scale for scale in SCALES if width >= LEAST_COLUMNS * theme.px(scale))
        for scale in [*roomy, 1.0]:
            self._blocks = _blocks(page, width, scale)
            if (height := round(self._blocks[-1].box.bottom()) + 2) <= room:
                break
        self.setFixedSize(width, height)

    def reveal(self, page: Page, shown: int) -> QRectF:
        """Show that many paragraphs. Returns the place of the last."""
        self._shown = shown
        self.setAccessibleName(page.title)
        self.setAccessibleDescription("\n".join(each.plain for each in page.paragraphs[:shown]))
        self.update()
        return self._blocks[shown].box

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour("ink"))
            for block in self._blocks[: self._shown + 1]:  # the first is the title
                if block.is_question:
                    painter.fillRect(block.box, theme.colour("selection"))
                    bar = QRectF(0, block.box.top(), theme.px(0.22), block.box.height())
                    painter.fillRect(bar, theme.colour("accent"))
                if block.text is not None:
                    block.text.draw(painter, QPointF())
                for shape in block.shapes:
                    painter.fillPath(shape, theme.colour("ink"))


def _blocks(page: Page, width: int, scale: float) -> list[_Block]:
    title = Paragraph((Span(page.title),))
    blocks = [_text(title, 0, width, theme.font(1.45, bold=True), leading=1.2)]
    font, previous = theme.font(scale), title
    for paragraph in page.paragraphs:
        listed = paragraph.style == previous.style == "bullet"
        top = blocks[-1].box.bottom() + font.pixelSize() * (0.25 if listed else 0.62)
        lay_out = _display if paragraph.style == "display" else _text
        blocks.append(lay_out(paragraph, top, width, font))
        previous = paragraph
    return blocks


def _formula(latex: str, size: float, room: float) -> tuple[QPainterPath, QRectF]:
    """Its outline and bounds at `size`, or smaller to fit. It starts at 0, on the baseline."""
    path = typeset(latex)[0]
    ink = path.boundingRect()
    scale = min(size / SIZE, room / max(ink.width(), 1))
    place = QTransform.fromScale(scale, scale).translate(-ink.left(), 0)
    return place.map(path), place.mapRect(ink)


def _display(paragraph: Paragraph, top: float, width: int, font: QFont) -> _Block:
    em, shapes, y = font.pixelSize(), [], top
    widest = max(typeset(span.text)[0].boundingRect().width() for span in paragraph.spans)
    size = min(DISPLAY * em, SIZE * width / max(widest, 1))
    for span in paragraph.spans:
        path, box = _formula(span.text, size, width)
        shapes.append(path.translated((width - box.width()) / 2, y + 0.25 * em - box.top()))
        y += box.height() + 0.5 * em
    return _Block(QRectF(0, top, width, y - top), shapes=shapes)


def _text(
    paragraph: Paragraph, top: float, width: int, font: QFont, leading: float = LEADING
) -> _Block:
    em, is_question = font.pixelSize(), paragraph.style == "question"
    left = {"question": 0.8 * em, "bullet": em}.get(paragraph.style, 0)
    padding = 0.4 * em * is_question
    room = width - left - padding
    layout, formulas = _spans(paragraph, font, room)
    block, y = _Block(QRectF(), layout, is_question=is_question), top + padding
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(room)
        places = range(line.textStart(), line.textStart() + line.textLength())
        here = {at: formulas[at] for at in places if at in formulas}
        y += max([0.75 * leading * em, *(0.08 * em - box.top() for _, box in here.values())])
        line.setPosition(QPointF(left, y - line.ascent()))
        for at, (path, _) in here.items():
            block.shapes.append(path.translated(line.cursorToX(at)[0] + 0.06 * em, y))  # type: ignore[index]
        if paragraph.style == "bullet" and line.lineNumber() == 0:
            block.shapes.append(dot := QPainterPath())
            dot.addEllipse(QPointF(0.3 * em, y - 0.3 * em), 0.15 * em, 0.15 * em)
        y += max([0.25 * leading * em, *(box.bottom() for _, box in here.values())])
    layout.endLayout()
    block.box = QRectF(0, top, width, y + padding - top)
    return block


def _spans(
    paragraph: Paragraph, font: QFont, room: float
) -> tuple[QTextLayout, dict[int, tuple[QPainterPath, QRectF]]]:
    """The text, and its formulas by position. An unseen letter as wide as each holds its place."""
    font = QFont(font)
    font.unsetFeature(QFont.Tag("tnum"))  # these numbers hold still anyway
    text, formats, formulas, em = "", [], {}, font.pixelSize()
    for span in paragraph.spans:
        style, words, start = QTextCharFormat(), span.text, _length(text)
        if span.style == "bold":
            style.setFontWeight(QFont.Weight.DemiBold)
        elif span.style == "formula":
            formulas[start], words = _formula(span.text, INLINE * em, room - em), "x"
            extra = formulas[start][1].width() - QFontMetricsF(font).horizontalAdvance(words)
            style.setFontLetterSpacingType(QFont.SpacingType.AbsoluteSpacing)
            style.setFontLetterSpacing(extra + 0.12 * em)
            style.setForeground(Qt.GlobalColor.transparent)
        formats.append(stretch := QTextLayout.FormatRange())
        stretch.start, stretch.length, stretch.format = start, _length(words), style
        text += _with_no_break_spaces(words)
    layout, option = QTextLayout(text, font), QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.setFormats(formats)
    return layout, formulas


def _with_no_break_spaces(words: str) -> str:
    """No line ends inside "σ = 0.5", "Arm 2" or "ε-greedy"."""
    words = re.sub(r" (?=[=×+] )|(?<= [=×+]) |(?<=[a-z]) (?=[A-Z1-9]\b(?![.,]\d))", "\u00a0", words)
    return re.sub(r"(?<=\b\w)-", "\u2011", words)


def _length(text: str) -> int:
    """As Qt counts it."""
    return len(text.encode("utf-16-le")) // 2
