"""Checking the run against a built-in: the round where it departs, the numbers, and the line."""

from typing import Any

from PySide6.QtCore import QTimer

from bandit_gui.model.arrays import Floats
from bandit_gui.model.choice import fixed
from bandit_gui.model.debugging.check import Departure
from bandit_gui.model.debugging.diagnosis import DiagnosisJob
from bandit_gui.model.errors import InputError
from bandit_gui.model.policies import POLICY_KINDS, Policy
from bandit_gui.model.simulation.recorded_run import RecordedRun
from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.core.workspace import Workspace
from bandit_gui.ui.features.debugger.line_stepper import LineStepper
from bandit_gui.ui.features.debugger.tool_tab import ToolTab
from bandit_gui.ui.widgets.controls import Picker, button, label, set_message
from bandit_gui.ui.widgets.forms import Form, as_sentence, error_label
from bandit_gui.ui.widgets.formula import Formula
from bandit_gui.ui.widgets.layouts import STRETCH, clear, column, row, scroll_area
from bandit_gui.ui.widgets.number_table import NumberTable, TableRow
from bandit_gui.ui.widgets.policy_forms import add_policy_kinds, fitted_parameters

SHOWN_ARMS = 12
_INTRODUCTION = (
    "Pick the built-in, and the parameters, that your code should match. Check stops at the first "
    "pull that it could not have made. Any tie rule, order of opening pulls and rounding will do."
)


class CheckTab(ToolTab):
    def __init__(self, workspace: Workspace, stepper: LineStepper) -> None:
        super().__init__(workspace)
        self._stepper = stepper
        self.diagnosis_job: DiagnosisJob | None = None  # the latest, once done
        self._stale = False  # a check was made, of a run that has since been replaced
        self._suggestion: Policy | None = None
        self.picker, self.error_text = Picker("Reference"), error_label()
        add_policy_kinds(self.picker)
        self.picker.activated.connect(
            lambda _: self.set_reference(POLICY_KINDS[self.picker.currentData()]())
        )
        self._form_place, self.formula = column(), Formula()
        self.verdict, self.hint = label("", wrap=True), label("", "error", wrap=True)
        self.note = label("", "warning", wrap=True)
        self.offer = button("", self._use_suggestion, "link")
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
            self.hint,
            self.note,
            row(self.offer, self.back, STRETCH),
        )
        result = scroll_area(column(*parts, self.table, STRETCH, spacing=3))
        self.setLayout(column(controls, self.error_text, result, spacing=4))
        self._recheck_timer = QTimer(self, singleShot=True)
        self._recheck_timer.timeout.connect(self._check_again)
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
        self.diagnosis_job, self._stale = None, False
        set_message(self.error_text, "")
        self.refresh_if_shown()

    def _use_suggestion(self) -> None:
        if self._suggestion is not None:
            self._use(self._suggestion)
            self.start()

    # Checking

    def start(self, *, jump: bool = True) -> None:
        for field in self.form.fields.values():
            field.commit()
        self._forget()
        if any(field.property("invalid") for field in self.form.fields.values()):
            return
        try:
            if isinstance(self.playback.run, RecordedRun):
                raise InputError(self.playback.run.reason)
            diagnosis_job = DiagnosisJob(self.playback.run, self.reference)
        except InputError as error:
            set_message(self.error_text, as_sentence(error))
            return

        def ended() -> None:
            if diagnosis_job.finding is None:
                passed = diagnosis_job.check.round
                set_message(self.error_text, f"Stopped, with no departure up to round {passed:,}.")
            elif diagnosis_job.reference == self.reference:
                self.diagnosis_job = diagnosis_job
                self.refresh()
                if jump:
                    self._show_departure()

        self.playback.search(diagnosis_job, ended)

    def _run_changed(self) -> None:
        self._stale, self.diagnosis_job = self._stale or self.diagnosis_job is not None, None
        self.refresh_if_shown()

    def _state_changed(self) -> None:
        if self._stale and not self.playback.busy:
            self._recheck_timer.start()

    def _check_again(self) -> None:
        """Repeat the check after a save, without moving to another round."""
        if self._stale and self.isVisible() and not self.playback.busy:
            self.start(jump=False)

    def _show_departure(self) -> None:
        if self.diagnosis_job is None or (finding := self.diagnosis_job.finding) is None:
            return
        if finding.departure is not None:
            event = self.diagnosis_job.clues.event
            self._stepper.go_to_event(
                finding.departure.round, lambda trace: min(event, len(trace.events) - 1)
            )
        elif finding.failure is not None:
            self.playback.go_to(max(1, finding.failure.round))

    # The result

    def refresh(self) -> None:
        diagnosis_job = self.diagnosis_job
        finding = None if diagnosis_job is None else diagnosis_job.finding
        departure = None if finding is None else finding.departure
        self.formula.setVisible(finding is None)
        self.table.setVisible(departure is not None)
        elsewhere = departure is not None and departure.round != self.playback.frame.round
        self.back.setVisible(elsewhere)
        note, self._suggestion = "", None
        if diagnosis_job is None or finding is None:
            self.formula.set_latex(self.reference.formula)
            self.verdict.setText(_INTRODUCTION)
            own = (
                p.but(label="")
                for p in self.document.experiment.policies
                if p.kind == self.reference.kind
            )
            self._suggestion = next((policy for policy in own if policy != self.reference), None)
        else:
            named = finding.verdict.replace(
                self.reference.title, self.reference.name, finding.failure is None
            )
            self.verdict.setText(
                ("✓ " if finding.passed and finding.evidence is None else "") + named
            )
            if (matching := diagnosis_job.matching) is not None:
                self._suggestion = matching
                note = f"It does fit {matching.name}, so only a parameter may differ."
        set_message(self.hint, "" if diagnosis_job is None or note else diagnosis_job.clues.message)
        set_message(self.note, note)
        self.offer.setVisible(self._suggestion is not None)
        if self._suggestion is not None:
            self.offer.setText(f"Check against {self._suggestion.name} instead")
            self.offer.setAccessibleName(self.offer.text())
        if diagnosis_job is not None and departure is not None:
            self.back.setText(f"Go to round {departure.round:,}")
            self.back.setAccessibleName(self.back.text())
            self._show_numbers(diagnosis_job, departure)

    def _show_numbers(self, diagnosis_job: DiagnosisJob, departure: Departure) -> None:
        reference, own, names = (
            departure.reference,
            departure.own,
            diagnosis_job.run.environment.names,
        )
        theirs: dict[str, Floats] = {"mean": reference.means, **reference.terms}
        yours = {term: series.values for term, series in diagnosis_job.clues.columns.items()}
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

        def line(place: int) -> TableRow:
            arm = arms[place]
            part = "played" if arm == departure.arm else "expected" * (arm in departure.allowed)
            cells = (fixed(values[arm], reference.digits) for values in columns.values())
            return TableRow(
                [names[arm], f"{reference.counts[arm]:,}", *cells, part], arm, bool(part)
            )

        self.table.setFixedHeight(self.table.row_height * (len(arms) + 1) + theme.px(0.2))
        self.table.show_rows(["", "pulls", *columns, ""], len(arms), line)
