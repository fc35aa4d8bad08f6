"""One parameter varied over a comparison."""

from dataclasses import dataclass

from bandit_gui.model.records import Record, parameter


@dataclass(frozen=True)
class Sweep(Record):
    """A parameter of `policy` or of `arm`, or with neither the horizon, and its values."""

    values: tuple[float, ...] = parameter("Values", "the values to try", type="numbers")
    policy: int | None = parameter("Policy", "the policy to vary", type="index", default=None)
    arm: int | None = parameter("Arm", "the arm to vary", type="index", default=None)
    parameter: str = parameter("Parameter", "what to vary", type="text", default="horizon")
