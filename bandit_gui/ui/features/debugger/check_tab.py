"""Checking the run against a built-in: the round where it departs, the numbers, and the line."""

from typing import Any

from PySide6.QtCore import QTimer

from bandit_gui.model.arrays import Floats
from bandit_gui.model.choice import fixed
from bandit_gui.model.debugging.check import Departure
from bandit_gui.model.debugging.diagnosis import DiagnosisJob
from bandit_gui.model.errors import InputError
from bandit_gui.model.policies import POLICY_KINDS, Policy, policy_groups
from bandit_gui.ui.core.current_run import WithheldRun
from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.core.workspace import Workspace
from bandit_gui.ui.features.debugger.stepper import Stepper
from bandit_gui.ui.features.debugger.tab import Tab
from bandit_gui.ui.widgets.basics import (
    STRETCH,
    Picker,
    button,
    clear,
    column,
    label,
    row,
    say,
    scrolling,
)
from bandit_gui.ui.widgets.forms import Form, error_label, sentence
from bandit_gui.ui.widgets.formula import Formula
from bandit_gui.ui.widgets.number_table import NumberTable, Row
from bandit_gui.ui.widgets.policy_forms import fitted_parameters

SHOWN_ARMS = 12
_INTRODUCTION = (
    "Pick the built-in, and the parameters, that your code should match. Check stops at the first "
    "pull that it could not have made. Any tie rule, order of opening pulls and rounding will do."
)


