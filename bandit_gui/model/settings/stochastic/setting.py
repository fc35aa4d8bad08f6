"""The stochastic setting."""

from dataclasses import dataclass

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.settings import metrics
from bandit_gui.model.settings.arms_environment import ArmsEnvironment
from bandit_gui.model.settings.base import Setting
from bandit_gui.model.settings.bounds import BoundContext, Slope
from bandit_gui.model.settings.environment import Environment
from bandit_gui.model.settings.pseudo_regret import pseudo_regret_scorer
from bandit_gui.model.settings.reward_table import RewardTable
from bandit_gui.model.settings.scorer import Scorer
from bandit_gui.model.settings.stochastic.even_split import even_split_regret
from bandit_gui.model.settings.stochastic.lai_robbins import lai_robbins


@dataclass(frozen=True)
class Stochastic(Setting):
    kind = "stochastic"
    title = "Stochastic"
    idea = "Each arm pays at random from a distribution of its own."
    place = 1
    outcomes = (metrics.PSEUDO_REGRET, metrics.REALISED_REGRET)
    rates = (metrics.AVERAGE_REWARD, metrics.BEST_ARM_SHARE)

    def scorer(self, table: RewardTable, *, every_round: bool) -> Scorer:
        return pseudo_regret_scorer(table, every_round=every_round)

    def even_split(self, environment: Environment, rounds: Integers | Floats) -> Floats | None:
        assert isinstance(environment, ArmsEnvironment)
        return even_split_regret(environment, rounds) if environment.drift is None else None

    def slope(self, context: BoundContext) -> Slope:
        return lai_robbins(context)
