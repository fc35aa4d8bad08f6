"""Forcing an arm or a reward, and the regret that follows beside the original's."""

from bandit_gui.model.choice import fixed
from bandit_gui.model.errors import InputError
from bandit_gui.ui.core.workspace import Workspace
from bandit_gui.ui.features.debugger import edits
from bandit_gui.ui.features.debugger.tab import MOST_ENTRIES, ListItem, RecordList, Tab
from bandit_gui.ui.features.debugger.what_if_menu import REWARD, describe
from bandit_gui.ui.settings.stochastic.regret_chart import RegretChart, RegretOptions
from bandit_gui.ui.widgets.basics import Picker, boxed, button, column, label, row, say
from bandit_gui.ui.widgets.forms import Field, error_label, parse, sentence


class WhatIfTab(Tab):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._names: list[str] = []
        self.lead, self.arm, self.error_text = label(), Picker("The arm to pull"), error_label()
        self.reward = Field(REWARD, lambda value: None, self.error_text, 8)
        self.reward.returnPressed.connect(self.force)
        self.chart, self.record_list = RegretChart(), RecordList("What-ifs in this run")
        self.record_list.opened.connect(lambda forced: self.playback.go_to(forced.round))
        self.record_list.removed.connect(lambda forced: edits.unforce(self.document, forced))
        self.outcome = label("", "muted", wrap=True)
        form = row(self.lead, self.arm, label("and pay"), self.reward, button("Force", self.force))
        form.setStretch(1, 1)
        below = row(self.chart, boxed(column(self.outcome, self.record_list)), spacing=10)
        below.setStretch(0, 6)
        below.setStretch(1, 4)
        layout = column(form, self.error_text, below)
        layout.setStretch(2, 1)
        self.setLayout(layout)

    def force(self) -> None:
        try:
            reward = parse(self.reward.text(), REWARD)
            edits.force(self.document, self.playback.frame.round, self.arm.currentData(), reward)
        except InputError as error:
            say(self.error_text, sentence(error))
        else:
            say(self.error_text, "")
            self.reward.show_value(None)
            self.reward.clearFocus()

    def refresh(self) -> None:
        frame, names = self.playback.frame, self.document.experiment.names
        truth = self.workspace.is_on("true-means")
        if names != self._names:
            self._names = names
            self.arm.clear()
            self.arm.addItem("the policy's choice", None)
            for arm, name in enumerate(names):
                self.arm.addItem(name, arm)
        self.lead.setText(f"In round {frame.round:,}, pull")
        self.chart.show_frame(frame, RegretOptions(true_means=truth))
        forced = edits.forced_here(self.document)[:MOST_ENTRIES]
        self.record_list.show_entries([ListItem(each, describe(each, names)) for each in forced])
        if frame.ghost is None or len(frame.ghost.history) < frame.done:
            self.outcome.setText("The run carries on with the same luck, beside the original.")
            return
        now, before = (
            float(
                run.history.regrets_after(frame.done)[0]
                if truth
                else run.history.rewards[: frame.done].sum()
            )
            for run in (frame.run, frame.ghost)
        )
        name = "Pseudo-regret" if truth else "Total reward"
        self.outcome.setText(
            f"{name} is {fixed(now, 2)}, and was {fixed(before, 2)} in the original run."
        )
