"""Policies playing runs in lockstep. A batch can pause, and go on in another process."""

import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from bandit_gui.model.arrays import Floats
from bandit_gui.model.comparison.moments import Moments
from bandit_gui.model.policies import Policy
from bandit_gui.model.rng import BLOCK, Dice
from bandit_gui.model.settings import Setting
from bandit_gui.model.settings.reward_table import RewardTable
from bandit_gui.model.simulation.experiment import Experiment
from bandit_gui.model.simulation.simulator import Simulator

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

    regrets: Floats  # the setting's outcomes, (outcomes, runs)
    by_arm: Moments  # pulls and regret, (chunks, 2, arms)


@dataclass(frozen=True)
class Report:
    """What one policy's runs showed at the next few points of the grid."""

    policy: int
    runs: range
    readings: Moments  # (chunks, points, the setting's outcomes and then its rates)
    sample: Floats  # of the runs under SAMPLED_RUNS, (points, outcomes, runs)
    ending: FinalResults | None


class BatchSimulator(Simulator):
    """It is read at the rounds of the grid. A rate is over the rounds since the last reading."""

    def __init__(
        self, setting: Setting, table: RewardTable, policy: Policy, twin: Policy | None
    ) -> None:
        super().__init__(setting, table, policy, twin)
        self.readings: list[Floats] = []
        self._n_outcomes = len(setting.outcomes)
        self._last_read, self._last_totals = 0, np.array(self.scorer.rate_totals())

    def read(self) -> None:
        totals = np.array(self.scorer.rate_totals())
        rates = (totals - self._last_totals) / (self.played - self._last_read)
        self.readings.append(np.concatenate([*self.scorer.outcomes(), rates]))
        self._last_read, self._last_totals = self.played, totals

    def report(self, policy: int, chunk: int, *, finished: bool) -> Report:
        """Hand over the readings since the last report."""
        readings, self.readings, runs = np.array(self.readings), [], self._table.runs
        outcomes, ending = readings[:, : self._n_outcomes], None
        if finished:
            by_arm = Moments.by_chunk(self.scorer.by_arm(), chunk)
            ending = FinalResults(outcomes[-1].copy(), by_arm)
        sample = outcomes[:, :, : max(0, SAMPLED_RUNS - runs.start)].astype(np.float32)
        return Report(policy, runs, Moments.by_chunk(readings, chunk), sample, ending)


Start = Callable[[Any, int, int, Dice], Policy]  # takes the place of `Policy.start`


class Batch:
    """Some policies of an experiment, taking turns over the same rewards of some runs."""

    def __init__(
        self,
        experiment: Experiment,
        policies: Sequence[int],
        runs: range,
        rounds: Sequence[int],
        chunk: int,
        start: Start | None = None,
        start_twin: Start | None = None,
    ) -> None:
        self.runs, self._horizon, self._chunk = runs, experiment.horizon, chunk
        table, dice = experiment.reward_table(runs), Dice(experiment.seed, runs)
        twin_dice = dice.for_twin() if table.environment.watches_twin else None
        self.simulators: dict[int, BatchSimulator] = {}
        for index in policies:
            policy, size = experiment.policies[index], (table.n_arms, self._horizon)
            started = (start or type(policy).start)(policy, *size, dice)
            twin = None
            if twin_dice is not None:
                twin = (start_twin or type(policy).start)(policy, *size, twin_dice)
            self.simulators[index] = BatchSimulator(experiment.setting, table, started, twin)
        self._stops = list(rounds)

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
        reading = self._stops[bisect_right(self._stops, start)]
        simulator.play_to(min(reading, start + STRIDE - start % STRIDE))
        if simulator.played == reading:
            simulator.read()

    def advance(self, seconds: float, overtime: float = 0.0) -> list[Report]:
        """Play for about `seconds`, and on for up to `overtime` to use up the rewards drawn."""
        deadline = time.perf_counter() + seconds
        while not self.done:
            self.step()
            late = time.perf_counter() - deadline
            if late >= overtime or (late >= 0 and self._between_blocks()):
                break
        return self.reports()

    def reports(self) -> list[Report]:
        return [
            simulator.report(index, self._chunk, finished=simulator.played == self._horizon)
            for index, simulator in self.simulators.items()
            if simulator.readings
        ]

    def _between_blocks(self) -> bool:
        return all(simulator.played % BLOCK == 0 for simulator in self.simulators.values())
