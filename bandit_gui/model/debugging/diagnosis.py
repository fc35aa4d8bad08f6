"""From the round of a departure to its line.

Code that exposes nothing still works out a number for each arm: in a list, or in a loop over the
arms. A recording of the round shows both, and they can be set beside the reference's.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from bandit_gui.model.arrays import Floats
from bandit_gui.model.choice import brief
from bandit_gui.model.debugging.check import CheckJob, CheckResult, Departure
from bandit_gui.model.debugging.lines import RecordRound
from bandit_gui.model.jobs import Steps
from bandit_gui.model.policies import Policy
from bandit_gui.model.simulation.run import Run, RunJob
from bandit_gui.model.user_code.tracing import RoundTrace

RETRIAL = 2_000  # rounds past a departure in which other settings must hold
_ASSIGNMENT = re.compile(r"\s*([\w.]+)\s*=(?!=)")


@dataclass(frozen=True)
class Series:
    """A number for each arm that the user's code held in a variable."""

    name: str
    values: Floats
    events: list[int]  # for each arm, that of the line that gave it its value


@dataclass(frozen=True)
class Diagnosis:
    columns: dict[str, Series]  # the user's counterparts of "mean", "bonus" and "index"
    event: int = 0  # where to look in the recording: the suspect line, else the end of select
    message: str = ""


class DiagnosisJob(RunJob):
    """A `CheckJob`, and after a departure its `clues` and any `matching` settings.

    Those are the reference's defaults or a policy of the experiment, if the run never departs
    from them: a correct UCB1 departs from a UCB with another σ, and should be told so.
    """

    def __init__(self, run: Run, reference: Policy) -> None:
        super().__init__(run)
        self.reference, self.check = reference, CheckJob(run, reference)
        self.finding: CheckResult | None = None  # set last
        self.clues = Diagnosis({})
        self.matching: Policy | None = None

    def _work(self) -> Steps[None]:
        run, reference = self.run, self.reference
        yield from self._run(self.check)
        finding = self.check.result()
        if (departure := finding.departure) is not None:
            yield from self._run(recording := RecordRound(run, departure.round))
            if recording.trace is not None and run.policy.is_user_code:
                self.clues = clues(
                    departure, recording.trace, run.environment.names, reference.title
                )
            rivals = [type(reference)(), *run.experiment.policies]
            for rival in (p.but(label="") for p in rivals if p.kind == reference.kind):
                if rival != reference and self.matching is None:
                    yield from self._run(check := CheckJob(run, rival, departure.round + RETRIAL))
                    if check.result().passed and check.result().evidence is None:
                        self.matching = rival
        self.finding = finding


def clues(departure: Departure, trace: RoundTrace, names: list[str], title: str) -> Diagnosis:
    """A lead, not a proof: it recognises variables by their values."""
    reference, arm = departure.reference, departure.arm
    decided = max((n for n, event in enumerate(trace.events) if event.phase == "select"), default=0)
    if reference.index is None or not reference.counts.all():
        return Diagnosis({}, decided)
    found = _series(trace, len(names))
    if same := next((s for s in found if _close(s.values, reference.index)), None):
        message = f"{same.name} agrees with the index of {title}: look at how the arm is picked."
        return Diagnosis({"index": same}, decided, message)
    means, bonus = reference.means, reference.terms.get("bonus")
    scores = [s for s in found if s.values[arm] == s.values.max() > s.values.min()]
    scores = [s for s in scores if not _close(s.values, reference.counts)]
    if (exposed := departure.own.index) is not None:  # then there is no need to guess
        scores = [s for s in found if _close(s.values, exposed)] or [Series("", exposed, [decided])]
    if not scores:
        return Diagnosis({}, decided)
    index = max(scores, key=lambda series: series.events[-1])
    columns = {}
    others = [series for series in found if series is not index]
    for first in others if bonus is not None else ():
        rest = index.values - first.values
        if _close(rest, means) or (bonus is not None and _close(first.values, bonus)):
            columns["bonus"] = first
        elif bonus is not None and _close(rest, bonus):
            columns["mean"] = first
    columns["index"] = index
    expected = {"mean": means, "bonus": bonus, "index": reference.index}
    for term, right in expected.items():
        own = columns.get(term)
        if own is not None and own.name and right is not None and not _close(own.values, right):
            shown = arm if not _close(own.values[arm], right[arm]) else departure.allowed[0]
            message = (
                f"Look at line {trace.events[own.events[shown]].line}: {own.name} comes to "
                f"{brief(own.values[shown])} for {names[shown]}, where the {term} of {title} is "
                f"{brief(right[shown])}."
            )
            return Diagnosis(columns, own.events[shown], message + _factor(own.values, right))
    return Diagnosis(columns, decided)


def _factor(own: Floats, right: Floats) -> str:
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = own / right
    if not (np.isfinite(ratios).all() and _close(ratios, ratios[0])) or _close(right, right[0]):
        return ""
    return f" For every arm it is {brief(ratios[0])} times as large."


def _close(one: Floats, other: object) -> bool:
    """As close as a recording's six digits can show, after a subtraction."""
    return bool(np.allclose(one, np.asarray(other), rtol=3e-5, atol=2e-5))


def _series(trace: RoundTrace, n_arms: int) -> list[Series]:
    """The lists as select left them, and what each line that ran once an arm assigned."""
    lines = {file: text.split("\n") for file, text in trace.sources.items()}
    lists: dict[str, tuple[list[str], int]] = {}
    loops: dict[tuple[str, str, int], list[tuple[str, int]]] = defaultdict(list)
    view: dict[str, str | None] = {}
    running: dict[int, int] = {}  # by depth, the event of the line under way
    for number, event in enumerate(trace.events):
        if event.phase != "select":
            break
        view.update(event.differences)
        if (ran := running.pop(event.depth, None)) is not None:
            before = trace.events[ran]
            for name in event.changed:
                if (text := view[name] or "").startswith("["):
                    lists[name] = text.strip("[]").split(","), ran
            if target := _ASSIGNMENT.match(lines[before.file][before.line - 1]):
                value = view.get(target[1]) or ""
                loops[target[1], before.file, before.line].append((value, ran))
        if event.kind == "line":
            running[event.depth] = number
    texts = [(name, items, [ran] * n_arms) for name, (items, ran) in lists.items()]
    texts += [(key[0], [v for v, _ in runs], [n for _, n in runs]) for key, runs in loops.items()]
    found = []
    for name, items, events in texts:
        try:
            values = np.array([float(item) for item in items])
        except ValueError:
            continue
        if len(values) == n_arms and np.isfinite(values).all():
            found.append(Series(name, values, events))
    return found
