"""The loop of choose, reward and update, for one run or for many in lockstep."""

from collections.abc import Sequence

import numpy as np

from bandit_gui.model.arrays import Flags, Floats, Integers
from bandit_gui.model.policies import Policy
from bandit_gui.model.policies.feedback import feed
from bandit_gui.model.settings.reward_table import RewardTable, Scripts
from bandit_gui.model.settings.scorer import Played
from bandit_gui.model.settings.stopping import Verdict
from bandit_gui.model.simulation.experiment import Experiment


class Simulator:
    """One started policy in the runs of a table. `twin` is for an environment that watches one."""

    def __init__(
        self,
        experiment: Experiment,
        table: RewardTable,
        policy: Policy,
        twin: Policy | None = None,
        *,
        every_round: bool = False,
    ) -> None:
        self.policy, self.played, setting = policy, 0, experiment.setting
        self.scorer = setting.scorer(table, every_round=every_round)
        self._table, self._twin, self._full_feedback = table, twin, setting.full_feedback
        self._scripts = Scripts(table)
        self._columns = np.arange(len(table.runs))
        self._horizon = experiment.horizon
        self._stopping = setting.stopping_rule(table, experiment.horizon)
        self._live = np.ones(len(table.runs), dtype=bool)
        self._verdicts: dict[int, Verdict] = {}  # by column, of the runs that have just ended

    @property
    def finished(self) -> bool:
        return self.played == self._horizon or not self._live.any()

    def play_to(self, stop: int) -> None:
        """Play on, within one block, but pause after a round in which a run ends.

        If the policy raises, the rounds before are still scored.
        """
        policy, twin, start, n_runs = self.policy, self._twin, self.played, len(self._columns)
        table = self._table.rewards(start, stop)
        if alters := self._alters:
            table = table.astype(float)  # a copy, since other policies share the table
        flat, pulled = table.reshape(len(table), -1), np.empty((len(table), n_runs), np.intp)
        plain = twin is None and not self._full_feedback
        try:
            for row, t in enumerate(range(start + 1, stop + 1)):
                arms = policy.select(t)
                if alters:
                    arms = self._alter(t, arms, flat[row])
                if n_runs == 1:  # stepping spends its time on calls, and a slice needs the fewest
                    arm = pulled[row, 0] = arms.item()
                    rewards = flat[row, arm : arm + 1]
                else:
                    cells = np.add(arms * n_runs, self._columns, out=pulled[row])
                    rewards = flat[row].take(cells).astype(float, copy=False)
                if plain:
                    policy.update(t, arms, rewards)
                else:
                    seen = table[row].astype(float) if self._full_feedback else None
                    for each in filter(None, (policy, twin)):
                        feed(each, t, arms, rewards, seen)
                if self._stopping is not None:
                    self._verdicts = self._judge(t, arms, rewards)
                self.played = t
                if self._verdicts:
                    self._live[list(self._verdicts)] = False
                    break
        finally:
            if count := self.played - start:
                cells = pulled[:count]
                paid = flat.take(
                    cells + np.arange(0, count * flat.shape[1], flat.shape[1])[:, None]
                )
                self._score(Played(start, cells, paid, table[:count]))

    def _judge(self, t: int, arms: Integers, rewards: Floats) -> dict[int, Verdict]:
        assert self._stopping is not None
        return self._stopping.judge(t, arms, rewards, self.policy, self._live)

    def _drop_ended_runs(self) -> None:
        """Until this is called they are played on, and ignored."""
        assert self._stopping is not None and self._twin is None
        kept = np.flatnonzero(self._live)
        self._table = self._table.for_runs(kept)
        self.scorer.keep_runs(self._table, kept)
        self._scripts.keep_runs(len(self._live), kept)
        self._stopping.keep_runs(kept)
        self.policy.keep_runs(kept)
        self._live, self._columns = self._live[kept], np.arange(len(kept))

    def _score(self, played: Played) -> None:
        self.scorer.add(played)

    @property
    def _alters(self) -> bool:
        """Whether the next rounds' rewards can depend on the play."""
        return self._twin is not None or self._scripts.pending

    def _alter(self, t: int, arms: Integers, offered: Floats) -> Integers:
        """Settle a round's flattened rewards in place, and return the arms that are played."""
        if self._twin is not None:
            twin_arms = self._twin_arms(t, self._twin)
            self._table.environment.respond(offered.reshape(-1, len(arms)), twin_arms)
        if self._scripts.pending:
            self._scripts.pay(arms * len(arms) + self._columns, offered)
        return arms

    def _twin_arms(self, t: int, twin: Policy) -> Integers:
        return twin.select(t)


class Scripted(Policy):
    """Repeats the pulls, (rounds, runs), that were made elsewhere, and any verdicts."""

    lockstep = False

    def __init__(self, pulls: Integers, verdicts: Sequence[Verdict] = ()) -> None:
        self._pulls, self._round = pulls, 0
        stops = [0 if each.cause == "cap" else each.round for each in verdicts]
        self._stops = np.array(stops or [0] * pulls.shape[1])
        self._named = np.array([each.arm for each in verdicts]) if verdicts else None

    def select(self, t: int) -> Integers:
        self._round = t
        arms: Integers = self._pulls[t - 1].astype(np.intp)
        return arms

    def stop(self) -> Flags:
        return np.asarray(self._stops == self._round)

    def recommend(self) -> Integers | None:
        return self._named

    def update(self, t: int, arms: Integers, rewards: Floats) -> None:
        """There is nothing to learn."""
