"""The stochastic setting."""

from dataclasses import dataclass

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.settings import metrics
from bandit_gui.model.settings.arms_environment import ArmsEnvironment
from bandit_gui.model.settings.base import Setting
from bandit_gui.model.settings.bounds import BoundContext, Slope
from bandit_gui.model.settings.environment import Environment
from bandit_gui.model.settings.reward_table import RewardTable
from bandit_gui.model.settings.scorer import Scorer
from bandit_gui.model.settings.stochastic.even_split import even_split_regret
from bandit_gui.model.settings.stochastic.lai_robbins import lai_robbins
from bandit_gui.model.settings.stochastic.scorers import DriftScorer, SegmentScorer


@dataclass(frozen=True)
class Stochastic(Setting):
    kind = "stochastic"
    title = "Stochastic"
    idea = "Each arm pays at random from a distribution of its own."
    place = 1
    outcomes = (metrics.PSEUDO_REGRET, metrics.REALISED_REGRET)
    rates = (metrics.AVERAGE_REWARD, metrics.BEST_ARM_SHARE)

    def scorer(self, table: RewardTable, *, every_round: bool) -> Scorer:
        if (arms := _without_drift(table.environment)) is None:
            return DriftScorer(table, every_round=every_round)
        return SegmentScorer(table, arms, every_round=every_round)

    def even_split(self, environment: Environment, rounds: Integers | Floats) -> Floats | None:
        arms = _without_drift(environment)
        return None if arms is None else even_split_regret(arms, rounds)

    def slope(self, context: BoundContext) -> Slope:
        return lai_robbins(context)


def _without_drift(environment: Environment) -> ArmsEnvironment | None:
    assert isinstance(environment, ArmsEnvironment)
    return environment if environment.drift is None else None
