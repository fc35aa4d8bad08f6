"""The loop of choose, reward and update, for one run or for many in lockstep."""

import numpy as np

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.policies import Policy
from bandit_gui.model.policies.feedback import feed
from bandit_gui.model.settings import Setting
from bandit_gui.model.settings.reward_table import RewardTable, Scripts
from bandit_gui.model.settings.scorer import Played


class Simulator:
    """One started policy in the runs of a table. `twin` is for an environment that watches one."""

    def __init__(
        self,
        setting: Setting,
        table: RewardTable,
        policy: Policy,
        twin: Policy | None = None,
        *,
        every_round: bool = False,
    ) -> None:
        self.policy, self.played = policy, 0
        self.scorer = setting.scorer(table, every_round=every_round)
        self._table, self._twin, self._full_feedback = table, twin, setting.full_feedback
        self._scripts = Scripts(table)
        self._columns = np.arange(len(table.runs))

    def play_to(self, stop: int) -> None:
        """Play on, within one block. If the policy raises, the rounds before are still scored."""
        policy, twin, start, n_runs = self.policy, self._twin, self.played, len(self._columns)
        table = self._table.rewards(start, stop)
        if alters := self._alters:
            table = table.astype(float)  # a copy, since other policies share the table
        pulled, rewards = np.empty((len(table), n_runs), np.intp), np.empty((len(table), n_runs))
        rows = zip(table.reshape(len(table), -1), pulled, rewards, strict=True)
        plain = twin is None and not self._full_feedback
        try:
            for t, (offered, cells, paid) in enumerate(rows, start + 1):
                arms = policy.select(t)
                if alters:
                    arms = self._alter(t, arms, offered)
                cells[...] = arms if n_runs == 1 else arms * n_runs + self._columns
                paid[...] = offered.take(cells)
                if plain:
                    policy.update(t, arms, paid)
                else:
                    seen = table[t - start - 1].astype(float) if self._full_feedback else None
                    for each in filter(None, (policy, twin)):
                        feed(each, t, arms, paid, seen)
                self.played = t
        finally:
            if count := self.played - start:
                self._score(Played(start, pulled[:count], rewards[:count], table[:count]))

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
    """Repeats the pulls, (rounds, runs), that were made elsewhere."""

    lockstep = False

    def __init__(self, pulls: Integers) -> None:
        self._pulls = pulls

    def select(self, t: int) -> Integers:
        arms: Integers = self._pulls[t - 1].astype(np.intp)
        return arms

    def update(self, t: int, arms: Integers, rewards: Floats) -> None:
        """There is nothing to learn."""
