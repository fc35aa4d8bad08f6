"""Policies playing runs in lockstep. A batch can pause, and go on in another process."""

import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from bandit_gui.model.arrays import Floats, sum_over_arms
from bandit_gui.model.comparison.moments import Moments
from bandit_gui.model.comparison.reward_table import RewardTable, Scripts
from bandit_gui.model.policies import Policy
from bandit_gui.model.rng import BLOCK, Dice
from bandit_gui.model.simulation.experiment import Experiment

# What is noted of every run at each round of the grid. The last two are per round, over the
# rounds since the previous point.
READINGS = ("pseudo_regret", "realised_regret", "average_reward", "best_arm_share")
STRIDE = 32  # the most rounds between looks at the clock; it divides BLOCK
SAMPLED_RUNS = 1_000  # the first runs keep their regret curves, for quantile bands
_CELLS = 10_240  # arms × runs in a batch: more would spill the policies' state from the cache


def grid(horizon: int) -> list[int]:
    """Round numbers at which to read the curves: at most 5% apart, and 1% of the horizon."""
    rounds, step = [0], 1
    for factor in cycle((2, 2.5, 2)):  # steps of 1, 2, 5, 10, ...
        wider = round(step * factor)
        end = horizon if step * 250 >= horizon else min(20 * wider, horizon)
        rounds += range(rounds[-1] + step, end + 1, step)
        if end == horizon:
            break
        step = wider
    return rounds[1:] if rounds[-1] == horizon else [*rounds[1:], horizon]


