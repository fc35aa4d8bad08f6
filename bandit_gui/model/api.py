"""The library's own functions. Other public names live beside what they belong to."""

from bandit_gui.model.formats.experiment_file import read_policy
from bandit_gui.model.policies import Policy
from bandit_gui.model.simulation.experiment import MAX_RUNS, Experiment, checked_index
from bandit_gui.model.simulation.run import Run
from bandit_gui.model.simulation.simulator import RunSpec
from bandit_gui.model.user_code.dispatch import start


def policy(kind: str, **parameters: object) -> Policy:
    """A policy by the kind and parameters that a file would give: `policy("ucb", sigma=0.5)`."""
    return read_policy({"kind": kind, **parameters})


def play(experiment: Experiment, policy: int | Policy = 0, run: int = 0) -> Run:
    """Play one run of one policy to the horizon, as a comparison would."""
    if isinstance(policy, Policy):
        experiment, policy = experiment.with_only(policy), 0
    index = checked_index("policy", policy, len(experiment.policies))
    played = start(RunSpec(experiment, index, checked_index("run", run, MAX_RUNS), what_if=False))
    played.advance(experiment.horizon)
    if played.failure is not None:
        played.close()
        raise played.failure
    return played
