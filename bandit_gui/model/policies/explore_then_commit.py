"""Explore-then-commit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.choice import Choice, Motive, listed
from bandit_gui.model.policies.base import Policy
from bandit_gui.model.records import parameter
from bandit_gui.model.settings.stochastic.bounds import LATTIMORE, Bound, BoundContext


@dataclass
class ExploreThenCommit(Policy):
    kind = "etc"
    title = "Explore-then-commit"
    idea = "Try every arm m times, then stay with the one that looked best."
    formula = r"\arg\max_i \; \hat\mu_i \text{ after } mK \text{ rounds}"

    m: int = parameter(
        "m",
        "pulls of each arm before committing",
        default=20,
        type="integer",
        low=1,
        slider=(1, 200),
    )

    def reset(self) -> None:
        self.exploring_rounds = self.m * self.n_arms
        self.verdict = np.zeros_like(self.means)  # the estimates when it commits
        self.committed: Integers = np.zeros(self.n_runs, dtype=np.intp)

    def choose(self, t: int) -> Integers:
        if t <= self.exploring_rounds:
            return np.full(self.n_runs, (t - 1) % self.n_arms)
        return self.committed

    def update(self, t: int, arms: Integers, rewards: Floats) -> None:
        super().update(t, arms, rewards)
        if t == self.exploring_rounds:
            self.verdict = np.where(self.counts > 0, self.means, -np.inf)
            self.committed = self.best(self.verdict, t + 1)

    def measure(self, t: int, choice: Choice) -> None:
        if t > self.exploring_rounds:
            choice.terms["at commit"] = self.per_arm(self.verdict)

    def justify(self, choice: Choice, arm: int, names: Sequence[str]) -> None:
        t, end = choice.round, self.exploring_rounds
        relation = r"\le" if t <= end else ">"
        choice.working = rf"mK = {self.m} \cdot {self.n_arms} = {end}" f"\nt = {t} {relation} mK"
        if t <= end:
            choice.motive = Motive.EXPLORING
            choice.reason = (
                f"The arms take turns until round {end:,}, and it is {names[arm]}'s turn."
            )
            return
        verdict = self.verdict[:, 0]
        tied = tuple(np.flatnonzero(verdict == verdict[arm]).tolist())
        best = f"the best estimate ({choice.show(verdict[arm])}) after round {end:,}"
        choice.motive = Motive.TIE if len(tied) > 1 and t == end + 1 else Motive.EXPLOITING
        if len(tied) > 1:
            choice.tied = tied
            choice.reason = (
                f"{listed(tied, names)} shared {best}; a random draw committed it to {names[arm]}."
            )
        else:
            choice.reason = f"{names[arm]} had {best}, so the policy is committed to it."

    def bounds(self, context: BoundContext) -> list[Bound]:
        gaps, end = context.gaps, self.m * context.n_arms
        sigma = context.environment.sigma
        # With σ = 0 the first pulls tell the truth, so it never commits wrongly.
        with np.errstate(divide="ignore", over="ignore"):
            mistakes = (gaps * np.exp(-self.m * (gaps / (2 * (sigma or 0.0))) ** 2)).sum()
        too_short = f"the horizon is under mK = {end:,}" if context.horizon < end else None
        return [
            context.bound(
                "Explore-then-commit upper bound",
                lambda n: self.m * gaps.sum() + (n - end) * mistakes,
                source=f"{LATTIMORE}, Theorem 6.1",
                conditions="sub-Gaussian rewards, n ≥ mK",
                unmet=context.needs_sigma() or too_short,
                first_round=end,
            )
        ]
