"""The charts that give each policy a row: regret by arm, and final regret by run."""

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.choice import brief, plural
from bandit_gui.model.comparison.results import Comparison, Distribution, PolicyResult
from bandit_gui.model.settings.metrics import REALISED_REGRET
from bandit_gui.ui.charts.chart import Axis, Chart, LegendEntry
from bandit_gui.ui.charts.marks import draw_boxes, draw_marker, draw_text, elided
from bandit_gui.ui.core.policy_looks import policy_looks
from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.views.compare.wording import format_number, policy_name, regret_name

BINS = 60
MOST_ARMS = 8  # with a colour of their own; the cheaper ones are gathered
MIN_BIN_SHARE = 0.008  # a bin with a smaller share of the runs does not join two clusters
MIN_CLUSTER_SHARE = 0.03  # a cluster with a smaller share of the runs has no label


class RowsChart(Chart):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.comparison: Comparison | None = None

    def show_comparison(self, comparison: Comparison) -> None:
        self.comparison = comparison
        means = (f"{r.label}: {format_number(r.regret.mean)}" for r in comparison.results)
        self.setAccessibleDescription("; ".join(means))
        self.redraw()

    def restyle(self) -> None:
        super().restyle()
        if self.comparison is not None:
            self.show_comparison(self.comparison)

    def row(self, policy: int) -> QRectF:
        assert self.comparison is not None
        area = self.area
        height = area.height() / len(self.comparison.results)
        return QRectF(area.left(), area.top() + policy * height, area.width(), height)

    def draw(self, painter: QPainter) -> None:
        for index, result in enumerate(self.comparison.results if self.comparison else ()):
            self.draw_row(painter, index, result, self.row(index))

    def draw_row(self, painter: QPainter, index: int, result: PolicyResult, box: QRectF) -> None:
        raise NotImplementedError

    def draw_heading(self, painter: QPainter, y: float, name: str, *details: str) -> None:
        """A policy's name, and the first of `details` that fits after it."""
        left, right = self.area.left() + theme.px(0.5), self.area.right()
        least = painter.fontMetrics().horizontalAdvance(details[-1]) + theme.px(0.8)
        painter.setFont(theme.font(bold=True))
        name = elided(painter, name, right - left - least)
        left = draw_text(painter, left, y, name, theme.colour("ink"), anchor=0).right()
        left += theme.px(0.7)
        painter.setFont(theme.font())
        fitting = (d for d in details if painter.fontMetrics().horizontalAdvance(d) <= right - left)
        draw_text(painter, left, y, next(fitting, details[-1]), theme.colour("muted"), anchor=0)

    def draw_crowded_heading(self, painter: QPainter, result: PolicyResult, box: QRectF) -> None:
        """In a row too low for a heading, draw the name over its right end."""
        if box.height() >= theme.px(0.9):
            text = f"{policy_name(result)}: mean {format_number(result.regret.mean)}"
            ink = theme.colour("ink")
            draw_text(painter, box.right(), box.center().y(), text, ink, anchor=1, backed=True)


