"""The best-arm setting."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from bandit_gui.model.choice import Choice
from bandit_gui.model.display.scales import round_up
from bandit_gui.model.errors import InputError
from bandit_gui.model.records import Parameter, parameter
from bandit_gui.model.settings import metrics
from bandit_gui.model.settings.arms import Bernoulli
from bandit_gui.model.settings.base import Setting
from bandit_gui.model.settings.best_arm import explanation, lower_bound
from bandit_gui.model.settings.best_arm.race import Race
from bandit_gui.model.settings.bounds import BoundContext, FewestPulls
from bandit_gui.model.settings.environment import Environment
from bandit_gui.model.settings.problem import Problem
from bandit_gui.model.settings.pseudo_regret import pseudo_regret_scorer
from bandit_gui.model.settings.reward_table import RewardTable
from bandit_gui.model.settings.scorer import Scorer
from bandit_gui.model.settings.stopping import Verdict

USUAL_DELTA = 0.05
_CAPS = (10_000, 1_000_000)


@dataclass(frozen=True)
class BestArm(Setting):
    kind = "best-arm"
    title = "Best arm"
    idea = "Name the best arm, within a budget or as soon as that is safe. Rewards do not count."
    place = 3
    outcomes = (metrics.PSEUDO_REGRET, metrics.REALISED_REGRET)
    rates = ()
    verdict_metrics = (
        metrics.ERROR_RATE,
        metrics.SIMPLE_REGRET,
        metrics.STOPPING_TIME,
        metrics.UNFINISHED,
    )
    imports_as = "best-arm"
    swept_keys = ("delta",)
    fixed_means = True
    for_any_rewards = "give it a sigma, the rewards' standard deviation (in the panel's menu)"

    delta: float | None = parameter(
        "δ", "the chance of a wrong answer that is allowed", above=0, default=None
    )
    sigma: float | None = parameter(
        "σ",
        "the rewards' standard deviation, for Gaussian evidence",
        low=1e-15,
        default=None,
        automatic="0/1 rewards",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.delta is not None and self.delta >= 1:
            raise InputError(f"delta must be under 1, like 0.05 for 5%, not {self.delta:g}")

    @classmethod
    def fitted_to(cls, environment: Environment, unit_rewards: bool) -> Self:
        """Bernoulli evidence holds for rewards in [0, 1], but is slow unless they are 0 or 1."""
        arms = environment.arms_at(1)
        coins = all(isinstance(arm, Bernoulli) for arm in arms)
        spread = float(f"{max((arm.deviation for arm in arms), default=0):.3g}")
        return cls(USUAL_DELTA, None if unit_rewards and (coins or not spread) else spread or 1.0)

    @cached_property
    def problem(self) -> Problem:
        return Problem("budget" if self.delta is None else "confidence", self.delta, self.sigma)

    @property
    def unit_rewards(self) -> bool:
        return self.sigma is None

    @property
    def why_no_bounds(self) -> str | None:
        return None if self.delta is None else "runs can stop before the horizon"

    @property
    def swept_metric(self) -> metrics.Metric:
        return metrics.ERROR_RATE if self.delta is None else metrics.STOPPING_TIME

    @property
    def policy_groups(self) -> tuple[str, ...]:
        return ("Fixed budget",) if self.delta is None else ("Fixed confidence", "Elimination")

    @property
    def starting_policies(self) -> tuple[str, ...]:
        return ("successive-rejects" if self.delta is None else "track-and-stop", "round-robin")

    def starting_horizon(self, environment: Environment) -> int | None:
        """A budget that is often enough, or a cap that few runs of an even split will meet."""
        time = lower_bound.characteristic_time(environment.means_at(1), self.sigma)
        n_arms = len(environment.names)
        if self.delta is None:
            return int(round_up(max(min(2 * time, 20_000), 20 * n_arms)))
        tied = math.isinf(time)  # then no cap is enough, and a long one only wastes time
        pulls = 0 if tied else 2 * n_arms * time * (3 - math.log(self.delta))
        return int(round_up(min(max(pulls, _CAPS[0]), _CAPS[1])))

    def sweepable(self) -> dict[str, Parameter]:
        about = Parameter("δ", self.parameters()["delta"].meaning, above=0, slider=(0.01, 0.2))
        return {} if self.delta is None else {"delta": about}

    def scorer(self, table: RewardTable, *, every_round: bool) -> Scorer:
        return pseudo_regret_scorer(table, every_round=every_round)

    def stopping_rule(self, table: RewardTable, horizon: int) -> Race:
        return Race(self.problem, table, horizon)

    def score(self, verdict: Verdict, environment: Environment) -> tuple[float, ...]:
        gap = float(environment.gaps_at(1)[verdict.arm])
        return gap > 0, gap, verdict.round, verdict.cause == "cap"

    def mark(self, choice: Choice) -> None:
        explanation.mark_leaders(choice, self.problem)

    def explain(self, choice: Choice, verdict: Verdict) -> tuple[str, str]:
        return explanation.explain_verdict(choice, verdict, self.problem)

    def fewest_pulls(self, context: BoundContext) -> FewestPulls | None:
        if self.delta is None:
            return None
        return lower_bound.fewest_pulls(context, self.delta, self.sigma)
