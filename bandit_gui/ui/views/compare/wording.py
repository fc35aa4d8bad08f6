"""Numbers and phrases that the charts and the table share."""

import math

from bandit_gui.model.choice import brief
from bandit_gui.model.comparison.results import Estimate, PolicyResult
from bandit_gui.model.simulation.experiment import Experiment


def decimals(value: float) -> int:
    """Enough for three significant digits, and no more than a table can use."""
    if not value or not math.isfinite(value):
        return 1
    return min(6, max(0, 2 - math.floor(math.log10(abs(value)))))


def format_number(value: float, digits: int | None = None) -> str:
    if not math.isfinite(value):
        return "–"
    if abs(value) >= 1e9:
        return brief(value)
    return f"{value:z,.{decimals(value) if digits is None else digits}f}".replace("-", "−")


def with_error(estimate: Estimate, digits: int) -> str:
    mean = format_number(estimate.mean, digits)
    return (
        mean
        if math.isnan(estimate.stderr)
        else f"{mean} ± {format_number(estimate.stderr, digits)}"
    )


def regret_name(experiment: Experiment, plain: str = "Pseudo-regret") -> str:
    """Regret in the experiment's own terms, where it has them."""
    name = experiment.reward_name
    return f"Fewer {name} than the best arm" if name else plain


def policy_name(result: PolicyResult) -> str:
    return f"{result.label} (failed)" if result.failure else result.label


def duration(seconds: float) -> str:
    for unit, name in ((86_400, "days"), (3_600, "hours"), (60, "minutes")):
        if seconds >= 1.5 * unit:
            return f"{seconds / unit:,.0f} {name}"
    return f"{math.ceil(seconds)} s"
