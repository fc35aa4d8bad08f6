"""The Lai-Robbins constant: how fast regret must grow against ln n, in the limit."""

import numpy as np

from bandit_gui.model.settings.bounds import BoundContext, Slope


def lai_robbins(context: BoundContext) -> Slope:
    if context.not_fixed:
        return Slope(None, context.not_fixed)
    arms, best = context.environment.arms_at(1), float(context.environment.means_at(1).max())
    divergences = [arm.divergence(best) for arm in arms]
    if None in divergences or len({arm.divergence.__qualname__ for arm in arms}) > 1:
        return Slope(None, "the arms are neither all Bernoulli nor all Gaussian")
    if len({arm.sigma for arm in arms}) > 1:
        return Slope(None, "the Gaussian arms differ in σ")
    suboptimal = context.environment.gaps_at(1) > 0
    with np.errstate(divide="ignore"):  # a tiny gap squared is 0
        return Slope(float((context.gaps / np.array(divergences)[suboptimal]).sum()))
