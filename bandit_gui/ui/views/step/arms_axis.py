"""The range of the arms chart. It stays fixed between steps, and reveals no hidden mean."""

import math

import numpy as np

from bandit_gui.model.arrays import Floats
from bandit_gui.model.choice import Choice
from bandit_gui.ui.core.frame import Frame

Range = tuple[float, float]


def _data_range(
    frame: Frame, choice: Choice, interval: tuple[Floats, Floats] | None, truth: bool
) -> Range | None:
    parts = [choice.beliefs]
    if truth:
        parts.append(frame.true_means)
    if interval is not None:
        parts += interval if choice.models is not None else interval[1:]  # both ends move there
    elif choice.index is not None:
        parts.append(choice.index)
    values = np.concatenate(parts)
    values = values[np.isfinite(values)]
    return (float(values.min()), float(values.max())) if len(values) else None


def _initial_range(frame: Frame, has_interval: bool, truth: bool) -> Range:
    """Room for the first rounds, when single rewards and the widest intervals are drawn."""
    environment = frame.run.environment
    if environment.arm_outside_unit_range is None:
        low, high = 0.0, 1.0
    elif truth and environment.mean_reach:
        low, high = -environment.mean_reach, environment.mean_reach
    elif truth and environment.arms_at(frame.round):
        arms = environment.arms_at(frame.round)
        low = min(max(arm.range[0], arm.mean - 2.2 * arm.spread) for arm in arms)
        high = max(min(arm.range[1], arm.mean + 2.2 * arm.spread) for arm in arms)
    else:
        low, high = -1.0, 1.0
    if has_interval:
        assumed = frame.run.policy.assumed_noise
        sigma = (environment.sigma or 0.0) if assumed is None else assumed
        reach = sigma * math.sqrt(2 * math.log(2 * len(environment.names)))
        low, high = low - reach / 3, high + reach
    return low, high


def arms_range(
    previous: Range | None,
    frame: Frame,
    choice: Choice,
    interval: tuple[Floats, Floats] | None,
    truth: bool,
    headroom: float,
) -> Range:
    """Keep `previous` while the frame fits in it; after a jump, only if it also fills most of it.

    `headroom` is the share of the chart that the number over the highest mark needs.
    """
    content = _data_range(frame, choice, interval, truth)
    early = content is None or frame.round <= 3 * len(choice.counts)
    low, high = content or (math.inf, -math.inf)
    if early:
        prior = _initial_range(frame, interval is not None, truth)
        low, high = min(low, prior[0]), max(high, prior[1])
    else:
        if interval is not None:  # lower ends matter less: show them where that costs little
            lowest = interval[0][np.isfinite(interval[0])].min(initial=low)
            low = max(float(lowest), low - 0.5 * (high - low))
        if frame.run.experiment.setting.problem.seeks_best_arm:  # the differences matter
            low, high = low - (high - low) / 2, high + (high - low) / 4
        elif frame.run.environment.arm_outside_unit_range is None and high > 0.25:
            low, high = min(low, 0.0), max(high, 1.0)  # where rewards land
        if reach := frame.run.environment.mean_reach * truth:  # where contexts take the means
            low, high = min(low, -reach), max(high, reach)
    span = max(high - low, 1e-6 * abs(high), 1e-9) if high > low else max(1.0, abs(high) / 10)
    if previous is not None:
        room = previous[1] - previous[0]
        needed = content if frame.stepped or not early else (low, high)
        fits = needed is None or (
            previous[0] <= needed[0] and needed[1] <= previous[1] - 0.8 * headroom * room
        )
        if fits and (frame.stepped or span > 0.62 * (1 - headroom) * room):
            return previous
    return low - 0.07 * span, high + span * (0.04 + 1.1 * headroom / (1 - headroom))
