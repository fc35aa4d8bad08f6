"""The Lai-Robbins constant: how fast regret must grow against ln n, in the limit."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from bandit_gui.model.arrays import Floats
from bandit_gui.model.settings.stochastic.bounds import BoundContext


@dataclass(frozen=True)
class Slope:
    """A slope in the limit and not a floor: good policies lie under it at classroom horizons."""

    name: ClassVar[str] = "Lai-Robbins slope"
    source: ClassVar[str] = "Lai and Robbins 1985"
    conditions: ClassVar[str] = (
        "Bernoulli arms, or Gaussian arms of one σ; a policy that learns on every such bandit; "
        "a slope as n → ∞, not a bound at a fixed n"
    )

    constant: float | None  # the least regret per unit of ln n; None where it does not apply
    unmet: str | None = None

    def at(self, rounds: ArrayLike, through: tuple[float, float] = (1, 0)) -> Floats:
        """A line of this slope against ln t, through a (round, regret) such as a curve's end."""
        if self.constant is None:
            raise ValueError(f"{self.name} does not apply: {self.unmet}")
        line: Floats = through[1] + self.constant * (np.log(rounds) - np.log(through[0]))
        return line


def lai_robbins(context: BoundContext) -> Slope:
    if context.not_fixed:
        return Slope(None, context.not_fixed)
    segment = context.environment.segments[0]
    divergences = [arm.divergence(float(segment.means.max())) for arm in segment.arms]
    if None in divergences or len({arm.divergence.__qualname__ for arm in segment.arms}) > 1:
        return Slope(None, "the arms are neither all Bernoulli nor all Gaussian")
    if len({arm.sigma for arm in segment.arms}) > 1:
        return Slope(None, "the Gaussian arms differ in σ")
    with np.errstate(divide="ignore"):  # a tiny gap squared is 0
        return Slope(float((context.gaps / np.array(divergences)[segment.gaps > 0]).sum()))
