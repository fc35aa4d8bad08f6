"""Judging when a policy stopped and which arm it named, by a reference that sees the same pulls.

Only plain faults count. A later stop is allowed, since code may test before a pull and not after.
"""

from collections.abc import Sequence

import numpy as np

from bandit_gui.model.arrays import Flags, Floats, Integers
from bandit_gui.model.choice import plural
from bandit_gui.model.errors import PolicyError
from bandit_gui.model.jobs import Steps
from bandit_gui.model.policies import Policy
from bandit_gui.model.rng import Dice
from bandit_gui.model.settings.stopping import Verdict
from bandit_gui.model.simulation.run_simulator import RunSimulator, RunSpec

_STRIDE = 256  # rounds between pauses


class _Following(Policy):
    """The reference, made to pull what the checked policy did."""

    def __init__(self, reference: Policy, arms: Sequence[int]) -> None:
        self._reference, self._arms = reference, arms

    def select(self, t: int) -> Integers:
        return np.array([self._arms[t - 1]], dtype=np.intp)

    def update(self, t: int, arms: Integers, rewards: Floats) -> None:
        self._reference.update(t, arms, rewards)

    def stop(self) -> Flags | None:
        return self._reference.stop()

    def recommend(self) -> Integers | None:
        return self._reference.recommend()


def judge_ending(
    spec: RunSpec, reference: Policy, arms: Sequence[int], rewards: Sequence[float], own: Verdict
) -> Steps[None]:
    """Raises `PolicyError` for a stop that comes too early, or an answer that is plainly worse."""
    experiment, t, names = spec.experiment, own.round, spec.experiment.names
    if not own.own and own.cause != "policy":
        return
    started = experiment.start(reference, Dice(experiment.seed, [spec.run]))
    simulator, expected = RunSimulator(spec, _Following(started, arms), None), None
    while simulator.played < t and expected is None:
        simulator.play(min(_STRIDE, t - simulator.played))
        expected = simulator.collect().recording.verdict
        yield
    if expected is None and experiment.setting.problem.delta is not None:
        message = f"it stopped after {plural(t, 'pull')}, but {reference.title} would go on"
        raise PolicyError(message, t)
    means = np.bincount(arms, rewards, len(names)) / np.bincount(arms, None, len(names)).clip(1)
    if expected is not None and expected.round == t and means[own.arm] < means[expected.arm]:
        raise PolicyError(
            f"it named {names[own.arm]}, but {reference.title} names {names[expected.arm]}, "
            "which has a higher estimate",
            t,
        )
