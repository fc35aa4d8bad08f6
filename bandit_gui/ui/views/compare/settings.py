"""What the Compare view shows. It imports no widgets, so a lesson's file is cheap to check."""

from dataclasses import dataclass

from bandit_gui.model.errors import unknown
from bandit_gui.model.records import Record, parameter

CHARTS = ("regret", "per-round", "reward", "best-arm", "decomposition", "distribution", "sweep")
AXES = ("linear", "log", "log-log")
BANDS = ("stderr", "quantiles", "none")


@dataclass(frozen=True)
class CompareSettings(Record):
    chart: str = parameter("Chart", "what the chart shows", type="text", default="regret")
    axes: str = parameter("Axes", "which axes are logarithmic", type="text", default="linear")
    band: str = parameter("Band", "the spread around each mean", type="text", default="stderr")
    theory: bool = parameter("Theory", "whether to draw the bounds", type="flag", default=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        for key, choices in (("chart", CHARTS), ("axes", AXES), ("band", BANDS)):
            choice = getattr(self, key).strip().lower()
            if choice not in choices:
                raise unknown(key, getattr(self, key), choices)
            object.__setattr__(self, key, choice)
