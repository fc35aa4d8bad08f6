"""The rounds that a run has played, and what they showed its policy."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.policies import Policy
from bandit_gui.model.policies.feedback import feed
from bandit_gui.model.rng import BLOCK
from bandit_gui.model.settings.stopping import Verdict
from bandit_gui.model.simulation.experiment import Experiment


@dataclass(frozen=True)
class Recording:
    """All that the seed alone cannot tell of a run. Round t is item t − 1 of each column."""

    arms: Integers
    rewards: Floats
    twin_arms: Integers | None = None  # where the environment watches a twin
    verdict: Verdict | None = None  # if the last of these rounds ended the run with one

    def between(self, start: int, stop: int) -> "Recording":
        """A copy of the rounds after `start` up to `stop`."""
        twin_arms = None if self.twin_arms is None else self.twin_arms[start:stop].copy()
        arms, rewards = self.arms[start:stop].copy(), self.rewards[start:stop].copy()
        return Recording(arms, rewards, twin_arms, self.verdict if stop >= len(self.arms) else None)


class PastRounds:
    """Works out again what every arm offered in one run, so that a history need not keep it."""

    def __init__(self, experiment: Experiment, run: int) -> None:
        self.table = experiment.reward_table(range(run, run + 1))
        self._full_feedback = experiment.setting.full_feedback

    def planned(self, start: int, stop: int) -> Floats:
        """The rewards drawn for the rounds after `start` up to `stop`, (rounds, arms)."""
        edges = [start, *range(start - start % BLOCK + BLOCK, stop, BLOCK), stop]
        rewards = np.empty((stop - start, self.table.n_arms))
        for first, last in pairwise(edges):
            rewards[first - start : last - start] = self.table.rewards(first, last)[:, :, 0]
        return rewards

    def offered(self, recording: Recording, start: int, stop: int) -> Floats:
        """Those rewards as they were really offered and paid."""
        offered = self.planned(start, stop)
        if recording.twin_arms is not None:
            self.table.environment.respond(offered.T, recording.twin_arms[start:stop])
        offered[np.arange(stop - start), recording.arms[start:stop]] = recording.rewards[start:stop]
        return offered

    def feed(self, policy: Policy, recording: Recording, start: int, stop: int) -> None:
        """Let a policy learn those rounds."""
        arms = recording.arms[start:stop, None].astype(np.intp)
        rewards = recording.rewards[start:stop, None]
        offered = self.offered(recording, start, stop)[:, :, None] if self._full_feedback else None
        for row in range(len(arms)):
            seen = None if offered is None else offered[row]
            feed(policy, start + 1 + row, arms[row], rewards[row], seen)
