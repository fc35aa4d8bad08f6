"""Regret bounds and their conditions. The formulas stand beside their policies."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from bandit_gui.model.arrays import Floats
from bandit_gui.model.choice import brief
from bandit_gui.model.settings.stochastic.environment import Environment

LATTIMORE = "Lattimore and Szepesvári, Bandit Algorithms"


@dataclass(frozen=True)
class Bound:
    """A bound on the mean pseudo-regret over runs. One run beyond it is no fault."""

    name: str
    side: Literal["upper", "lower"]
    source: str
    conditions: str
    unmet: str | None  # the condition that fails here, if any
    at_horizon: bool  # for a policy tuned to its horizon: an end marker, not a curve
    formula: Callable[[Floats], ArrayLike]
    largest_gap: float
    first_round: int = 1

    def at(self, rounds: ArrayLike) -> Floats:
        """Its values, capped at t·max Δ, which is also all that holds before `first_round`."""
        if self.unmet:
            raise ValueError(f"{self.name} does not apply: {self.unmet}")
        t = np.asarray(rounds, dtype=float)
        cap = t * self.largest_gap
        with np.errstate(over="ignore"):  # σ²/Δ can pass the largest float; the cap then holds
            value = np.minimum(self.formula(np.maximum(t, self.first_round)), cap)
        return np.where(t >= self.first_round, value, cap if self.side == "upper" else 0.0)


@dataclass(frozen=True)
class BoundContext:
    """What a bound may depend on."""

    environment: Environment
    horizon: int
    testbed: bool = False
    intervened: bool = False

    @property
    def n_arms(self) -> int:
        return len(self.environment.arms)

    @property
    def gaps(self) -> Floats:
        """The gaps of the suboptimal arms."""
        gaps = self.environment.segments[0].gaps
        return gaps[gaps > 0]

    @property
    def not_fixed(self) -> str | None:
        """Why this is not the fixed stochastic bandit that every bound assumes."""
        if self.testbed:
            return "the means are drawn anew for each run"
        if any(1 < segment.start <= self.horizon for segment in self.environment.segments):
            return "the means change"
        if any(arm.script for arm in self.environment.arms):
            return "some rewards are scripted"
        return "the run has interventions" if self.intervened else None

    def needs_sigma(self, sigma: float | None = None) -> str | None:
        """Unmet unless rewards are sub-Gaussian, and within a policy's `sigma` if given."""
        own = self.environment.sigma
        if own is None:
            return "the rewards are not sub-Gaussian"
        if sigma is not None and self.environment.noisier_than(sigma):
            return f"the policy's σ = {brief(sigma)} is under the environment's {brief(own)}"
        return None

    def needs_unit_rewards(self) -> str | None:
        arm = self.environment.arm_outside_unit_range
        return None if arm is None else f"{self.environment.names[arm]} can pay outside [0, 1]"

    def bound(
        self,
        name: str,
        formula: Callable[[Floats], ArrayLike],
        *,
        source: str,
        conditions: str,
        unmet: str | None = None,
        side: Literal["upper", "lower"] = "upper",
        at_horizon: bool = False,
        first_round: int = 1,
    ) -> Bound:
        largest_gap = float(self.gaps.max(initial=0))
        unmet = self.not_fixed or unmet
        return Bound(
            name, side, source, conditions, unmet, at_horizon, formula, largest_gap, first_round
        )


def split_gap_bound(gaps: Floats, a: ArrayLike, b: ArrayLike) -> Floats:
    """Σ_i min over 0 < ε < Δ_i of Δ_i [1 + a/ε² + b/(Δ_i − ε)²].

    The derivative vanishes at ε/(Δ − ε) = (a/b)^⅓, where the last two terms make (a^⅓ + b^⅓)³/Δ².
    """
    value: Floats = gaps.sum() + (np.cbrt(a) + np.cbrt(b)) ** 3 * (1 / gaps).sum()
    return value