class CheckTab(Tab):
    def __init__(self, workspace: Workspace, stepper: Stepper) -> None:
        super().__init__(workspace)
        self._stepper = stepper
        self.inquiry: DiagnosisJob | None = None  # the latest, once done
        self._stale = False  # a check was made, of a run that has since been replaced
        self._offer: Policy | None = None
        self.picker, self.error_text = Picker("Reference"), error_label()
        for group, kinds in policy_groups().items():
            self.picker.add_heading(group)
            for kind in kinds:
                self.picker.addItem(kind.title, kind.kind)
        self.picker.activated.connect(
            lambda _: self.set_reference(POLICY_KINDS[self.picker.currentData()]())
        )
        self._form_place, self.formula = column(), Formula()
        self.verdict, self.clue = label("", wrap=True), label("", "error", wrap=True)
        self.note, self.offer = (
            label("", "warning", wrap=True),
            button("", self._take_offer, "link"),
        )
        self.back = button("", self._show_departure, "link")
        self.table = NumberTable("Both sides' numbers")
        self.check_button = button("Check", self.start, "primary")
        controls = row(
            label("Against"), self.picker, self._form_place, self.check_button, spacing=8
        )
        controls.setStretch(1, 2)
        controls.setStretch(2, 3)
        parts = (
            self.formula,
            self.verdict,
            self.clue,
            self.note,
            row(self.offer, self.back, STRETCH),
        )
        result = scrolling(column(*parts, self.table, STRETCH, spacing=3))
        self.setLayout(column(controls, self.error_text, result, spacing=4))
        self._again = QTimer(self, singleShot=True)
        self._again.timeout.connect(self._check_again)
        self.playback.run_changed.connect(self._run_changed)
        self.playback.state_changed.connect(self._state_changed)
        self.document.opened.connect(self._forget)
        # Its own defaults, not the experiment's: a student's UCB1 has σ = 1.
        self.reference: Policy = POLICY_KINDS["ucb"]()
        self.set_reference(self.reference)

    def set_reference(self, reference: Policy) -> None:
        self.picker.choose(reference.kind)
        clear(self._form_place)
        sigma = self.document.experiment.environment.sigma
        self.form = Form(fitted_parameters(reference, sigma), self._set)
        self._form_place.addWidget(self.form)
        self._use(reference.but(label=""))

    def _set(self, key: str, value: Any, dragging: bool) -> None:
        self._use(self.reference.but(**{key: value}))

    def _use(self, reference: Policy) -> None:
        self.reference = reference
        self.form.show_values(vars(reference))
        self._forget()

    def _forget(self) -> None:
        self.inquiry, self._stale = None, False
        say(self.error_text, "")
        self.refresh_if_shown()

    def _take_offer(self) -> None:
        if self._offer is not None:
            self._use(self._offer)
            self.start()

    # Checking

    def start(self, *, jump: bool = True) -> None:
        for field in self.form.fields.values():
            field.commit()
        self._forget()
        if any(field.property("invalid") for field in self.form.fields.values()):
            return
        try:
            if isinstance(self.playback.run, WithheldRun):
                raise InputError("Allow the code to run first")
            inquiry = DiagnosisJob(self.playback.run, self.reference)
        except InputError as error:
            say(self.error_text, sentence(error))
            return

        def ended() -> None:
            if inquiry.finding is None:
                passed = inquiry.check.round
                say(self.error_text, f"Stopped, with no departure up to round {passed:,}.")
            elif inquiry.reference == self.reference:
                self.inquiry = inquiry
                self.refresh()
                if jump:
                    self._show_departure()

        self.playback.search(inquiry, ended)

    def _run_changed(self) -> None:
        self._stale, self.inquiry = self._stale or self.inquiry is not None, None
        self.refresh_if_shown()

    def _state_changed(self) -> None:
        if self._stale and not self.playback.busy:
            self._again.start()

    def _check_again(self) -> None:
        """After a save the verdict is what the user waits for, but the cursor stays."""
        if self._stale and self.isVisible() and not self.playback.busy:
            self.start(jump=False)

    def _show_departure(self) -> None:
        if self.inquiry is None or (finding := self.inquiry.finding) is None:
            return
        if finding.departure is not None:
            event = self.inquiry.clues.event
            self._stepper.aim(
                finding.departure.round, lambda trace: min(event, len(trace.events) - 1)
            )
        elif finding.failure is not None:
            self.playback.go_to(max(1, finding.failure.round))

    # The result

    def refresh(self) -> None:
        inquiry = self.inquiry
        finding = None if inquiry is None else inquiry.finding
        departure = None if finding is None else finding.departure
        self.formula.setVisible(finding is None)
        self.table.setVisible(departure is not None)
        elsewhere = departure is not None and departure.round != self.playback.frame.round
        self.back.setVisible(elsewhere)
        note, self._offer = "", None
        if inquiry is None or finding is None:
            self.formula.set_latex(self.reference.formula)
            self.verdict.setText(_INTRODUCTION)
            own = (
                p.but(label="")
                for p in self.document.experiment.policies
                if p.kind == self.reference.kind
            )
            self._offer = next((policy for policy in own if policy != self.reference), None)
        else:
            named = finding.verdict.replace(
                self.reference.title, self.reference.name, finding.failure is None
            )
            self.verdict.setText(
                ("✓ " if finding.passed and finding.evidence is None else "") + named
            )
            if (matching := inquiry.matching) is not None:
                self._offer = matching
                note = f"It does fit {matching.name}, so only a parameter may differ."
        say(self.clue, "" if inquiry is None or note else inquiry.clues.message)
        say(self.note, note)
        self.offer.setVisible(self._offer is not None)
        if self._offer is not None:
            self.offer.setText(f"Check against {self._offer.name} instead")
            self.offer.setAccessibleName(self.offer.text())
        if inquiry is not None and departure is not None:
            self.back.setText(f"Go to round {departure.round:,}")
            self.back.setAccessibleName(self.back.text())
            self._show_numbers(inquiry, departure)

    def _show_numbers(self, inquiry: DiagnosisJob, departure: Departure) -> None:
        reference, own, names = departure.reference, departure.own, inquiry.run.environment.names
        theirs: dict[str, Floats] = {"mean": reference.means, **reference.terms}
        yours = {term: series.values for term, series in inquiry.clues.columns.items()}
        exposed = {"index": own.index, "chance": own.probabilities, "bonus": own.terms.get("bonus")}
        exposed["upper"] = own.upper if own.index is None else None
        yours |= {term: values for term, values in exposed.items() if values is not None}
        columns = {}
        for term in dict.fromkeys([*theirs, *yours]):
            if term in theirs:
                columns[term if term == "mean" else f"ref. {term}"] = theirs[term]
            if term in yours:
                columns[f"your {term}"] = yours[term]
        first = dict.fromkeys([departure.arm, *departure.allowed, *range(len(names))])
        arms = sorted(list(first)[:SHOWN_ARMS])

        def line(place: int) -> Row:
            arm = arms[place]
            part = "played" if arm == departure.arm else "expected" * (arm in departure.allowed)
            cells = (fixed(values[arm], reference.digits) for values in columns.values())
            return Row([names[arm], f"{reference.counts[arm]:,}", *cells, part], arm, bool(part))

        self.table.setFixedHeight(self.table.row_height * (len(arms) + 1) + theme.px(0.2))
        self.table.show_rows(["", "pulls", *columns, ""], len(arms), line)
