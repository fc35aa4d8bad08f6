"""Labels beside points that can lie anywhere, and close together."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from bandit_gui.model.arrays import Floats
from bandit_gui.ui.charts.marks import draw_text, text_width
from bandit_gui.ui.core.theme import theme

_TURNS = (0, 1, -1, 2, -2, 3, -3, 4)  # eighths of a circle, from the wanted side


class PlacedLabels:
    """Each label takes the first side of its point that is inside the chart and most free."""

    def __init__(self, painter: QPainter, bounds: QRectF) -> None:
        self._painter, self._bounds = painter, bounds
        self._taken: list[QRectF] = []
        self._marks: list[Floats] = [np.zeros((0, 2))]
        self._labels: list[tuple[QPointF, str, QColor, float, float, bool]] = []

    def avoid(self, box: QRectF) -> None:
        self._taken.append(box)

    def avoid_marks(self, points: Floats) -> None:
        """Small marks, or points along a line, in pixels. A label would rather cover those."""
        self._marks.append(points)

    def add(
        self,
        point: QPointF,
        text: str,
        colour: QColor,
        *,
        away_from: QPointF | None = None,
        bold: bool = False,
        radius: float = 0.45,
    ) -> None:
        """`radius` is that of the point's mark, in ems."""
        way = QPointF(1, 0) if away_from is None else point - away_from
        self._labels.append((point, text, colour, math.atan2(way.y(), way.x()), radius, bold))
        corner = QPointF(radius, radius) * theme.em
        self.avoid(QRectF(point - corner, point + corner))

    def draw(self) -> None:
        marks = np.vstack(self._marks)
        for point, text, colour, angle, radius, bold in self._labels:
            if not self._bounds.contains(point):
                continue
            self._painter.setFont(theme.font(bold=bold))
            width = text_width(self._painter.font(), text)
            boxes = [
                self._box(point, width, angle + turn * math.pi / 4, gap)
                for gap in (radius + 0.25, radius + 1.15)
                for turn in _TURNS
            ]
            centres = np.array([box.center().toTuple() for box in boxes])
            across, down = (np.abs(marks[:, i] - centres[:, i, None]) for i in (0, 1))
            covered = ((across < width / 2 + 2) & (down < 0.55 * theme.em)).sum(axis=1).tolist()
            free = (i for i, box in enumerate(boxes) if not (covered[i] or self._overlap(box)))
            if (best := next(free, None)) is None:
                best = min(range(len(boxes)), key=lambda i: (self._overlap(boxes[i]), covered[i]))
            self.avoid(boxes[best])
            x, y = centres[best].tolist()
            draw_text(self._painter, x, y, text, colour, backed=covered[best] > 0)

    def _box(self, point: QPointF, width: float, angle: float, gap: float) -> QRectF:
        em, bounds = theme.em, self._bounds
        x, y = math.cos(angle), math.sin(angle)
        x, y = (each / max(abs(x), abs(y)) for each in (x, y))
        left = point.x() + x * (gap * em + width / 2) - width / 2
        top = point.y() + y * (gap + 0.4) * em - 0.55 * em
        left = min(max(left, bounds.left()), bounds.right() - width)
        return QRectF(
            left, min(max(top, bounds.top()), bounds.bottom() - 1.1 * em), width, 1.1 * em
        )

    def _overlap(self, box: QRectF) -> float:
        shared = (box.intersected(other) for other in self._taken if box.intersects(other))
        return sum(each.width() * each.height() for each in shared)
