"""The environment: presets, arms, changes, horizon and seed."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QBoxLayout, QMenu

from bandit_gui.model.choice import brief
from bandit_gui.model.formats.presets import presets
from bandit_gui.model.settings.stochastic.arms import Arm
from bandit_gui.model.simulation.experiment import MAX_ARMS, Experiment
from bandit_gui.ui.core.workspace import Workspace
from bandit_gui.ui.settings.stochastic import environment_dialogs
from bandit_gui.ui.settings.stochastic.arm_row import ArmRow
from bandit_gui.ui.widgets.controls import Card, Picker, button, label, set_message
from bandit_gui.ui.widgets.forms import Field, error_label, format_value
from bandit_gui.ui.widgets.layouts import STRETCH, as_widget, clear, column, row, scroll_area

PAGE = 12  # arms with a line at a time; a thousand lines would take seconds to build
MOST_CHANGES_LISTED = 12


class EnvironmentPanel(Card):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Environment")
        self._workspace, self._document = workspace, workspace.document
        self._first = 0
        self._listed: object = None
        self.rows: list[ArmRow] = []
        self.presets = Picker("Preset")
        self.presets.activated.connect(self._load_preset)
        self._build_menu()
        self._rows, self._events = column(spacing=2), column(spacing=0)
        self.page = label("", "muted")
        earlier, later = (
            button(text, partial(self._turn_page, by), "flat") for text, by in (("‹", -1), ("›", 1))
        )
        earlier.setAccessibleName("Earlier arms")
        later.setAccessibleName("Later arms")
        self.later, self._pager = later, as_widget(row(self.page, STRETCH, earlier, later))
        self.add = button("+ Add arm", self._add_arm, "link")
        self.links = row(self.add, STRETCH, spacing=12)
        self.sigma, self.source = label("", "muted", wrap=True), label("", "muted", wrap=True)
        self.error_text = error_label()
        self.fields = {
            key: Field(Experiment.parameters()[key], partial(self._set, key), self.error_text, ems)
            for key, ems in (("horizon", 4.4), ("seed", 3.0))
        }
        new_seed = button("New", workspace.commands["new-seed"], "link")
        horizon, seed = self.fields.values()
        self._numbers = row(row(label("Horizon"), horizon), row(label("Seed"), seed, new_seed))
        parts = (
            self._pager,
            self._rows,
            self.links,
            self._events,
            self.sigma,
            self.source,
            STRETCH,
        )
        self.body.addWidget(self.presets)
        self.body.addWidget(scroll_area(column(*parts, spacing=4)), 1)
        self.body.addLayout(self._numbers)
        self.body.addWidget(self.error_text)
        self._document.changed.connect(self._refresh)
        workspace.display_changed.connect(self._refresh)
        self._refresh()

    def _build_menu(self) -> None:
        self.menu, more = QMenu(self), button("⋯", None, "link")
        self.menu.addAction(
            "Title, source and what rewards count…",
            lambda: environment_dialogs.ask_description(self, self._document),
        )
        self.menu.addAction(
            "Draw new means for each run…",
            lambda: environment_dialogs.ask_testbed(self, self._document),
        )
        more.setAccessibleName("More for the environment")
        more.setMenu(self.menu)
        self.header.addWidget(more)

    def _refresh(self) -> None:
        experiment, revealed = self._document.experiment, self._workspace.is_on("true-means")
        self._show_presets(experiment)
        count = len(experiment.arms)
        self._first = min(self._first, (count - 1) // PAGE * PAGE)
        shown = range(self._first, min(count, self._first + PAGE))
        while len(self.rows) < len(shown):
            self.rows.append(ArmRow(self._replace_arm, self._fill_arm_menu))
            self._rows.addWidget(self.rows[-1])
        for place, line in enumerate(self.rows):
            if place < len(shown):
                line.show_arm(shown[place], experiment.arms[shown[place]], revealed)
            line.setVisible(place < len(shown))
        self._pager.setVisible(count > PAGE)
        self.page.setText(f"Arms {shown[0] + 1:,} to {shown[-1] + 1:,} of {count:,}")
        self.add.setEnabled(count < MAX_ARMS)
        self._show_events(experiment, revealed)
        sigma = experiment.environment.sigma
        self.sigma.setText(
            "Heavy tails: not sub-Gaussian"
            if sigma is None
            else f"Sub-Gaussian with σ = {brief(sigma)}"
        )
        set_message(self.source, experiment.source if revealed else "")
        for key, field in self.fields.items():
            field.show_value(getattr(experiment, key))
        long = experiment.horizon > 99_999 or experiment.seed > 999  # too long for one row
        direction = QBoxLayout.Direction
        self._numbers.setDirection(direction.TopToBottom if long else direction.LeftToRight)

    def _show_presets(self, experiment: Experiment) -> None:
        titles = {name: preset.title for name, preset in presets().items()}
        named = [name for name, title in titles.items() if title == experiment.title]
        current = next((name for name in named if presets()[name].arms == experiment.arms), "")
        if not current:
            own = f"{experiment.title} (edited)" if named else experiment.title or "Untitled"
            titles = {"": own} | titles
        self.presets.set_items(titles.items())
        self.presets.choose(current)

    def _show_events(self, experiment: Experiment, revealed: bool) -> None:
        listed = (experiment.changes, experiment.testbed, experiment.names, revealed)
        if listed == self._listed:
            return
        self._listed = listed
        clear(self._events)
        if experiment.testbed is not None:
            testbed = experiment.testbed
            values = _format_values(testbed, testbed.to_table())
            text = f"Each run replaces the means above with {testbed.title} draws ({values})"
            self._list_event(text, "Stop drawing means", testbed=None)
        changes = experiment.changes if revealed else ()
        for place, change in enumerate(changes[:MOST_CHANGES_LISTED]):
            values = _format_values(experiment.arms[change.arm], change.values)
            text = f"From round {change.round:,}, {experiment.names[change.arm]} has {values}"
            self._list_event(
                text, "Remove change", changes=[*changes[:place], *changes[place + 1 :]]
            )
        if len(changes) > MOST_CHANGES_LISTED:
            self._events.addWidget(
                label(f"and {len(changes) - MOST_CHANGES_LISTED:,} more changes", "muted")
            )

    def _list_event(self, text: str, removal: str, **without: Any) -> None:
        remove = button(
            "✕",
            lambda: self._document.edit(self._document.experiment.but(**without), removal),
            "link",
        )
        remove.setAccessibleName(removal)
        line = row(label(text, "warning", wrap=True), remove)
        line.setStretch(0, 1)
        self._events.addLayout(line)

    def _turn_page(self, pages: int) -> None:
        self._first = max(0, self._first + pages * PAGE)
        self._refresh()

    def _load_preset(self) -> None:
        if name := self.presets.currentData():
            self._workspace.playback.restart()
            self._document.edit(presets()[name], "Load preset", policy=0, run=0)

    def _set(self, key: str, value: int) -> None:
        self._document.edit(self._document.experiment.but(**{key: value}), f"Change {key}")

    def _replace_arm(self, index: int, arm: Arm) -> None:
        self._document.edit(self._document.experiment.with_arm(index, arm), "Edit arm")

    def _add_arm(self) -> None:
        experiment = self._document.experiment
        self._first = len(experiment.arms) // PAGE * PAGE
        copy = experiment.arms[-1].but(name="", script=())
        self._document.edit(experiment.but(arms=[*experiment.arms, copy]), "Add arm")

    def _fill_arm_menu(self, menu: QMenu, index: int) -> None:
        document, t = self._document, self._workspace.playback.frame.round
        menu.clear()
        revealing = (
            menu.addAction(
                "Script its first rewards…",
                lambda: environment_dialogs.ask_script(self, document, index),
            ),
            menu.addAction(
                f"Change it from round {t:,} on…",
                lambda: environment_dialogs.ask_change(self, document, index, t),
            ),
        )
        for action in revealing:
            action.setEnabled(self._workspace.is_on("true-means"))
        remove = menu.addAction(
            "Remove", lambda: document.edit(document.experiment.without_arm(index), "Remove arm")
        )
        remove.setEnabled(len(document.experiment.arms) > 2)


def _format_values(arm: Arm, values: Any) -> str:
    described = arm.parameters().items()
    return ", ".join(
        f"{key} = {format_value(values[key], about)}" for key, about in described if key in values
    )
