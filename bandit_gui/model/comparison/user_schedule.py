"""Dealing the runs of users' policies to guarded processes, the only place where they play."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.comparison.batch import Batch, Report, largest_batch
from bandit_gui.model.comparison.results import Failure
from bandit_gui.model.comparison.schedule import Contest
from bandit_gui.model.comparison.tally import Tally
from bandit_gui.model.comparison.workers import TURN_SECONDS
from bandit_gui.model.errors import PolicyError
from bandit_gui.model.experiment import Experiment
from bandit_gui.model.game import Game, RunSpec
from bandit_gui.model.luck import BLOCK
from bandit_gui.model.policies import Policy


@dataclass(frozen=True)
class Outcome:
    report: Report
    lockstep: bool  # only the running code can tell
    seconds: float


def play_out(
    experiment: Experiment, policy: int, runs: range, rounds: Sequence[int], lockstep: bool
) -> Outcome:
    """Play to the horizon in one task, since a user's objects must not leave their process."""
    began = time.perf_counter()
    if not lockstep and len(runs) > 1:
        # Keeping the accounts costs far more than a round does, unless many runs share them.
        pulls = np.column_stack([_pulls(RunSpec(experiment, policy, run, False)) for run in runs])
        experiment = experiment.with_policy(policy, _Replay(pulls=pulls))
    batch = Batch(experiment, [policy], runs, rounds, chunk=1)
    player = batch.players[policy]
    while not batch.done:
        batch.step()
    # Chunks of one run, because the tasks' sizes depend on the clock.
    report = Report.of(policy, runs, 1, np.array(player.readings), player.by_arm())
    return Outcome(report, bool(player.policy.lockstep), time.perf_counter() - began)


def _pulls(spec: RunSpec) -> Integers:
    game, pieces = Game(spec, spec.start_policy()), []
    while game.played < spec.experiment.horizon:
        game.play(BLOCK)
        pieces.append(game.collect().arms)
    return np.concatenate(pieces)


@dataclass(eq=False)
class _Replay(Policy):
    """Repeats the pulls, (rounds, runs), of a policy that had to play its runs one by one."""

    lockstep = False

    pulls: Integers = field(kw_only=True)

    def select(self, t: int) -> Integers:
        arms: Integers = self.pulls[t - 1]
        return arms

    def update(self, t: int, arms: Integers, rewards: Floats) -> None:
        """There is nothing to learn."""


@dataclass
class _Entrant:
    """One user's policy in one contest, and the runs of it that are still to be dealt."""

    contest: Contest
    policy: int
    dealt: int = 0
    size: int = 0  # of its next task; 0 until its first run has shown its ways
    lockstep: bool = False
    suspects: list[int] = field(default_factory=list)  # runs of a failed task, to try one by one

    @property
    def tally(self) -> Tally:
        return self.contest.tallies[self.policy]

    @property
    def runs(self) -> int:
        """How many there are to play: none past a failure."""
        return self.tally.failure.run if self.tally.failure else self.contest.experiment.runs

    def deal(self) -> range | None:
        if self.suspects and self.suspects[0] < self.runs:
            run = self.suspects.pop(0)
            return range(run, run + 1)
        if self.dealt >= self.runs or (self.dealt and not self.size):
            return None
        runs = range(self.dealt, min(self.dealt + max(1, self.size), self.runs))
        self.dealt = runs.stop
        return runs

    def take_in(self, runs: range, future: Future[Outcome], workers: int) -> None:
        try:
            outcome = future.result()
        except PolicyError as error:
            if len(runs) == 1:
                self.tally.fail(Failure(runs.start, error))
            else:  # a killed process cannot say which run it was in
                self.suspects = sorted([*self.suspects, *runs])
            return
        self.tally.add(outcome.report)
        experiment = self.contest.experiment
        most = min(largest_batch(len(experiment.arms)), 512, math.ceil(experiment.runs / workers))
        in_a_turn = int(TURN_SECONDS * len(runs) / max(outcome.seconds, 1e-6))
        self.lockstep = outcome.lockstep
        self.size = most if self.lockstep else min(max(1, in_a_turn), most)


class UserSchedule:
    """The counterpart of `Schedule`. A policy that fails keeps its earlier runs."""

    def __init__(self, contests: Sequence[Contest], workers: int) -> None:
        self._entrants = [_Entrant(c, i) for c in contests for i in c.policies(user_code=True)]
        sizes = (entrant.contest.experiment for entrant in self._entrants)
        self.total = sum(experiment.runs * experiment.horizon for experiment in sizes)
        self.futures: dict[Future[Any], tuple[_Entrant, range]] = {}
        self._workers = workers
        self._executor: Executor | None = None

    @property
    def pulls(self) -> int:
        """Those played, and those that a failure has called off."""
        return self.total - sum(
            (entrant.runs - entrant.tally.runs) * entrant.contest.experiment.horizon
            for entrant in self._entrants
        )

    @property
    def done(self) -> bool:
        return self.pulls == self.total

    def work(self, seconds: float) -> None:
        if self._executor is None:
            from bandit_gui.model.user_code.guarded import guarded_executor  # rarely needed

            self._executor = guarded_executor(self._workers)
        for future in [future for future in self.futures if future.done()]:
            entrant, runs = self.futures.pop(future)
            entrant.take_in(runs, future, self._workers)
        for entrant in sorted(self._entrants, key=lambda entrant: entrant.dealt):
            while len(self.futures) < self._workers and (dealt := entrant.deal()):
                contest = entrant.contest
                task = (contest.experiment, entrant.policy, dealt, contest.rounds, entrant.lockstep)
                self.futures[self._executor.submit(play_out, *task)] = entrant, dealt

    def close(self) -> None:
        self.futures.clear()
        if self._executor is not None:
            self._executor.shutdown(wait=False, cancel_futures=True)
            self._executor = None
