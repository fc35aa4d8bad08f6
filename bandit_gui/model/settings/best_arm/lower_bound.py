"""The fewest pulls with which any policy can be right with probability 1 − δ."""

import math

import numpy as np

from bandit_gui.model.arrays import Floats
from bandit_gui.model.settings.arms import Bernoulli, Gaussian
from bandit_gui.model.settings.bounds import BoundContext, FewestPulls
from bandit_gui.model.settings.evidence import evidence_against
from bandit_gui.model.settings.ideal_shares import ideal_shares


def characteristic_time(means: Floats, sigma: float | None) -> float:
    """T*: the pulls that it takes, in the ideal shares, to gain one unit of evidence."""
    column = means[:, None]
    gain = float(evidence_against(ideal_shares(column, sigma), column, sigma).min())
    return 1 / gain if gain > 0 else math.inf


def fewest_pulls(context: BoundContext, delta: float, sigma: float | None) -> FewestPulls:
    environment = context.environment
    arms = environment.arms_at(1)
    coins = all(isinstance(arm, Bernoulli) for arm in arms)
    if context.not_fixed:
        return FewestPulls(None, context.not_fixed)
    if not (coins or all(isinstance(arm, Gaussian) and arm.sd == sigma for arm in arms)):
        return FewestPulls(None, "the arms are neither Bernoulli, nor Gaussian with sd σ")
    if np.count_nonzero(environment.gaps_at(1) == 0) > 1:
        return FewestPulls(None, "several arms tie for the best")
    if delta >= 0.5:
        return FewestPulls(None, "δ is not under ½")
    time = characteristic_time(environment.means_at(1), None if coins else sigma)
    return FewestPulls(time * (1 - 2 * delta) * math.log((1 - delta) / delta))
