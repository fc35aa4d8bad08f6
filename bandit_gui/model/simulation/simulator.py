"""One policy playing one run: the loop of choose, reward and update, and its regret."""

from dataclasses import dataclass

import numpy as np

from bandit_gui.model.arrays import Floats, Integers, sum_over_arms
from bandit_gui.model.policies import Policy
from bandit_gui.model.rng import BLOCK, Dice, Streams
from bandit_gui.model.simulation.experiment import Experiment
from bandit_gui.model.simulation.history import Rounds


@dataclass(frozen=True)
class Recording:
    """The pulls and rewards of a saved run. Where a replay differs, these are used."""

    arms: Integers
    rewards: Floats


@dataclass(frozen=True)
class RunSpec:
    """Which run of which policy, and whether the experiment's interventions apply to it."""

    experiment: Experiment
    policy: int = 0
    run: int = 0
    what_if: bool = True
    recording: Recording | None = None

    def start_policy(self) -> Policy:
        experiment = self.experiment
        dice = Dice(experiment.seed, [self.run])
        return experiment.policies[self.policy].start(
            len(experiment.arms), experiment.horizon, dice
        )

    def forced(self) -> tuple[dict[int, int], dict[int, float]]:
        """The forced arms and the forced rewards, by round."""
        forced = self.experiment.interventions_in(self.policy, self.run) if self.what_if else ()
        return (
            {i.round: i.arm for i in forced if i.arm is not None},
            {i.round: i.reward for i in forced if i.reward is not None},
        )


class Scorer:
    """Draws a run's rewards block by block, and works out the regrets of the arms pulled."""

    def __init__(self, spec: RunSpec) -> None:
        self.played = 0
        self._spec = spec
        self._environment = spec.experiment.environment_of(spec.run)
        self._streams = Streams(spec.experiment.seed)
        arms = self._environment.arms
        self._table = np.empty((len(arms), BLOCK))  # every arm's reward in the current block
        self._arms = np.empty(BLOCK, dtype=np.intp)
        self._collected = 0
        self._segment = self._environment.segment(1)
        self._segment_pulls: Floats = np.zeros(len(arms))
        self._earlier_regret = np.zeros(len(arms))  # by arm, from past segments
        self._arm_totals: Floats = np.zeros(len(arms))
        self._earned: Floats = np.zeros(1)

    def follow(self, recording: Recording, rounds: int) -> None:
        """Take up to `rounds` more from a recording, stopping at the end of a block."""
        offset, stop = self._draw(rounds)
        columns = np.arange(offset, offset + stop - self.played)
        arms = self._arms[columns] = recording.arms[self.played : stop]
        self._table[arms, columns] = recording.rewards[self.played : stop]
        self.played = stop

    def _draw(self, rounds: int) -> tuple[int, int]:
        """Ready the table for `rounds` more. Gives the first's column and the last round it has."""
        block, offset = divmod(self.played, BLOCK)
        if offset == 0:
            self._environment.rewards(self._streams, [self._spec.run], block, self._table[None])
        return offset, min(self.played + rounds, (block + 1) * BLOCK, self._spec.experiment.horizon)

    def collect(self) -> Rounds:
        """The rounds of the last `follow` or `play`."""
        start, count = self._collected, self.played - self._collected
        self._collected = self.played
        columns = slice(start % BLOCK, start % BLOCK + count)
        arms, offered = self._arms[columns].copy(), self._table[:, columns]
        rewards = offered[arms, np.arange(count)]
        if count == 0:
            return Rounds(arms, rewards, rewards, rewards)
        arm_totals, earned = (
            _running_sums(self._arm_totals, offered),
            _running_sums(self._earned, rewards[None]),
        )
        self._arm_totals, self._earned = arm_totals[:, -1], earned[:, -1]
        return Rounds(
            arms, rewards, self._pseudo_regret(start, arms), arm_totals.max(0) - earned[0]
        )

    def _pseudo_regret(self, start: int, arms: Integers) -> Floats:
        """Σ Δ_i·T_i rather than a running sum of gaps, which would gather rounding error."""
        pieces = []
        for segment, first, last in self._environment.stretches(start, start + len(arms)):
            if segment is not self._segment:
                self._earlier_regret = (
                    self._earlier_regret + self._segment.gaps * self._segment_pulls
                )
                self._segment, self._segment_pulls = segment, np.zeros_like(self._segment_pulls)
            played = np.arange(len(segment.arms))[:, None] == arms[first - start : last - start]
            pulls = _running_sums(self._segment_pulls, played)
            self._segment_pulls = pulls[:, -1]
            pieces.append(
                sum_over_arms(self._earlier_regret[:, None] + segment.gaps[:, None] * pulls)
            )
        return np.concatenate(pieces)


class Simulator(Scorer):
    """Call `play`, then `collect` the rounds; they survive a policy that raised part-way."""

    def __init__(self, spec: RunSpec, policy: Policy) -> None:
        super().__init__(spec)
        self.policy = policy
        self.disagreement: int | None = None  # the first round that differs from the recording
        self._forced_arms, self._forced_rewards = spec.forced()
        arms = self._environment.arms
        self._scripts = {i: list(arm.script[::-1]) for i, arm in enumerate(arms) if arm.script}

    def play(self, rounds: int) -> None:
        """Play up to `rounds` more, stopping at the horizon or at the end of a block."""
        offset, stop = self._draw(rounds)
        policy, table, recording = self.policy, self._table, self._spec.recording
        altered = bool(self._scripts or self._forced_arms or self._forced_rewards or recording)
        for column, t in enumerate(range(self.played + 1, stop + 1), offset):
            arms = policy.select(t)
            if altered:
                arms = np.array([self._alter(t, int(arms[0]), table[:, column])])
            arm = self._arms[column] = arms[0]
            policy.update(t, arms, table[arm, column : column + 1])
            self.played = t

    def _alter(self, t: int, arm: int, offered: Floats) -> int:
        """Apply forced arms and rewards, scripts and the recording. It writes into `offered`."""
        arm = self._forced_arms.get(t, arm)
        recording = self._spec.recording
        recorded = recording is not None and t <= len(recording.arms)
        replayed = arm
        if recording is not None and recorded:
            arm = int(recording.arms[t - 1])
        if script := self._scripts.get(arm):
            offered[arm] = script.pop()
        offered[arm] = self._forced_rewards.get(t, offered[arm])
        if recording is not None and recorded:
            if (replayed, offered[arm]) != (arm, recording.rewards[t - 1]):
                self.disagreement = self.disagreement or t
            offered[arm] = recording.rewards[t - 1]
        return arm


def _running_sums(totals: Floats, rows: Floats) -> Floats:
    """Running sums from `totals` on, in an order that does not depend on where play paused."""
    return np.column_stack([totals, rows]).cumsum(axis=1)[:, 1:]