class DecompositionChart(RowsChart):
    def __init__(self) -> None:
        super().__init__("Regret by arm")
        self.arms: Integers = np.zeros(0, dtype=int)  # those with a colour of their own

    def show_comparison(self, comparison: Comparison) -> None:
        experiment, gaps = comparison.experiment, comparison.gaps
        regrets = np.array([result.regret_by_arm for result in comparison.results])
        costs = np.nan_to_num(regrets).sum(axis=0)
        costly = np.count_nonzero(costs)
        count = costly if costly <= MOST_ARMS + 1 else MOST_ARMS
        self.arms = np.sort(np.argsort(-costs, kind="stable")[:count])
        keys = [
            LegendEntry(
                experiment.names[arm] + ("" if gaps is None else f" (Δ = {brief(gaps[arm])})"),
                series=arm,
            )
            for arm in self.arms.tolist()
        ]
        if count < costly:
            keys.append(
                LegendEntry(f"{costly - count:,} others", fill=theme.colour("outline", 0.5))
            )
        self.set_legend(keys)
        top = float(np.nan_to_num(regrets).sum(axis=1).max()) or 1.0
        label = regret_name(experiment, "Mean {}")
        self.set_axes(Axis(0, top * 1.02, label), Axis(kind="blank"))
        super().show_comparison(comparison)

    def draw_row(self, painter: QPainter, index: int, result: PolicyResult, box: QRectF) -> None:
        line = theme.px(1.4) if box.height() >= theme.px(2.4) else 0
        height = min(theme.px(3), (box.height() - line) * 0.72)
        top = box.center().y() - (height - line) / 2
        if result.runs:
            parts = result.regret_by_arm[self.arms]
            edges = self.px(np.concatenate([[0], parts.cumsum(), [result.regret_by_arm.sum()]]))
            for place, arm in enumerate([*self.arms.tolist(), None]):
                part = QRectF(edges[place] + 1, top, edges[place + 1] - edges[place] - 1, height)
                if part.width() > 0:
                    self._draw_part(painter, part, arm, result)
        if line:
            self.draw_heading(painter, top - line / 2, policy_name(result), *self._sums(result))
        else:
            self.draw_crowded_heading(painter, result, box)

    def _draw_part(
        self, painter: QPainter, part: QRectF, arm: int | None, result: PolicyResult
    ) -> None:
        colour = theme.colour("outline") if arm is None else theme.series(arm)
        painter.fillRect(part, theme.tint(colour, 0.35))
        painter.fillRect(part.adjusted(0, part.height() - theme.px(0.22), 0, 0), colour)
        if arm is None or min(part.width(), part.height()) < theme.px(1.0):
            return
        text, centre = format_number(result.regret_by_arm[arm]), part.center()
        width = painter.fontMetrics().horizontalAdvance(text)
        if width + theme.px(1.6) <= part.width():
            draw_text(painter, centre.x() + theme.px(0.55), centre.y(), text, theme.colour("ink"))
            centre -= QPointF(width / 2 + theme.px(0.1), 0)
        draw_marker(painter, arm, centre, theme.em * 0.33)

    def _sums(self, result: PolicyResult) -> list[str]:
        assert self.comparison is not None
        total, gaps = format_number(result.regret.mean), self.comparison.gaps
        if gaps is None or not result.runs or not 0 < np.count_nonzero(gaps) <= len(self.arms):
            return [total]
        terms = (
            f"{brief(gaps[arm])} × {format_number(result.mean_pulls[arm])}" for arm in self.arms
        )
        return [f"{total} = {' + '.join(terms)}", total]


