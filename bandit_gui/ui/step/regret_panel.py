"""The regret chart, with its sum written out above it."""

import numpy as np
from PySide6.QtGui import QFontMetrics

from bandit_gui.model.bounds import Bound
from bandit_gui.model.choice import brief, fixed
from bandit_gui.model.even_split import even_split_regret
from bandit_gui.ui.frame import Frame
from bandit_gui.ui.step.regret_chart import RegretChart, RegretOptions, tightest_bound
from bandit_gui.ui.theme import theme
from bandit_gui.ui.widgets.basics import Card, Line, boxed, row, switch
from bandit_gui.ui.workspace import Workspace

_SWITCHES = {"by-arm": "By arm", "realised": "Realised", "per-round": "Per round", "bound": "Bound"}


class RegretPanel(Card):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Pseudo-regret")
        self._workspace = workspace
        self.chart, self.sum, self.remark = RegretChart(), Line(), Line()
        boxes = (switch(text, workspace.commands[name]) for name, text in _SWITCHES.items())
        self.switches = boxed(row(*boxes, spacing=10))
        self.header.addWidget(self.switches)
        self.body.setSpacing(1)
        for widget in (self.sum, self.remark):
            self.body.addWidget(widget)
        self.body.addWidget(self.chart, 1)

    def show_frame(self, frame: Frame) -> None:
        on, reward_name = self._workspace.is_on, frame.run.experiment.reward_name
        flags = (on(name) for name in ("true-means", *_SWITCHES))
        options = RegretOptions(*flags, on("even-split") or bool(reward_name))  # type: ignore[call-arg]
        self.chart.show_frame(frame, options)
        total = float(self.chart.curves[0].values[-1])
        remarks = []
        if options.true_means:
            self.title.setText(f"Pseudo-regret {fixed(total, 2)}")
            self.sum.setText(self._sum(frame))
            remarks = self._remarks(frame, options, total)
        else:
            self.title.setText(f"Total reward {brief(total)}")
            self.sum.setText("Regret would give the true means away, so it is hidden with them.")
        self.remark.setText("  ".join(remarks))
        self.remark.setVisible(bool(remarks))

    def _sum(self, frame: Frame) -> str:
        """Σ Δ·T with its numbers; the smallest terms are gathered until the line fits."""
        pulls, regrets, environment = self.chart.pulls, self.chart.regrets, frame.run.environment
        steady = environment.era(frame.done) is environment.eras[0]
        gaps = environment.eras[0].gaps
        metrics, by_size = QFontMetrics(theme.font()), np.argsort(-regrets, kind="stable")
        for count in range(min(len(gaps), 12), 0, -1):
            shown, rest = np.sort(by_size[:count]), by_size[count:]
            terms = [
                f"{_gap(gaps[arm])}×{pulls[arm]:,}" if steady else fixed(regrets[arm], 2)
                for arm in shown
            ]
            if len(rest):
                terms.append(f"{fixed(regrets[rest].sum(), 2)} from {len(rest)} more")
            text = ("= Σ gap × pulls = " if steady else "= Σ gaps, by arm = ") + " + ".join(terms)
            if metrics.horizontalAdvance(text) <= self.sum.width():
                break
        return text

    def _remarks(self, frame: Frame, options: RegretOptions, total: float) -> list[str]:
        run, remarks = frame.run, []
        if options.even_split:
            even = float(even_split_regret(run.environment, np.array([frame.done]))[0])
            if name := run.experiment.reward_name:
                remarks.append(
                    f"{fixed(total, 1)} fewer {name} than the best arm; "
                    f"an even split: {fixed(even, 1)} fewer."
                )
            else:
                remarks.append(f"Even split: {fixed(even, 2)}.")
        if options.realised:
            remarks.append(
                f"Realised: {fixed(float(run.history.regrets_after(frame.done)[1]), 2)}."
            )
        if options.per_round:
            remarks.append(f"Per round: {brief(total / max(frame.done, 1))}.")
        if frame.ghost is not None and len(frame.ghost.history) >= frame.done:
            original = float(frame.ghost.history.regrets_after(frame.done)[0])
            remarks.append(f"Original run: {fixed(original, 2)}.")
        if options.bound:
            bound = tightest_bound(frame)
            remarks.append(f"{bound.name}: {bound.source}." if isinstance(bound, Bound) else bound)
        return remarks


def _gap(gap: float) -> str:
    """Exact where two decimals are, so that the sum can be checked by hand."""
    return fixed(gap, 2) if abs(gap - round(gap, 2)) < 1e-12 else brief(gap)
