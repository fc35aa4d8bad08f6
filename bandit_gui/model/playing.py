"""Starting a run in the right place: here for a built-in, in a child process for users' code."""

from bandit_gui.model.errors import InputError
from bandit_gui.model.experiment import Experiment
from bandit_gui.model.game import RunSpec
from bandit_gui.model.run import LocalRun, Run


def start(spec: RunSpec) -> Run:
    """A run with no rounds played yet. For users' code, get consent first, and `close` it after."""
    count = len(spec.experiment.policies)
    if not 0 <= spec.policy < count:
        raise InputError(f"there is no policy {spec.policy + 1}, only {count}")
    if spec.experiment.policies[spec.policy].is_user_code:
        from bandit_gui.model.user_code.remote import RemoteRun  # slow to import

        return RemoteRun(spec)
    return LocalRun(spec)


def play(experiment: Experiment, policy: int = 0, run: int = 0) -> Run:
    """Play one run of one policy to the horizon, as a comparison would."""
    played = start(RunSpec(experiment, policy, run, what_if=False))
    played.advance(experiment.horizon)
    if played.failure is not None:
        played.close()
        raise played.failure
    return played
