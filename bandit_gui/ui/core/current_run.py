"""The run of the selected policy. It starts again whenever an edit would change it."""

import math
import time
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from bandit_gui.model.choice import Choice
from bandit_gui.model.formats.saving import Work
from bandit_gui.model.simulation.run import Run
from bandit_gui.model.simulation.simulator import Recording, RunSpec
from bandit_gui.model.user_code.dispatch import start
from bandit_gui.ui.core.document import Document

LONG_WAIT_SECONDS = 0.2  # short waits for users' code are common, and show no progress


class UnapprovedRun(Run):
    """Stands in for users' code that has no consent to run."""

    @property
    def last_round(self) -> int:
        return 1

    def advance(self, rounds: int, seconds: float = math.inf) -> bool:
        return True

    def _explain(self, t: int) -> Choice:
        n_arms = self.history.n_arms
        reason = "This policy is Python code, which has not been allowed to run."
        return Choice(t, None, np.zeros(n_arms, dtype=int), np.full(n_arms, np.nan), reason=reason)


class CurrentRun(QObject):
    replaced = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self.run: Run = UnapprovedRun(RunSpec(document.experiment))
        self.original_run: Run | None = None  # the same run without its what-ifs, if it has any
        self._identity: object = None
        self._saved: tuple[object, Recording | None] | None = None  # an identity and its history
        self._waiting_since: float | None = None  # for the run to reach a round
        document.opened.connect(self._opened)
        document.changed.connect(self._follow_document)

    @property
    def is_slow(self) -> bool:
        """Whether `reach` has been waiting long for a round."""
        since = self._waiting_since
        return since is not None and time.perf_counter() - since > LONG_WAIT_SECONDS

    def reach(self, t: int, seconds: float) -> bool:
        """Work towards round `t` for about `seconds`, and return whether it can be shown."""
        began = time.perf_counter()
        if self.original_run is None:
            reached = self.run.reach(t, seconds)
        else:
            reached = self.run.reach(t, seconds / 2) & self.original_run.advance(t, seconds / 2)
        self._waiting_since = None if reached else self._waiting_since or began
        return reached

    def reload(self) -> None:
        self._identity = self._saved = None
        self._follow_document()

    def close(self) -> None:
        self._waiting_since = None
        for run in (self.run, self.original_run):
            if run is not None:
                run.close()

    def _opened(self, work: Work) -> None:
        spec = RunSpec(work.experiment, work.bookmark.policy, work.bookmark.run)
        self._identity, self._saved = None, (_identity(spec), work.recording)

    def _follow_document(self) -> None:
        selection, allowed = self._document.selection, self._document.may_run(self._document.policy)
        spec = RunSpec(selection.experiment, selection.policy, selection.run)
        identity = _identity(spec)
        if (identity, allowed) == self._identity:
            return
        self._identity = identity, allowed
        if self._saved is not None and self._saved[0] == identity:
            spec = replace(spec, recording=self._saved[1])
        forced = selection.experiment.interventions_in(selection.policy, selection.run)
        self.close()
        self.run = start(spec) if allowed else UnapprovedRun(spec)
        self.original_run = (
            start(replace(spec, what_if=False, recording=None)) if forced and allowed else None
        )
        self.replaced.emit()


def _identity(spec: RunSpec) -> object:
    """The parts of the experiment that a frame shows. Other edits do not restart the run."""
    e = spec.experiment
    forced = e.interventions_in(spec.policy, spec.run)
    environment = (e.arms, e.changes, e.testbed, e.horizon, e.seed, e.reward_name)
    return environment, e.policies[spec.policy], spec.policy, spec.run, forced
