"""The arms of one run over time, and the rewards that they offer."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from bandit_gui.model.arrays import Floats
from bandit_gui.model.errors import InputError, quote, unknown, within
from bandit_gui.model.records import Record, fold_keys, parameter
from bandit_gui.model.rng import BLOCK, Noise, Streams
from bandit_gui.model.settings.stochastic.arms import Arm


@dataclass(frozen=True)
class Change(Record):
    """From `round` on, `arm` has the parameters in `values`."""

    round: int = parameter("Round", "the first round with the new values", type="integer", low=1)
    arm: int = parameter("Arm", "the arm that changes", type="index")
    values: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.values, Mapping):
            raise InputError(f'values must be like {{"p": 0.1}}, not {quote(self.values)}')
        object.__setattr__(self, "values", {k: _plain(v) for k, v in self.values.items()})

    def applied_to(self, arm: Arm) -> Arm:
        if not self.values:
            raise InputError(f"give a new value for {' or '.join(arm.parameters())}")
        for key in self.values:
            if key not in arm.parameters():
                raise unknown("key", key, arm.parameters())
        return arm.but(**self.values)

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> Self:
        values = fold_keys(table)
        own = {key: values.pop(key) for key in cls.parameters() if key in values}
        return cls(**cls.arguments(own), values=values)

    def to_table(self) -> dict[str, Any]:
        return super().to_table() | dict(self.values)


def _plain(value: object) -> object:
    """As a file would give it, so that it can be compared and saved."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return tuple(map(_plain, value)) if isinstance(value, list | tuple | range) else value


@dataclass(frozen=True)
class Segment:
    """A stretch of rounds, from `start` on, in which no arm changes."""

    start: int
    arms: tuple[Arm, ...]

    @cached_property
    def means(self) -> Floats:
        return np.array([arm.mean for arm in self.arms])

    @cached_property
    def gaps(self) -> Floats:
        gaps: Floats = self.means.max() - self.means
        # Equal means reached by different arithmetic (0.15 and (0.1 + 0.2)/2) are both optimal.
        gaps[gaps <= 4 * np.spacing(np.abs(self.means))] = 0
        return gaps


class Environment:
    """Arms and their changes. Policies never see it.

    If a testbed drew the arms' means, `undrawn` is the environment as written.
    """

    def __init__(
        self,
        arms: Sequence[Arm],
        changes: Sequence[Change] = (),
        *,
        undrawn: "Environment | None" = None,
    ) -> None:
        self.arms = tuple(arms)
        self.names = [arm.name or f"Arm {number}" for number, arm in enumerate(arms, 1)]
        self.segments = [Segment(1, self.arms)]
        self.versions = list(enumerate(arms))  # every (index, arm) that is ever in force
        for number, change in sorted(enumerate(changes, 1), key=lambda pair: pair[1].round):
            with within(f"change {number}"):
                self._apply(change, undrawn)
        self._starts = [segment.start for segment in self.segments]

    def _apply(self, change: Change, undrawn: "Environment | None") -> None:
        arms = list(self.segments[-1].arms)
        if change.arm >= len(arms):
            raise InputError(f"there is no arm {change.arm + 1}, only {len(arms)} arms")
        if undrawn is None:
            arms[change.arm] = change.applied_to(arms[change.arm])
        else:
            _, written = undrawn.versions[len(self.versions)]
            arms[change.arm] = arms[change.arm].changed_after_draw(change.values, written)
        self.versions.append((change.arm, arms[change.arm]))
        if self.segments[-1].start == change.round:
            self.segments.pop()
        self.segments.append(Segment(change.round, tuple(arms)))

    def segment(self, t: int) -> Segment:
        return self.segments[bisect_right(self._starts, max(t, 1)) - 1]

    def stretches(self, start: int, stop: int) -> list[tuple[Segment, int, int]]:
        """Cut the rounds after `start` up to `stop` into (segment, start, stop) pieces."""
        inner = self._starts[
            bisect_right(self._starts, start + 1) : bisect_right(self._starts, stop)
        ]
        edges = [start, *(first - 1 for first in inner), stop]
        return [(self.segment(a + 1), a, b) for a, b in pairwise(edges)]

    @cached_property
    def sigma(self) -> float | None:
        """The largest σ of any arm, or None if one is not sub-Gaussian."""
        sigmas = [arm.sigma for _, arm in self.versions]
        return None if None in sigmas else max(sigma or 0.0 for sigma in sigmas)

    def noisier_than(self, sigma: float) -> bool:
        """Whether it has a σ, and that is above `sigma` by more than rounding."""
        return self.sigma is not None and sigma < self.sigma * (1 - 1e-12)

    @cached_property
    def arm_outside_unit_range(self) -> int | None:
        """The first arm that can pay outside [0, 1], scripts included."""
        for index, arm in self.versions:
            if not all(0 <= reward <= 1 for reward in (*arm.range, *arm.script)):
                return index
        return None

    def rewards(self, streams: Streams, runs: Sequence[int], block: int, out: Floats) -> None:
        """Fill `out`, (runs, arms, BLOCK), with every arm's reward in one block of rounds."""
        noise = Noise(streams, runs, len(self.arms), block)
        first = block * BLOCK
        in_force: Sequence[Arm | None] = [None] * len(self.arms)
        for segment, start, _ in self.stretches(first, first + BLOCK):
            for index, arm in enumerate(segment.arms):
                if arm is not in_force[index]:
                    out[:, index, start - first :] = arm.rewards(noise, index)[:, start - first :]
            in_force = segment.arms