def largest_batch(n_arms: int) -> int:
    return min(2_048, _CELLS // n_arms)


@dataclass(frozen=True)
class FinalResults:
    """Where some runs stood at the horizon."""

    regrets: Floats  # pseudo and realised, (2, runs)
    by_arm: Moments  # pulls and regret, (chunks, 2, arms)


@dataclass(frozen=True)
class Report:
    """What one policy's runs showed at the next few points of the grid."""

    policy: int
    runs: range
    readings: Moments  # (chunks, points, READINGS)
    sample: Floats  # both regrets of the runs under SAMPLED_RUNS, (points, 2, runs)
    ending: FinalResults | None

    @classmethod
    def of(
        cls, policy: int, runs: range, chunk: int, readings: Floats, by_arm: Floats | None
    ) -> "Report":
        ending = None
        if by_arm is not None:
            ending = FinalResults(readings[-1, :2].copy(), Moments.by_chunk(by_arm, chunk))
        sample = readings[:, :2, : max(0, SAMPLED_RUNS - runs.start)].astype(np.float32)
        return cls(policy, runs, Moments.by_chunk(readings, chunk), sample, ending)


class BatchSimulator:
    """One policy in many runs. It adds in `Simulator`'s order, so both agree exactly."""

    def __init__(self, policy: Policy, table: RewardTable) -> None:
        self.policy = policy
        self.played = 0
        self.readings: list[Floats] = []
        shape = (table.n_arms, len(table.runs))
        self._scripts = Scripts(table)
        self._gaps = table.gaps(1)
        self._segment_pulls, self._earlier_pulls = np.zeros(shape), np.zeros(shape)
        self._earlier_regret = np.zeros(shape)
        self._arm_totals, self._earned = np.zeros(shape), np.zeros(shape[1])
        self._earlier_best: Floats = np.zeros(shape[1])
        self._last_read, self._last_totals = 0, np.zeros((2, shape[1]))

    def play(self, table: Floats) -> None:
        """Play as many rounds as `table`, (rounds, arms, runs), holds. No arm changes in them."""
        policy, earned, totals = self.policy, self._earned, self._arm_totals.ravel()
        rounds, _, n_runs = table.shape
        columns, scripted = np.arange(n_runs), self._scripts.pending
        whole = table.dtype == np.uint8  # whole numbers can be added in any order
        pulled = np.empty((rounds, n_runs), dtype=np.intp)
        for offered, cells in zip(table.reshape(rounds, -1), pulled, strict=True):
            t = self.played + 1
            arms = policy.select(t)
            np.add(arms * n_runs, columns, out=cells)
            if scripted:
                offered = self._scripts.pay(cells, offered)
            rewards = offered.take(cells).astype(float, copy=False)
            earned += rewards
            if not whole:
                totals += offered
            policy.update(t, arms, rewards)
            self.played = t
        if whole:
            self._arm_totals += table.sum(axis=0, dtype=np.uint8)  # at most STRIDE
        self._segment_pulls += np.bincount(pulled.ravel(), minlength=totals.size).reshape(
            -1, n_runs
        )

    def begin_segment(self, gaps: Floats) -> None:
        self._earlier_pulls, self._earlier_regret = self.by_arm()
        self._earlier_best = self._best_pulls()
        self._gaps, self._segment_pulls = gaps, np.zeros_like(self._segment_pulls)

    def by_arm(self) -> Floats:
        """Pulls and pseudo-regret, (2, arms, runs)."""
        return np.array([self._earlier_pulls + self._segment_pulls, self._regret()])

    def read(self) -> None:
        totals = np.array([self._earned, self._best_pulls()])
        rates = (totals - self._last_totals) / (self.played - self._last_read)
        realised = self._arm_totals.max(axis=0) - self._earned
        pseudo = sum_over_arms(self._regret())
        self.readings.append(np.array([pseudo, realised, *rates]))
        self._last_read, self._last_totals = self.played, totals

    def _regret(self) -> Floats:
        regret: Floats = self._earlier_regret + self._gaps * self._segment_pulls
        return regret

    def _best_pulls(self) -> Floats:
        pulls: Floats = self._earlier_best + (self._segment_pulls * (self._gaps == 0)).sum(axis=0)
        return pulls


class Batch:
    """Some policies of an experiment, taking turns over the same rewards of some runs."""

    def __init__(
        self,
        experiment: Experiment,
        policies: Sequence[int],
        runs: range,
        rounds: Sequence[int],
        chunk: int,
        start: Callable[[Any, int, int, Dice], Policy] | None = None,
    ) -> None:
        """`start` replaces `Policy.start`, to load a user's file."""
        self.runs, self._horizon, self._chunk = runs, experiment.horizon, chunk
        self._table = RewardTable(experiment, runs)
        dice = Dice(experiment.seed, runs)
        self.simulators: dict[int, BatchSimulator] = {}
        for index in policies:
            policy = experiment.policies[index]
            started = (start or type(policy).start)(
                policy, len(experiment.arms), self._horizon, dice
            )
            self.simulators[index] = BatchSimulator(started, self._table)
        self._grid = set(rounds)
        self._segment_ends = {segment.start - 1 for segment in experiment.environment.segments[1:]}
        self._stops = sorted(self._grid | self._segment_ends)

    @property
    def done(self) -> bool:
        return all(simulator.played == self._horizon for simulator in self.simulators.values())

    @property
    def pulls(self) -> int:
        return len(self.runs) * sum(simulator.played for simulator in self.simulators.values())

    def step(self) -> None:
        """Play the policy that is furthest behind to its next stop."""
        simulator = min(self.simulators.values(), key=lambda simulator: simulator.played)
        start = simulator.played
        stop = min(self._stops[bisect_right(self._stops, start)], start + STRIDE - start % STRIDE)
        simulator.play(self._table.rewards(start, stop))
        if stop in self._grid:
            simulator.read()
        if stop in self._segment_ends and stop < self._horizon:
            simulator.begin_segment(self._table.gaps(stop + 1))

    def advance(self, seconds: float, overtime: float = 0.0) -> list[Report]:
        """Play for about `seconds`, and on for up to `overtime` to use up the rewards drawn."""
        deadline = time.perf_counter() + seconds
        while not self.done:
            self.step()
            late = time.perf_counter() - deadline
            if late >= overtime or (late >= 0 and self._between_blocks()):
                break
        return [
            self._report(index)
            for index, simulator in self.simulators.items()
            if simulator.readings
        ]

    def _between_blocks(self) -> bool:
        return all(simulator.played % BLOCK == 0 for simulator in self.simulators.values())

    def _report(self, index: int) -> Report:
        simulator = self.simulators[index]
        readings, simulator.readings = np.array(simulator.readings), []
        by_arm = simulator.by_arm() if simulator.played == self._horizon else None
        return Report.of(index, self.runs, self._chunk, readings, by_arm)
