"""Handing a policy what a round showed. Its `update` asks for `offered` by naming it."""

import inspect
from functools import lru_cache
from typing import Any

from bandit_gui.model.arrays import Floats, Integers

NEEDS_OFFERED = (
    "needs every arm's reward in each round, which it sees only against an adversary "
    "with full feedback"
)


@lru_cache(maxsize=256)
def _offered_parameter(kind: Any) -> inspect.Parameter | None:
    return inspect.signature(kind.update).parameters.get("offered")


def needs_offered(policy: object) -> bool:
    """Whether it cannot play without. A default, such as None, makes `offered` optional."""
    asked = _offered_parameter(type(policy))  # type: ignore[arg-type]
    return asked is not None and asked.default is asked.empty


def feed(policy: Any, t: int, arms: Integers, rewards: Floats, offered: Floats | None) -> None:
    """`offered` is every arm's reward, (arms, runs), or None under bandit feedback."""
    if offered is None or _offered_parameter(type(policy)) is None:  # type: ignore[arg-type]
        policy.update(t, arms, rewards)
    else:
        policy.update(t, arms, rewards, offered=offered)
