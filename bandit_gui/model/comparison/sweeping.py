"""Final regret against one parameter. Every value meets the same luck."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from bandit_gui.model.arrays import Floats
from bandit_gui.model.comparison.job import Job
from bandit_gui.model.comparison.results import Failure
from bandit_gui.model.comparison.schedule import Contest
from bandit_gui.model.comparison.sweep import Sweep
from bandit_gui.model.comparison.tally import Tally
from bandit_gui.model.comparison.varying import described, swept_labels, title, variant
from bandit_gui.model.errors import within
from bandit_gui.model.experiment import MAX_POLICIES, Experiment


@dataclass(frozen=True)
class SweepLine:
    """One policy's mean final pseudo-regret at each value. NaN is not played yet, or failed."""

    label: str
    kind: str
    varies: bool  # false beside a swept policy: a level line to compare it with
    mean: Floats
    stderr: Floats
    upper_bound: Floats  # the least of its bounds that hold; NaN where none does
    failures: dict[int, Failure]  # by the index of the value

    @property
    def least(self) -> int | None:
        """The index of the value with the least mean regret."""
        return None if np.isnan(self.mean).all() else int(np.nanargmin(self.mean))


@dataclass(frozen=True)
class SweepResult:
    """A line for each policy of `experiment`, in its order."""

    experiment: Experiment
    sweep: Sweep
    title: str
    values: Floats
    lines: tuple[SweepLine, ...]


def variants(experiment: Experiment, sweep: Sweep) -> list[Experiment]:
    """The experiment at each value, or an `InputError` that says why the sweep does not fit."""
    described(experiment, sweep)
    made = []
    for place, value in enumerate(sweep.values, 1):
        with within(f"item {place} of values"):
            made.append(variant(experiment, sweep, value))
    return made


class SweepJob(Job[SweepResult]):
    """A sweep under way. It is driven like a `ComparisonJob`."""

    def __init__(
        self,
        experiment: Experiment,
        sweep: Sweep,
        *,
        workers: int | None = None,
        executor: Executor | None = None,
        responsive: bool = True,
    ) -> None:
        self.experiment, self.sweep = experiment, sweep
        cases = variants(experiment, sweep)
        indices = range(len(experiment.policies))
        self._bounds = np.array([[_upper_bound(case, i) for case in cases] for i in indices])
        if sweep.policy is None:
            contests = [_contest(case) for case in cases]
            self._tallies = [[contest.tallies[i] for contest in contests] for i in indices]
        else:
            # The swept policy's versions and the others play side by side on one reward table.
            field = [case.policies[sweep.policy] for case in cases]
            field += [policy for i, policy in enumerate(experiment.policies) if i != sweep.policy]
            bare = experiment.but(sweeps=(), interventions=(), breakpoints=())
            contests = [
                _contest(bare.but(policies=field[first : first + MAX_POLICIES]))
                for first in range(0, len(field), MAX_POLICIES)
            ]
            tallies = [tally for contest in contests for tally in contest.tallies.values()]
            self._tallies = [[tally] * len(cases) for tally in tallies[len(cases) :]]
            self._tallies.insert(sweep.policy, tallies[: len(cases)])
        super().__init__(contests, workers, executor, responsive)

    def result(self) -> SweepResult:
        experiment, sweep, lines = self.experiment, self.sweep, []
        for index, label in enumerate(swept_labels(experiment, sweep)):
            tallies = self._tallies[index]
            mean, stderr = np.array([_final(tally) for tally in tallies]).T
            failures = {i: tally.failure for i, tally in enumerate(tallies) if tally.failure}
            kind, varies = experiment.policies[index].kind, sweep.policy in (None, index)
            bound = self._bounds[index]
            lines.append(SweepLine(label, kind, varies, mean, stderr, bound, failures))
        values = np.array(sweep.values)
        return SweepResult(experiment, sweep, title(experiment, sweep), values, tuple(lines))


def _contest(experiment: Experiment) -> Contest:
    rounds = [experiment.horizon]
    tallies = [Tally(experiment, rounds, by_run=False) for _ in experiment.policies]
    return Contest(experiment, rounds, dict(enumerate(tallies)))


def _final(tally: Tally) -> tuple[float, float]:
    if tally.failure or not tally.runs:
        return np.nan, np.nan
    return tally.readings.mean[0, 0], tally.readings.stderr[0, 0]


def _upper_bound(experiment: Experiment, policy: int) -> float:
    bounds = [b for b in experiment.bounds(policy) if b.side == "upper" and not b.unmet]
    return min((float(bound.at(experiment.horizon)) for bound in bounds), default=np.nan)


def run_sweep(
    experiment: Experiment,
    sweep: Sweep,
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Callable[[float], object] | None = None,
) -> SweepResult:
    """Compare the policies at every value of `sweep`. The options are those of `compare`."""
    job = SweepJob(experiment, sweep, workers=workers, executor=executor, responsive=False)
    return job.finish(progress)
