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
                self.played = t
        finally:
            if count := self.played - start:
                cells = pulled[:count]
                paid = flat.take(
                    cells + np.arange(0, count * flat.shape[1], flat.shape[1])[:, None]
                )
                self._score(Played(start, cells, paid, table[:count]))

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
