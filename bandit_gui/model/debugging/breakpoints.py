"""Breakpoints and watch expressions, as an experiment stores them."""

from dataclasses import dataclass

from bandit_gui.model.records import Record, parameter


@dataclass(frozen=True)
class Breakpoint(Record):
    kind: str = parameter("Kind", "what it stops at", type="text")
    arm: int | None = parameter("Arm", "the arm to stop at", type="index", default=None)
    policy: int | None = parameter("Policy", "whose code it is in", type="index", default=None)


@dataclass(frozen=True)
class Watch(Record):
    expression: str = parameter("Expression", "what to show in each round", type="text")
