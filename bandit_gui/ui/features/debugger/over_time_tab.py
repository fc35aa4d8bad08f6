"""The tab that charts each arm's estimate, interval and index over the rounds."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QCheckBox

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.debugging.over_time import OverTime
from bandit_gui.ui.charts.chart import Axis, Chart, LegendEntry
from bandit_gui.ui.charts.marks import DASHED, draw_band, draw_curve, draw_marker
from bandit_gui.ui.charts.scales import round_up
from bandit_gui.ui.core.frame import Frame
from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.core.workspace import Workspace
from bandit_gui.ui.features.debugger.tool_tab import ToolTab
from bandit_gui.ui.widgets.controls import Picker
from bandit_gui.ui.widgets.layouts import column, row

MOST_ARMS = 6
POINTS = 300
NEARBY = 50  # rounds
EXPORT_NAME = "arms over time"


class OverTimeChart(Chart):
    round_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Each arm's estimate, interval and index over the rounds")
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.rounds: Integers = np.zeros(0, dtype=int)
        self.series: dict[str, Floats] = {}  # (rounds, arms)
        self.arms: list[int] = []
        self._now = 1

    def show_series(
        self,
        frame: Frame,
        span: range,
        rounds: Integers,
        series: dict[str, Floats],
        arms: list[int],
    ) -> None:
        self.rounds, self.series, self.arms, self._now = rounds, series, arms, frame.round
        self.set_axes(Axis(span.start - 1, span.stop - 1, "Round", "whole"), Axis(*self._range()))
        muted = theme.colour("muted")
        keys = [LegendEntry(frame.names[arm], series=arm) for arm in arms]
        if "index" in series:
            keys.append(LegendEntry("index", theme.pen(muted, 2.4)))
        if "estimates" in series:
            keys.append(LegendEntry("estimate", theme.pen(muted, self._estimate_width)))
        if "true_means" in series:
            keys.append(LegendEntry("true mean", theme.pen(muted, 1, DASHED)))
        self.set_legend(keys)
        self.redraw()

    @property
    def _estimate_width(self) -> float:
        return 1.1 if "index" in self.series else 2.4

    def _range(self) -> tuple[float, float]:
        """Fitted to the values, on round numbers so that it seldom moves."""
        values = np.concatenate(
            [[], *(each[:, self.arms].ravel() for each in self.series.values())]
        )
        values = values[np.abs(values) < 1e100]
        if not len(values):
            return 0.0, 1.0
        low, high = np.quantile(values, [0.01, 0.99])  # the first intervals would dwarf the rest
        step = round_up(max(high - low, 1e-6 * abs(high), 1e-9) / 8) if high > low else 1.0
        return float(np.floor(low / step - 0.1) * step), float(np.ceil(high / step + 0.1) * step)

    def draw(self, painter: QPainter) -> None:
        area, xs, series = self.area, self.px(self.rounds), self.series
        painter.setClipRect(area.adjusted(0, 0, theme.em, 0))
        if "upper" in series:
            for arm in self.arms:
                low, high = series.get("lower", series["upper"])[:, arm], series["upper"][:, arm]
                if (known := np.isfinite(low) & np.isfinite(high)).any():
                    shade = theme.series(arm, 0.22 if len(self.arms) == 1 else 0.12)
                    draw_band(painter, xs[known], self.py(low[known]), self.py(high[known]), shade)
        painter.fillRect(
            QRectF(float(self.px(self._now)) - 0.75, area.top(), 1.5, area.height()),
            theme.colour("accent"),
        )
        main = "index" if "index" in series else "estimates"
        solid = Qt.PenStyle.SolidLine
        for name, width, style in (
            ("true_means", 1, DASHED),
            ("estimates", self._estimate_width, solid),
            ("index", 2.4, solid),
        ):
            for place, arm in enumerate(self.arms if name in series else ()):
                known = np.isfinite(series[name][:, arm])
                along, ys = xs[known], self.py(series[name][known, arm])
                draw_curve(painter, along, ys, theme.pen(theme.series(arm), width, style))
                if name == main and len(along):  # staggered, since the curves often run together
                    at = (len(along) - 1) * (2 * len(self.arms) - place) // (2 * len(self.arms))
                    draw_marker(painter, arm, QPointF(along[at], ys[at]), theme.em * 0.36, rim=True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            t = round(self.value_at(event.position())[0])
            self.round_picked.emit(int(min(max(t, self.x_axis.low + 1), self.x_axis.high)))


class OverTimeTab(ToolTab):
    def __init__(self, workspace: Workspace, exported: dict[str, Chart]) -> None:
        super().__init__(workspace)
        self._exported = exported
        self._job: OverTime | None = None
        self._span, self._last = range(1, 2), 0
        self._names: list[str] = []
        self._runner = self.playback.background_runner(self)
        self._runner.advanced.connect(self._sampled)
        self._redraw_timer = QTimer(self, singleShot=True, interval=30)
        self._redraw_timer.timeout.connect(self._draw)
        self.chart, self.arm = OverTimeChart(), Picker("Arms to draw")
        self.chart.round_picked.connect(self.playback.go_to)
        self.arm.activated.connect(self._pick_arm)
        self.switches = {
            name: QCheckBox(name) for name in ("Estimate", "Interval", "Index", "Zoom in")
        }
        for name, box in self.switches.items():
            box.setChecked(name in ("Estimate", "Index"))
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.toggled.connect(self.refresh)
        controls = row(self.arm, *self.switches.values(), spacing=12)
        controls.setStretch(0, 1)
        self.setLayout(column(controls, self.chart))

    def _pick_arm(self) -> None:
        """One arm's interval is easy to read; several overlap."""
        self.switches["Interval"].setChecked(self.arm.currentData() is not None)
        self.refresh()

    def refresh(self) -> None:
        frame, run = self.playback.frame, self.playback.frame.run
        self._exported[EXPORT_NAME] = self.chart
        if run is not self.playback.run:
            return
        if frame.names != self._names:
            self._names = frame.names
            many = len(frame.names) > MOST_ARMS
            several = f"The {MOST_ARMS} most pulled arms" if many else "All arms"
            self.arm.set_items([(None, several), *enumerate(frame.names)])
        # A user's policy is always played a round ahead; a guess must not be given away.
        last = frame.done if frame.choice_hidden else len(run.history)
        first, stop = 1, int(round_up(max(last - 1, frame.round, 20)))
        if self.switches["Zoom in"].isChecked():
            first = (frame.round - 1) // NEARBY * NEARBY + 1
            stop = first + NEARBY - 1
        span = range(first, min(stop, run.experiment.horizon) + 1)
        last, job = min(last, span[-1]), self._job
        if job is None or job.run is not run or (span, last) != (self._span, self._last):
            self._span, self._last = span, last
            job = self._job = OverTime(run, first, last, POINTS, earlier=job)
        if job.done:
            self._draw()
        else:
            self._runner.start(job)
            if not self.playback.playing:
                self._runner.run_slice()

    def finish_pending(self) -> None:
        """Finish the chart without the event loop."""
        self._runner.finish()

    def hideEvent(self, event: QHideEvent) -> None:
        self._exported.pop(EXPORT_NAME, None)
        self._runner.clear(close=False)  # it goes on when the tab is shown again

    def _sampled(self) -> None:
        if self._job is not None and self._job.done and not self.playback.playing:
            self._draw()
        elif not self._redraw_timer.isActive():
            self._redraw_timer.start()

    def _draw(self) -> None:
        job, frame = self._job, self.playback.frame
        if job is None or job.run is not frame.run:
            return
        found = {name: job.series(name) for name in ("estimates", "lower", "upper", "index")}
        self.switches["Interval"].setEnabled(found["upper"] is not None)
        self.switches["Index"].setEnabled(found["index"] is not None)
        wanted = {
            "estimates": "Estimate",
            "lower": "Interval",
            "upper": "Interval",
            "index": "Index",
        }
        found = {
            name: found[name] for name, box in wanted.items() if self.switches[box].isChecked()
        }
        arms = [self.arm.currentData()]
        if arms == [None]:
            counts = job.series("counts")
            pulls = frame.choice.counts if counts is None else counts[-1]
            arms = sorted(np.argsort(-pulls, kind="stable")[:MOST_ARMS].tolist())
        elif self.workspace.is_on("true-means"):
            found["true_means"] = job.series("true_means")
        series = {name: values for name, values in found.items() if values is not None}
        self.chart.show_series(frame, self._span, job.rounds, series, arms)
