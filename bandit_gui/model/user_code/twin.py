"""A second copy of a user's policy, for an environment that watches one."""

from collections.abc import Iterator
from contextlib import contextmanager

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.errors import PolicyError
from bandit_gui.model.policies.base import Policy
from bandit_gui.model.policies.python import PythonPolicy
from bandit_gui.model.rng import BLOCK, Dice
from bandit_gui.model.simulation.run_simulator import RunSpec
from bandit_gui.model.user_code.process.child import link
from bandit_gui.model.user_code.starting import load

_OWN_PICK = (
    "this code credits each reward to its own pick, so it cannot play the spoiler, which feeds "
    "the same pulls to a twin of the policy; give its update the arm"
)


def start_twin(spec: RunSpec) -> Policy | None:
    """For any policy, or None if the environment watches no twin."""
    experiment = spec.experiment
    settings = experiment.informed(experiment.policies[spec.policy])
    if isinstance(settings, PythonPolicy) and experiment.environment.watches_twin:
        return Twin(settings, experiment.n_arms, experiment.horizon, spec.dice.for_twin())
    return spec.start_twin()


class Twin(Policy):
    """What it prints is dropped. It notes each pick where a crash cannot lose it."""

    def __init__(self, settings: PythonPolicy, n_arms: int, horizon: int, dice: Dice) -> None:
        with _silenced(0):
            self._player = load(settings, n_arms, horizon, dice)
        understanding = getattr(self._player, "understanding", None)
        if understanding is not None and understanding.credits_own_pick:
            raise PolicyError(_OWN_PICK)

    def select(self, t: int) -> Integers:
        with _silenced(t):
            arms = self._player.select(t)
        link.status.twin_arms[(t - 1) % BLOCK] = arms[0]
        return arms

    def update(
        self, t: int, arms: Integers, rewards: Floats, offered: Floats | None = None
    ) -> None:
        with _silenced(t):
            self._player.update(t, arms, rewards, offered)


@contextmanager
def _silenced(t: int) -> Iterator[None]:
    link.collect_output(t)
    on_output, link.on_output = link.on_output, lambda t, text: None
    try:
        yield
    finally:
        link.collect_output(t)
        link.on_output = on_output
