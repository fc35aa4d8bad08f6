"""The environment of many runs at once."""

from typing import Any

import numpy as np

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.rng import BLOCK, Streams, cached_runs
from bandit_gui.model.simulation.experiment import Experiment


class RewardTable:
    """Every arm's reward and gap in some runs. All the policies of a batch share it."""

    def __init__(self, experiment: Experiment, runs: range) -> None:
        self.runs, self.n_arms = runs, len(experiment.arms)
        self.scripts = [arm.script for arm in experiment.arms]
        distinct = runs if experiment.testbed else runs[:1]
        self._environments = [experiment.environment_of(run) for run in distinct]
        self._seed = experiment.seed
        coins = all(arm.outcomes == (0, 1) for arm in experiment.arms)  # bytes are faster
        self._dtype = np.uint8 if coins and not any(self.scripts) else np.float64
        self._block, self._table = -1, np.empty(0)

    def gaps(self, t: int) -> Floats:
        """Δ in round `t`: (arms, runs), or (arms, 1) where the runs agree."""
        return np.column_stack([each.segment(t).gaps for each in self._environments])

    def rewards(self, start: int, stop: int) -> Floats:
        """The rounds after `start` up to `stop`, all in one block: (rounds, arms, runs)."""
        block, offset = divmod(start, BLOCK)
        if block != self._block:
            self._draw(block)
        return self._table[offset : offset + stop - start]

    def _draw(self, block: int) -> None:
        if self._block < 0:
            self._table = np.empty((BLOCK, self.n_arms, len(self.runs)), self._dtype)
        streams, shared = Streams(self._seed), len(self._environments) == 1
        step = cached_runs(self.n_arms) * (2 if self._dtype == np.uint8 else 1)
        for first in range(0, len(self.runs), step):
            runs = self.runs[first : first + step]
            drawn: Any = np.empty((len(runs), self.n_arms, BLOCK), self._dtype)
            if shared:
                self._environments[0].rewards(streams, runs, block, drawn)
            else:
                for row, environment in enumerate(self._environments[first : first + step]):
                    environment.rewards(streams, [runs[row]], block, drawn[row, None])
            self._table[:, :, first : first + step] = drawn.T
        self._block = block

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_block": -1, "_table": np.empty(0)}  # cheaper to draw than to send


class Scripts:
    """What is left of the arms' scripts, for one policy in each run."""

    def __init__(self, table: RewardTable) -> None:
        self._rewards = np.array([reward for script in table.scripts for reward in script])
        lengths = np.array([len(script) for script in table.scripts])
        self._end = lengths.cumsum().repeat(len(table.runs))
        self._next = self._end - lengths.repeat(len(table.runs))

    @property
    def pending(self) -> bool:
        return bool((self._next < self._end).any())

    def pay(self, cells: Integers, offered: Floats) -> Floats:
        """A round's flattened rewards, with scripted rewards in place for the `cells` played."""
        due = cells[self._next[cells] < self._end[cells]]
        offered = offered.copy()
        offered[due] = self._rewards[self._next[due]]
        self._next[due] += 1
        return offered
