"""Choosing, making, editing and removing the experiment's sweeps."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QBoxLayout, QWidget

from bandit_gui.model.comparison.results import labels
from bandit_gui.model.comparison.sweep_results import variants
from bandit_gui.model.comparison.sweep_variants import suggested, sweepable, title
from bandit_gui.model.errors import InputError
from bandit_gui.model.simulation.experiment import Experiment
from bandit_gui.model.simulation.sweep import Sweep
from bandit_gui.ui.core.document import Document
from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.widgets.controls import Picker, button, set_message
from bandit_gui.ui.widgets.forms import FormDialog, as_sentence
from bandit_gui.ui.widgets.layouts import STRETCH, row

MOST_ARMS_LISTED = 50


class SweepBar(QWidget):
    chosen = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._wanted = 0
        self.picker = Picker("Sweep")
        self.picker.setSizeAdjustPolicy(Picker.SizeAdjustPolicy.AdjustToContents)
        self.picker.activated.connect(self.choose)
        self.edit = button("Edit…", lambda: self._ask(self.index), "link")
        self.remove = button("Remove", self._remove, "link")
        self.new = button("+ New sweep…", lambda: self._ask(None), "link")
        self.setLayout(row(self.picker, self.edit, self.remove, self.new, STRETCH, spacing=12))

    @property
    def index(self) -> int:
        """The index of the sweep that is shown."""
        return max(0, min(self._wanted, len(self._document.experiment.sweeps) - 1))

    def choose(self, index: int) -> None:
        self._wanted = index
        self.chosen.emit()

    def refresh(self) -> None:
        experiment = self._document.experiment
        self.picker.clear()
        self.picker.addItems([_name(experiment, sweep)[:40] for sweep in experiment.sweeps])
        self.picker.setCurrentIndex(self.index)
        for widget in (self.picker, self.edit, self.remove):
            widget.setVisible(bool(experiment.sweeps))

    def _ask(self, index: int | None) -> None:
        def store(sweep: Sweep) -> None:
            experiment = self._document.experiment
            place = self._wanted = len(experiment.sweeps) if index is None else index
            sweeps = [*experiment.sweeps[:place], sweep, *experiment.sweeps[place + 1 :]]
            text = "Add sweep" if index is None else "Edit sweep"
            self._document.edit(experiment.but(sweeps=sweeps), text)

        experiment = self._document.experiment
        dialog = SweepDialog(self, experiment, None if index is None else experiment.sweeps[index])
        dialog.made.connect(store)
        dialog.open()

    def _remove(self) -> None:
        sweeps = list(self._document.experiment.sweeps)
        del sweeps[self.index]
        self._document.edit(self._document.experiment.but(sweeps=sweeps), "Remove sweep")


def _name(experiment: Experiment, sweep: Sweep) -> str:
    try:
        return title(experiment, sweep)
    except InputError:  # an edit took its parameter away; the chart says so
        return sweep.parameter


class SweepDialog(FormDialog):
    made = Signal(object)

    def __init__(self, parent: QWidget, experiment: Experiment, sweep: Sweep | None) -> None:
        super().__init__(
            parent,
            "New sweep" if sweep is None else "Edit sweep",
            {"values": Sweep.parameters()["values"]},
            {"values": () if sweep is None else sweep.values},
            self._make,
            f"The final {experiment.setting.swept_metric.noun} is plotted against these values.",
        )
        self.setMinimumWidth(theme.px(34))
        self._experiment = experiment
        self.targets: dict[int, Sweep] = {}  # by their place in the picker; the values are dummies
        self.picker = Picker("What to vary")
        self._list_targets(sweep)
        layout = self.layout()
        assert isinstance(layout, QBoxLayout)
        layout.insertWidget(layout.indexOf(self.form), self.picker)
        self.setTabOrder(self.picker, self.form.fields["values"])
        self.picker.activated.connect(self._suggest)
        places = [i for i, each in self.targets.items() if sweep and sweep.but(values=[0]) == each]
        self.picker.setCurrentIndex((places or list(self.targets))[0])
        if not places:
            self._suggest()

    def _list_targets(self, edited: Sweep | None) -> None:
        experiment = self._experiment
        owners: list[tuple[str, int | None, int | None]] = [
            (name, index, None) for index, name in enumerate(labels(experiment))
        ]
        owners.append(("The experiment", None, None))
        owners += [
            (name, None, index)
            for index, name in enumerate(experiment.names)
            if index < MOST_ARMS_LISTED or (edited and index == edited.arm)
        ]
        for name, policy, arm in owners:
            if offered := sweepable(experiment, policy=policy, arm=arm):
                self.picker.add_heading(name)
            for key in offered:
                target = self.targets[self.picker.count()] = Sweep((0,), policy, arm, key)
                self.picker.addItem(title(experiment, target))

    def _suggest(self) -> None:
        target = self.targets[self.picker.currentIndex()]
        set_message(self.error_text, "")
        try:
            sweep = suggested(
                self._experiment, target.parameter, policy=target.policy, arm=target.arm
            )
        except InputError as error:
            set_message(self.error_text, as_sentence(error))
            return
        field = self.form.fields["values"]
        field.show_value(sweep.values)
        field.setModified(True)  # so that OK takes them as if they were typed

    def _make(self, values: dict[str, Any]) -> None:
        sweep = self.targets[self.picker.currentIndex()].but(**values)
        variants(self._experiment, sweep)  # refuses a value that does not fit
        self.made.emit(sweep)
