"""Painting the arms chart, in full for a few arms and in bulk for up to a thousand."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from bandit_gui.model.arrays import Flags, Floats
from bandit_gui.model.choice import Choice, Motive, brief, fixed, plural
from bandit_gui.ui.charts.chart import Chart
from bandit_gui.ui.charts.marks import (
    DASHED,
    DOTTED,
    draw_boxes,
    draw_marker,
    draw_text,
    elided,
    polygon,
    text_width,
)
from bandit_gui.ui.charts.scales import ticks
from bandit_gui.ui.core.frame import Frame, Phase
from bandit_gui.ui.core.theme import theme


@dataclass(frozen=True)
class ArmMarks:
    """What is drawn for each arm. In mid-animation, values lie between two choices."""

    choice: Choice
    estimates: Floats
    interval: tuple[Floats, Floats] | None
    is_reference: bool  # the interval is UCB's, not the policy's
    scores: Floats | None  # the values that the policy compares
    chances: Floats | None
    truth: Floats | None
    goal: "ArmMarks | None" = None  # the end of the animation, whose numbers are written

    @property
    def misses(self) -> Flags:
        if self.interval is None or self.truth is None:
            return np.zeros(len(self.estimates), dtype=bool)
        slack = 4 * np.spacing(np.abs(self.truth))  # a constant arm's mean, up to rounding
        low, high = self.interval
        missed: Flags = (self.truth < low - slack) | (self.truth > high + slack)
        return missed


class ArmsPainter:
    """Paints one frame, `progress` of the way through its phase."""

    def __init__(
        self, chart: Chart, painter: QPainter, frame: Frame, marks: ArmMarks, progress: float
    ) -> None:
        self.chart, self.painter, self.frame, self.marks = chart, painter, frame, marks
        self.progress, self.area, self.em = progress, chart.area, theme.em
        self.n_arms = len(marks.estimates)
        self.slot = self.area.width() / self.n_arms
        self.centres: Floats = chart.px(np.arange(self.n_arms) + 0.5)
        self.bar = min(self.slot * 0.42, 3.4 * self.em)
        self.ink = theme.colour("ink")
        self._winning_y = math.inf
        self._top, self._bottom, axis = self.area.top(), self.area.bottom(), chart.y_axis
        self._unit = -self.area.height() / (axis.high - axis.low)
        self._zero = self._bottom - axis.low * self._unit
        self._misses = marks.misses

    def paint(self) -> None:
        self._paint_highlight()
        if self.slot >= 1.1 * self.em:
            for arm in range(self.n_arms):
                self._paint_belief(arm)
            self._paint_winning_line()
            for arm in range(self.n_arms):
                self._paint_marks(arm)
        else:
            self._paint_many_arms()
            self._paint_winning_line()
        self._paint_labels()
        if self.marks.chances is not None:
            self._paint_chances(self.marks.chances)
        self._paint_choice_and_reward()

    def _y(self, value: float) -> float:
        """The height in pixels, held inside the plot."""
        return min(max(self._zero + float(value) * self._unit, self._top), self._bottom)

    def _ys(self, values: Floats) -> Floats:
        return np.clip(self._zero + values * self._unit, self._top, self._bottom)

    def _fits(self, text: str) -> bool:
        return text_width(self.painter.font(), text) <= self.slot - 4

    def _paint_highlight(self) -> None:
        arm = self.frame.arm
        if arm is not None:
            strength = self.progress if self.frame.phase is Phase.CHOOSE else 1.0
            width = max(self.slot * 0.94, 5)
            box = QRectF(self.centres[arm] - width / 2, self.area.top(), width, self.area.height())
            box.adjust(0, -1.4 * self.em * (width > 9), 0, 0)
            self.painter.fillRect(
                box.toRect(), theme.series(arm, (0.09 if width > 9 else 0.45) * strength)
            )

    def _paint_winning_line(self) -> None:
        """A line at the winning score: no other arm reaches above it."""
        arm, scores = self.frame.arm, self.marks.scores
        if arm is None or scores is None or self.frame.phase is Phase.UPDATE:
            return
        if math.isfinite(scores[arm]) and scores[arm] == np.nanmax(scores):
            y = self._winning_y = round(self._y(scores[arm])) + 0.5
            self.painter.setPen(theme.pen(theme.colour("muted"), 1, DOTTED))
            self.painter.drawLine(QLineF(self.area.left(), y, self.area.right(), y))

    # A few arms

    def _paint_belief(self, arm: int) -> None:
        marks, painter, x = self.marks, self.painter, float(self.centres[arm])
        dropped = marks.choice.dropped is not None and marks.choice.dropped[arm]
        colour = theme.colour("outline") if dropped else theme.series(arm)
        if marks.choice.density is not None:
            values, heights = (part[arm] for part in marks.choice.density)
            if np.isfinite(values).all() and 0 < heights.max() < math.inf:
                reach, ys = (
                    heights / heights.max() * min(self.slot * 0.33, 3 * self.em),
                    self._ys(values),
                )
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.tint(colour, 0.33))
                painter.drawPolygon(
                    polygon(
                        np.concatenate([x - reach, x + reach[::-1]]), np.concatenate([ys, ys[::-1]])
                    )
                )
        if marks.interval is None:
            return
        low, high = (ends[arm] for ends in marks.interval)
        if math.isnan(low) or math.isnan(high):
            return
        box = QRectF(
            QPointF(x - self.bar / 2, self._y(high)), QPointF(x + self.bar / 2, self._y(low))
        )
        untried = math.isinf(high)
        if marks.choice.density is None:
            painter.fillRect(
                box.toRect(), theme.tint(colour, 0.12 if untried or marks.is_reference else 0.27)
            )
        # Edges in full colour make the pale fill visible from far away.
        painter.setPen(
            theme.pen(colour, 1, DASHED if untried or marks.is_reference else Qt.PenStyle.SolidLine)
        )
        edges = [QLineF(box.topLeft(), box.bottomLeft()), QLineF(box.topRight(), box.bottomRight())]
        if low >= self.chart.y_axis.low:
            edges.append(QLineF(box.bottomLeft(), box.bottomRight()))
        if high <= self.chart.y_axis.high:
            edges.append(QLineF(box.topLeft(), box.topRight()))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # crisper, and faster
        painter.drawLines(edges)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def _paint_marks(self, arm: int) -> None:
        marks, painter, x, em = self.marks, self.painter, float(self.centres[arm]), self.em
        chosen, missed = arm == self.frame.arm, self._misses[arm]
        painter.setFont(theme.font(bold=chosen))
        if marks.truth is not None:
            y, reach = self._y(marks.truth[arm]), min(self.slot * 0.42, self.bar)
            colour = theme.colour("danger") if missed else self.ink
            painter.setPen(theme.pen(colour, 2, DASHED))
            painter.drawLine(QLineF(x - reach, y, x + reach, y))
            if missed and marks.interval is not None:
                low, high = (ends[arm] for ends in marks.interval)
                clear = min(y - 0.8 * em, self._y(high) - 2.3 * em)  # of the bound's own number
                y = y + 1.1 * em if marks.truth[arm] < low else clear
                text = "✗ missed" if self._fits("✗ missed") else "✗"
                draw_text(painter, x, self._inside(y), text, colour, backed=True)
        written = marks.goal or marks
        estimate, radius = marks.estimates[arm], min(0.58 * em, self.slot * 0.2)
        scored = marks.scores is not None and not math.isnan(marks.scores[arm])
        if scored and marks.scores is not None and written.scores is not None:
            score = marks.scores[arm]
            y = self._y(score)
            if math.isfinite(score):
                painter.setPen(theme.pen(theme.series(arm), 5))
                painter.drawLine(QLineF(x - self.bar / 2 - 0.5, y, x + self.bar / 2 + 0.5, y))
            near = abs(self._y(estimate) - y + 0.6 * em) < 0.9 * em
            top = min(y, self._y(estimate) - radius) if near else y
            if score < estimate:  # a low draw: its number goes under it, clear of the estimate
                top = max(y, self._y(estimate) + radius) + 1.9 * em
            if math.isinf(score):
                painter.setFont(theme.font(1.5))
            self._paint_value(
                arm, top - 0.95 * em if math.isfinite(score) else y + em, written.scores[arm]
            )
        elif not math.isnan(estimate):
            y, clearance = self._y(estimate), radius + 0.9 * em
            line = math.inf if marks.truth is None else self._y(marks.truth[arm])
            blocked = abs(y - clearance - line) < 0.7 * em or y - clearance < self._top + 0.5 * em
            below = blocked and y + clearance < self._bottom - 0.6 * em
            self._paint_value(
                arm, y + clearance if below else y - clearance, written.estimates[arm]
            )
        if not math.isnan(estimate):
            draw_marker(painter, arm, QPointF(x, self._y(estimate)), radius, rim=True)

    def _paint_value(self, arm: int, y: float, value: float) -> None:
        x, truth = self.centres[arm], self.marks.truth
        lines = [self._winning_y, math.inf if truth is None else self._y(truth[arm])]
        for text in (self.marks.choice.show(value), fixed(value, 2)):
            if self._fits(text):
                y = self._inside(y)
                crossed = any(abs(y - line) < 0.62 * self.em for line in lines)
                draw_text(self.painter, x, y, text, self.ink, backed=crossed)
                return

    def _inside(self, y: float) -> float:
        return min(max(y, self.area.top() + 0.6 * self.em), self.area.bottom() - 0.7 * self.em)

    # Many arms

    def _paint_many_arms(self) -> None:
        marks, width = self.marks, max(self.slot * 0.7, 1.0)
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

        def boxes(
            tops: Floats, heights: Floats | float, colour: QColor, among: Flags | bool = True
        ) -> None:
            rows = np.column_stack(
                np.broadcast_arrays(self.centres - width / 2, tops, width, heights)
            )
            draw_boxes(self.painter, rows[np.isfinite(rows).all(axis=1) & among], colour)

        blue, thickness = theme.series(0), theme.pen(self.ink, 3).widthF()
        if marks.interval is not None:
            low, high = (self._ys(ends) for ends in marks.interval)
            tried = marks.choice.counts > 0
            boxes(high, low - high, theme.tint(blue, 0.1), ~tried)
            boxes(high, low - high, theme.tint(blue, 0.3), tried)
        if marks.scores is not None:
            boxes(self._ys(marks.scores) - 1, thickness, blue, np.isfinite(marks.scores))
        boxes(self._ys(marks.estimates) - 1, thickness, theme.colour("muted"))
        if marks.truth is not None:
            boxes(self._ys(marks.truth) - 1, 2, self.ink)
            boxes(self._ys(marks.truth) - 4, 8, theme.colour("danger"), marks.misses)
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    # Under and over the plot

    def _paint_labels(self) -> None:
        painter, choice, names = self.painter, self.marks.choice, self.frame.names
        y, muted = self.area.bottom() + 0.95 * self.em, theme.colour("muted")
        painter.setFont(theme.font())
        if self.slot < 2.4 * self.em:
            for value, text in ticks(
                1, self.n_arms, int(self.area.width() / (4 * self.em)), whole=True
            ):
                half = text_width(painter.font(), text) / 2
                x = min(self.centres[int(value) - 1], self.area.right() - half)
                draw_text(painter, x, y, text, muted)
            arm = self.frame.arm
            caption = (
                "Arm" if arm is None else f"{names[arm]}: {plural(choice.counts[arm], 'pull')}"
            )
            draw_text(painter, self.area.center().x(), y + 1.3 * self.em, caption, self.ink)
            return
        spelled = self._fits(plural(choice.counts.max(), "pull"))
        for arm, x in enumerate(self.centres):
            count = choice.counts[arm]
            painter.setFont(theme.font(bold=arm == self.frame.arm))
            name = names[arm]
            if not self._fits(name):
                name = (
                    str(arm + 1)
                    if self.slot < 4 * self.em
                    else elided(painter, name, self.slot - 6, middle=True)
                )
            draw_text(painter, x, y, name, self.ink)
            painter.setFont(theme.font())
            options = [plural(count, "pull")] * spelled + [f"{count:,}", f"{count / 1000:.0f}k"]
            if count == 0:
                options = ["not tried", "0"]
            elif choice.dropped is not None and choice.dropped[arm]:
                options = [f"dropped at {count:,}", "dropped", "out"]
            draw_text(painter, x, y + 1.3 * self.em, next(filter(self._fits, options), ""), muted)

    def _paint_chances(self, chances: Floats) -> None:
        painter, em = self.painter, self.em
        top = self.area.bottom() + 3.2 * em
        painter.setFont(theme.font())
        draw_text(painter, 0, top + 0.9 * em, "Chance", theme.colour("muted"), anchor=0)
        if self.slot < 2.4 * em:
            heights, width = 2.2 * em * chances / chances.max(), max(self.slot * 0.7, 1.0)
            rows = np.broadcast_arrays(
                self.centres - width / 2, top + 2.2 * em - heights, width, heights
            )
            draw_boxes(painter, np.column_stack(rows), theme.series(0))
            return
        width = min(self.slot * 0.85, 8 * em)
        for arm, (x, chance) in enumerate(zip(self.centres, chances, strict=True)):
            track = QRectF(x - width / 2, top, width, 0.7 * em)
            painter.fillRect(track, theme.colour("border"))
            track.setWidth(width * chance)
            painter.fillRect(track, theme.series(arm))
            text = f"{fixed(100 * chance, 1)}%"
            if not (self._fits("100.0%") and self._fits(text)):
                text = "<1%" if 0 < chance < 0.01 else f"{chance:.0%}"
            draw_text(painter, x, top + 1.5 * em, text, self.ink)

    def _paint_choice_and_reward(self) -> None:
        """The word "chosen", and the reward as it falls and is taken into the estimate."""
        frame, painter, em = self.frame, self.painter, self.em
        if frame.arm is None:
            return
        x, top = self.centres[frame.arm], self.area.top() - 0.65 * em
        painter.setFont(theme.font(bold=True))
        word = "forced" if frame.choice.motive is Motive.FORCED else "chosen"
        text = f"▼ {word}" if frame.reward is None else f"▼ paid {brief(frame.reward)}"
        half = text_width(painter.font(), text) / 2
        middle = min(max(x, self.area.left() + half), self.area.right() - half)
        draw_text(painter, middle, top, text, self.ink)
        if frame.reward is None:
            return
        rest, opacity = self._inside(self._y(frame.reward)), 1.0
        if frame.phase is Phase.REWARD:
            y = top + (rest - top) * self.progress
        else:
            estimate = self._y(self.marks.estimates[frame.arm])
            y, opacity = rest + (estimate - rest) * self.progress, 1 - self.progress**2
        if not math.isfinite(y):
            return
        value = brief(frame.reward)
        width = max(text_width(painter.font(), value) + em, 1.8 * em)
        painter.setOpacity(opacity)
        painter.setPen(theme.pen(theme.colour("card"), 2))
        painter.setBrush(self.ink)
        painter.drawRoundedRect(
            QRectF(x - width / 2, y - 0.9 * em, width, 1.8 * em), 0.9 * em, 0.9 * em
        )
        draw_text(painter, x, y, value, theme.colour("card"))
