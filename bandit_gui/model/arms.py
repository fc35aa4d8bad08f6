"""Reward distributions."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from bandit_gui.model.arrays import Floats
from bandit_gui.model.errors import InputError
from bandit_gui.model.luck import Noise
from bandit_gui.model.records import Record, parameter

ARM_KINDS: dict[str, type["Arm"]] = {}


@dataclass(frozen=True)
class Arm(Record):
    """A reward distribution. `script` lists what its first pulls pay instead."""

    kind: ClassVar[str]
    title: ClassVar[str]
    example: ClassVar[dict[str, Any]]  # where a form starts
    mean_limits: ClassVar[tuple[float, float]] = (-math.inf, math.inf)

    name: str = parameter("Name", "what charts call it", type="text", default="", kw_only=True)
    script: tuple[float, ...] = parameter(
        "First rewards", "what its first pulls pay", type="numbers", default=(), kw_only=True
    )

    def __init_subclass__(cls) -> None:
        ARM_KINDS[cls.kind] = cls

    if TYPE_CHECKING:  # a field in some kinds and a property in others

        @property
        def mean(self) -> float: ...

    @property
    def range(self) -> tuple[float, float]:
        """The least and the most that it can pay."""
        return (-math.inf, math.inf)

    @property
    def spread(self) -> float:
        """How far rewards typically fall from the mean; it sets the scale of charts."""
        low, high = self.range
        return (high - low) / 2

    @property
    def sigma(self) -> float | None:
        """Its sub-Gaussian σ, or None if its tails are too heavy to have one."""
        low, high = self.range
        return (high - low) / 2 if math.isfinite(high - low) else None

    def with_mean(self, mean: float) -> Self:
        return self.but(mean=mean)

    def rewards(self, noise: Noise, arm: int) -> Floats:
        """One block of rewards, (runs, rounds), when it is arm number `arm`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Bernoulli(Arm):
    kind = "bernoulli"
    title = "Bernoulli"
    example: ClassVar = {"p": 0.5}
    mean_limits = (0.0, 1.0)

    p: float = parameter("p", "the chance of paying 1", low=0, high=1)

    @property
    def mean(self) -> float:
        return self.p

    @property
    def range(self) -> tuple[float, float]:
        return (0.0, 1.0)

    def with_mean(self, mean: float) -> Self:
        return self.but(p=mean)

    def rewards(self, noise: Noise, arm: int) -> Floats:
        wins: Any = noise.below(arm, self.p)
        return wins  # type: ignore[no-any-return]  # the reward table stores them as numbers


@dataclass(frozen=True)
class Gaussian(Arm):
    kind = "gaussian"
    title = "Gaussian"
    example: ClassVar = {"mean": 0.0, "sd": 1.0}

    mean: float = parameter("mean", "the mean reward")
    sd: float = parameter("sd", "the standard deviation", low=0)

    @property
    def spread(self) -> float:
        return self.sd

    @property
    def sigma(self) -> float:
        return self.sd

    def rewards(self, noise: Noise, arm: int) -> Floats:
        return self.mean + self.sd * noise.normal[:, arm]


@dataclass(frozen=True)
class Uniform(Arm):
    kind = "uniform"
    title = "Uniform"
    example: ClassVar = {"low": 0.0, "high": 1.0}

    low: float = parameter("low", "the least reward")
    high: float = parameter("high", "the greatest reward")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.high < self.low:
            raise InputError(f"high ({self.high}) must not be under low ({self.low})")

    @property
    def mean(self) -> float:
        return (self.low + self.high) / 2

    @property
    def range(self) -> tuple[float, float]:
        return (self.low, self.high)

    def with_mean(self, mean: float) -> Self:
        shift = mean - self.mean
        return self.but(low=_tidy(self.low + shift), high=_tidy(self.high + shift))

    def rewards(self, noise: Noise, arm: int) -> Floats:
        return self.low + (self.high - self.low) * noise.uniform[:, arm]


