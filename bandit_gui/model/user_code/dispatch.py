"""Starting a run in the right place: here for a built-in, in a child process for users' code."""

from bandit_gui.model.errors import InputError
from bandit_gui.model.records import Parameter
from bandit_gui.model.simulation.experiment import MAX_RUNS, Experiment
from bandit_gui.model.simulation.run import LocalRun, Run
from bandit_gui.model.simulation.simulator import RunSpec


def start(spec: RunSpec) -> Run:
    """A run with no rounds played yet. For users' code, get consent first, and `close` it after."""
    count = len(spec.experiment.policies)
    if not 0 <= spec.policy < count:
        raise InputError(f"there is no policy {spec.policy + 1}, only {count}")
    if spec.experiment.policies[spec.policy].is_user_code:
        from bandit_gui.model.user_code.remote_run import RemoteRun  # slow to import

        return RemoteRun(spec)
    return LocalRun(spec)


def play(experiment: Experiment, policy: int = 0, run: int = 0) -> Run:
    """Play one run of one policy to the horizon, as a comparison would."""
    policy, run = _index("policy", policy, len(experiment.policies)), _index("run", run, MAX_RUNS)
    played = start(RunSpec(experiment, policy, run, what_if=False))
    played.advance(experiment.horizon)
    if played.failure is not None:
        played.close()
        raise played.failure
    return played


def _index(name: str, value: object, count: int) -> int:
    """Its message counts from 0, as the caller does."""
    about = Parameter(name, "", "integer", low=0, high=count - 1)
    index: int = about.check(f"the index of the {name}", value)
    return index
