"""The yardstick of a classical trial or A/B test, which shares its rounds equally among arms."""

import numpy as np

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.environment import Environment


def even_split_regret(environment: Environment, rounds: Integers | Floats) -> Floats:
    """Its expected pseudo-regret after each of `rounds`. A round costs the mean of its gaps."""
    starts = np.array([era.start - 1 for era in environment.eras])
    slopes = np.array([era.gaps.mean() for era in environment.eras])
    at_starts = np.concatenate([[0], (np.diff(starts) * slopes[:-1]).cumsum()])
    era = starts.searchsorted(rounds, side="right") - 1
    regret: Floats = at_starts[era] + (rounds - starts[era]) * slopes[era]
    return regret