@dataclass(frozen=True)
class Beta(Arm):
    kind = "beta"
    title = "Beta"
    example: ClassVar = {"a": 2.0, "b": 2.0}
    mean_limits = (0.01, 0.99)

    a: float = parameter("a", "the shape that pulls towards 1", above=0)
    b: float = parameter("b", "the shape that pulls towards 0", above=0)

    @property
    def mean(self) -> float:
        return self.a / (self.a + self.b)

    @property
    def range(self) -> tuple[float, float]:
        return (0.0, 1.0)

    def with_mean(self, mean: float) -> Self:
        size = self.a + self.b
        return self.but(a=_tidy(mean * size), b=_tidy((1 - mean) * size))

    def rewards(self, noise: Noise, arm: int) -> Floats:
        return noise.sampled(arm, "beta", self.a, self.b)


@dataclass(frozen=True)
class Discrete(Arm):
    kind = "discrete"
    title = "Discrete"
    example: ClassVar = {"values": (0.0, 0.5, 1.0)}

    values: tuple[float, ...] = parameter("values", "the possible rewards", type="numbers")
    weights: tuple[float, ...] = parameter(
        "weights", "how likely each value is", type="numbers", low=0, default=(), automatic="equal"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.values:
            raise InputError("values must hold at least one number")
        if self.weights and len(self.weights) != len(self.values):
            raise InputError(f"there are {len(self.values)} values but {len(self.weights)} weights")
        if self.weights and not any(self.weights):
            raise InputError("weights must not all be 0")

    @cached_property
    def _support(self) -> tuple[Floats, Floats]:
        """The values that can occur, and their weights."""
        weights = np.array(self.weights) if self.weights else np.ones(len(self.values))
        return np.array(self.values)[weights > 0], weights[weights > 0]

    @cached_property
    def _thresholds(self) -> Floats:
        cumulative = self._support[1].cumsum()
        thresholds: Floats = cumulative[:-1] / cumulative[-1]
        return thresholds

    @cached_property
    def mean(self) -> float:
        values, weights = self._support
        return float(np.clip(np.average(values, weights=weights), *self.range))

    @cached_property
    def range(self) -> tuple[float, float]:
        return (float(self._support[0].min()), float(self._support[0].max()))

    def with_mean(self, mean: float) -> Self:
        return self.but(values=np.round(np.array(self.values) + (mean - self.mean), 12))

    def rewards(self, noise: Noise, arm: int) -> Floats:
        return self._support[0][self._thresholds.searchsorted(noise.uniform[:, arm], side="right")]


@dataclass(frozen=True)
class Exponential(Arm):
    kind = "exponential"
    title = "Exponential"
    example: ClassVar = {"mean": 1.0}
    mean_limits = (0.01, math.inf)

    mean: float = parameter("mean", "the mean reward", above=0)

    @property
    def range(self) -> tuple[float, float]:
        return (0.0, math.inf)

    @property
    def spread(self) -> float:
        return self.mean

    def rewards(self, noise: Noise, arm: int) -> Floats:
        return -self.mean * np.log1p(-noise.uniform[:, arm])


@dataclass(frozen=True)
class StudentT(Arm):
    kind = "student-t"
    title = "Student t"
    example: ClassVar = {"mean": 0.0, "df": 3.0, "scale": 1.0}

    mean: float = parameter("mean", "the mean reward")
    df: float = parameter("df", "the degrees of freedom; fewer make heavier tails", above=1)
    scale: float = parameter("scale", "the width of the distribution", above=0)

    @property
    def spread(self) -> float:
        return self.scale

    def rewards(self, noise: Noise, arm: int) -> Floats:
        return self.mean + self.scale * noise.sampled(arm, "standard_t", self.df)


def _tidy(value: float) -> float:
    """Without the float dust that would show in a form."""
    return float(f"{value:.12g}")
