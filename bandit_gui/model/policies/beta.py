"""The Beta distribution for many arms and runs: draws from a policy's dice, and its curve."""

import numpy as np

from bandit_gui.model.arrays import Floats
from bandit_gui.model.luck import Dice

CURVE_POINTS = 61


def beta_draws(a: Floats, b: Floats, dice: Dice, t: int) -> Floats:
    """Round t's draws from Beta(a, b), for a, b ≥ 1 of shape (arms, runs). Uses dice 2 and 3.

    NumPy's own sampler takes a varying amount of randomness, so a run's draws would depend on the
    runs beside it. This one takes the same amount every time.
    """
    rows = len(a)
    x = gamma_draws(a, dice.normals(t, rows, die=2), dice.uniforms(t, rows, die=2))
    y = gamma_draws(b, dice.normals(t, rows, die=3), dice.uniforms(t, rows, die=3))
    return x / (x + y)


def gamma_draws(shape: Floats, normals: Floats, rolls: Floats) -> Floats:
    """Exact draws from Gamma(shape ≥ 1), each from one normal and one uniform number.

    Marsaglia and Tsang's proposal is accepted at least 95% of the time. Where it is not, the roll
    is still uniform over the rejecting range, and goes through the slow inverse of the CDF.
    """
    d = shape - 1 / 3
    root = np.maximum(1 + normals / np.sqrt(9 * d), 1e-30)  # at or under 0 it is always rejected
    v = root * root * root
    acceptance = np.exp(0.5 * normals * normals + d * (1 - v + np.log(v)))
    draws: Floats = d * v
    rejected = np.flatnonzero(rolls >= acceptance)
    if len(rejected):
        from scipy.special import gammaincinv  # slow to import, so not at start-up

        edge = acceptance.take(rejected)
        fresh = (rolls.take(rejected) - edge) / (1 - edge)
        draws.put(rejected, gammaincinv(shape.take(rejected), fresh))
    return draws


def beta_curves(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Values and densities, (arms, points), over the stretch that holds each arm's mass."""
    from scipy.special import betaln, xlog1py, xlogy

    mean = a / (a + b)
    reach = 5 * np.sqrt(mean * (1 - mean) / (a + b + 1))
    low, high = np.maximum(mean - reach, 0), np.minimum(mean + reach, 1)
    values = np.linspace(low, high, CURVE_POINTS, axis=1)
    a, b = a[:, None], b[:, None]
    return values, np.exp(xlogy(a - 1, values) + xlog1py(b - 1, -values) - betaln(a, b))