class DistributionChart(RowsChart):
    """A histogram for each policy, over a tick for each run. A click opens the nearest run."""

    run_picked = Signal(int, int)  # policy, run

    def __init__(self) -> None:
        super().__init__("Final regret of every run. Arrow keys pick a run, and Enter opens it.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.distribution = Distribution(np.zeros(1), np.zeros((0, 0)))
        self.pointed: tuple[int, int] | None = None  # policy, run

    def show_comparison(self, comparison: Comparison) -> None:
        if self.comparison is None or self.comparison.experiment is not comparison.experiment:
            self.pointed = None
        held = self.annotations.x
        self.distribution = comparison.distribution(BINS, max(held[1], 0) if held else None)
        label = regret_name(comparison.experiment, "Final {}") + " in one run"
        low, high = self.distribution.edges[[0, -1]].tolist()
        self.set_axes(Axis(low, high + 0.02 * (high - low), label), Axis(kind="blank"))
        super().show_comparison(comparison)

    def draw_row(self, painter: QPainter, index: int, result: PolicyResult, box: QRectF) -> None:
        roomy = box.height() >= theme.px(3.2)
        line, rug = (theme.px(1.5), theme.px(0.75)) if roomy else (1, 1)
        assert self.comparison is not None
        look = policy_looks(self.comparison.experiment.policies)[index]
        top, floor, colour = box.top() + line, box.bottom() - rug, theme.series(look)
        middle = box.top() + line / 2 if roomy else box.center().y()
        draw_marker(painter, look, QPointF(box.left() - theme.px(1), middle), theme.em * 0.4)
        painter.fillRect(QRectF(box.left(), floor, box.width(), 1), theme.colour("outline"))
        if result.runs:
            shares, edges = self.distribution.shares[index], self.px(self.distribution.edges)
            # Each row has its own scale, and a single run stays visible.
            heights = np.maximum(shares / (shares.max() or 1) * (floor - top), theme.px(0.15))
            bars = np.column_stack([edges[:-1] + 0.5, floor - heights, np.diff(edges) - 1, heights])
            draw_boxes(painter, bars[shares > 0], theme.tint(colour, 0.8))
            ticks = np.unique(self.px(result.final_regret).round())
            ticks = ticks[ticks <= box.right() + 1]
            shape = np.tile([floor + rug * 0.25, 1, rug * 0.5], (len(ticks), 1))
            draw_boxes(painter, np.column_stack([ticks, shape]), colour)
            if box.height() >= theme.px(4.5):
                self._label_clusters(painter, shares, bars, top)
        if roomy:
            mean = f"mean {format_number(result.regret.mean)}"
            worst = format_number(result.final_regret.max()) if result.runs else "–"
            more = f"{mean}, median {format_number(result.quantiles[2])}, worst {worst}"
            details = [more, mean]
            if self.comparison.experiment.setting.judged_by == REALISED_REGRET and result.runs:
                sd = f"{mean}, sd {format_number(float(result.final_regret.std()))}"
                most = f"95% of runs under {format_number(result.quantiles[-1])}"
                details = [f"{sd}, {most}, worst {worst}", sd]
            for mark in self.annotations.of("value")[:1]:
                over = np.count_nonzero(result.final_regret > (mark.at or 0))
                details[0] = f"{mean}, {plural(int(over), 'run')} past the line, worst {worst}"
            self.draw_heading(painter, middle, policy_name(result), *details)
        else:
            self.draw_crowded_heading(painter, result, box)
        if self.pointed is not None and self.pointed[0] == index and self.pointed[1] < result.runs:
            self._draw_pointer(painter, result, self.pointed[1], top, box.bottom())

    def _label_clusters(self, painter: QPainter, shares: Floats, bars: Floats, top: float) -> None:
        """Where the runs fall into separate groups, say how many are in each."""
        filled = np.flatnonzero(shares >= MIN_BIN_SHARE)
        if not len(filled):
            return
        groups = np.split(filled, np.flatnonzero(np.diff(filled) > 4) + 1)
        spans = (np.arange(group[0], group[-1] + 1) for group in groups)
        clusters = [span for span in spans if shares[span].sum() >= MIN_CLUSTER_SHARE]
        free = 0.0
        for cluster in clusters if len(clusters) > 1 else ():
            left, peak, width, _ = bars[cluster[shares[cluster].argmax()]]
            text, y = f"{shares[cluster].sum():.0%}", peak - theme.px(0.7)
            length = painter.fontMetrics().horizontalAdvance(text)
            x = left + (width - length) / 2
            if y < top + theme.px(0.7):  # beside a bar that fills the row
                x, y = left + width + 4, top + theme.px(0.7)
                x = x if x + length < self.area.right() else left - length - 4
            x = min(max(x, self.area.left() + 3), self.area.right() - length)
            if x >= free:
                ink = theme.colour("ink")
                free = draw_text(painter, x, y, text, ink, anchor=0, backed=True).right() + 4

    def _draw_pointer(
        self, painter: QPainter, result: PolicyResult, run: int, top: float, bottom: float
    ) -> None:
        regret, ink = result.final_regret[run], theme.colour("accent")
        x = float(self.px(regret))
        painter.setPen(theme.pen(ink, 1.6))
        painter.drawLine(QLineF(x, top, x, bottom))
        leftwards = x > self.area.center().x()
        text, y = f"Open run {run + 1:,}: {format_number(regret)}", (top + bottom) / 2
        draw_text(
            painter, x + (-6 if leftwards else 6), y, text, ink, anchor=leftwards, backed=True
        )

    # Picking a run

    def run_at(self, point: QPointF) -> tuple[int, int] | None:
        if self.comparison is None or not self.area.adjusted(-8, 0, 8, -1).contains(point):
            return None
        policy = int((point.y() - self.area.top()) / self.row(0).height())
        run = self.comparison.results[policy].run_nearest(self.value_at(point)[0])
        return None if run is None else (policy, run)

    def _point(self, pointed: tuple[int, int] | None) -> None:
        if pointed != self.pointed:
            self.pointed = pointed
            self.redraw()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point(self.run_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (hit := self.run_at(event.position())):
            self.run_picked.emit(*hit)

    def event(self, event: QEvent) -> bool:
        overriding = event.type() == QEvent.Type.ShortcutOverride
        if overriding and isinstance(event, QKeyEvent) and event.key() in _MOVES:
            event.accept()  # or these keys would drive the Step view's run
            return True
        return bool(super().event(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.pointed:
            self.run_picked.emit(*self.pointed)
        elif event.key() in _MOVES:
            self._move(*_MOVES[event.key()])
        else:
            event.ignore()

    def _move(self, rows: int, share: float) -> None:
        """Up or down to another policy's median run, or along this one's by a share of its runs."""
        results = self.comparison.results if self.comparison else ()
        played = [index for index, result in enumerate(results) if result.runs]
        if not played:
            return
        policy, run = self.pointed or (played[0], None)
        if rows and run is not None:
            policy, run = played[(played.index(policy) + rows) % len(played)], None
        order = results[policy].final_regret.argsort(kind="stable").tolist()
        rank = (len(order) - 1) // 2 if run is None else order.index(run)
        rank += int(np.sign(share) * np.ceil(abs(share) * len(order)))
        run = order[min(max(rank, 0), len(order) - 1)]
        self._point((policy, run))
        regret = format_number(results[policy].final_regret[run])
        self.setAccessibleDescription(f"{results[policy].label}, run {run + 1}: {regret}")


_MOVES: dict[int, tuple[int, float]] = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -0.02),
    Qt.Key.Key_Right: (0, 0.02),
    Qt.Key.Key_Home: (0, -1),
    Qt.Key.Key_End: (0, 1),
}
