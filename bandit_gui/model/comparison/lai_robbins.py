"""The Lai-Robbins constant: how fast regret must grow against ln n, in the limit."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from bandit_gui.model.arms import Bernoulli, Gaussian
from bandit_gui.model.arrays import Floats
from bandit_gui.model.bounds import Setting
from bandit_gui.model.experiment import Experiment


@dataclass(frozen=True)
class Slope:
    """A slope in the limit and not a floor: good policies lie under it at classroom horizons."""

    name: ClassVar[str] = "Lai-Robbins slope"
    source: ClassVar[str] = "Lai and Robbins 1985"
    conditions: ClassVar[str] = (
        "Bernoulli arms, or Gaussian arms of one σ; a policy that learns on every such bandit; "
        "a slope as n → ∞, not a floor"
    )

    constant: float | None  # the least regret per unit of ln n; None where it does not apply
    unmet: str | None = None

    def at(self, rounds: ArrayLike, through: tuple[float, float] = (1, 0)) -> Floats:
        """A line of this slope against ln t, through a (round, regret) such as a curve's end."""
        if self.constant is None:
            raise ValueError(f"{self.name} does not apply: {self.unmet}")
        line: Floats = through[1] + self.constant * (np.log(rounds) - np.log(through[0]))
        return line


def lai_robbins(experiment: Experiment) -> Slope:
    setting = Setting(experiment.environment, experiment.horizon, experiment.testbed is not None)
    if setting.not_fixed:
        return Slope(None, setting.not_fixed)
    era, gaps = experiment.environment.eras[0], setting.gaps
    if all(isinstance(arm, Bernoulli) for arm in era.arms):
        from scipy.special import rel_entr  # slow to import

        means, best = era.means[era.gaps > 0], era.means.max()
        divergences = rel_entr(means, best) + rel_entr(1 - means, 1 - best)
        # Pinsker's inequality, d ≥ 2Δ², guards against cancellation between close means.
        return Slope(float((gaps / np.maximum(divergences, 2 * gaps**2)).sum()))
    if not all(isinstance(arm, Gaussian) for arm in era.arms):
        return Slope(None, "the arms are neither all Bernoulli nor all Gaussian")
    if len({arm.spread for arm in era.arms}) > 1:
        return Slope(None, "the Gaussian arms differ in σ")
    return Slope(float((2 * era.arms[0].spread ** 2 / gaps).sum()))
