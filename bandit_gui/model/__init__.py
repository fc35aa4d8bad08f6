"""The mathematics of Bandit Explorer, with no Qt.

The names in `__all__` are the public interface, described in docs/library.md.
"""

from typing import TYPE_CHECKING

from bandit_gui.model.errors import InputError, PolicyError
from bandit_gui.model.formats.experiment_file import dumps, load, loads, read_policy
from bandit_gui.model.formats.presets import preset
from bandit_gui.model.policies import IndexPolicy, Policy, RandomisedPolicy, UpperBoundPolicy
from bandit_gui.model.records import parameter
from bandit_gui.model.settings.stochastic.arms import (
    Bernoulli,
    Beta,
    Discrete,
    Exponential,
    Gaussian,
    StudentT,
    Uniform,
)
from bandit_gui.model.settings.stochastic.environment import Change
from bandit_gui.model.simulation.experiment import Experiment
from bandit_gui.model.simulation.sweep import Sweep
from bandit_gui.model.user_code.dispatch import play

if TYPE_CHECKING:
    from bandit_gui.model.comparison.compare import compare
    from bandit_gui.model.comparison.sweep_results import run_sweep
else:

    def __getattr__(name: str) -> object:
        """Many runs need processes, whose modules would slow down every start."""
        if name not in ("compare", "run_sweep"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from bandit_gui.model.comparison import compare as engine
        from bandit_gui.model.comparison import sweep_results as sweeping

        return engine.compare if name == "compare" else sweeping.run_sweep

    def __dir__() -> list[str]:
        return __all__


def policy(kind: str, **parameters: object) -> Policy:
    """A policy by the kind and parameters that a file would give: `policy("ucb", sigma=0.5)`."""
    return read_policy({"kind": kind, **parameters})


__all__ = [
    "Bernoulli",
    "Beta",
    "Change",
    "Discrete",
    "Experiment",
    "Exponential",
    "Gaussian",
    "IndexPolicy",
    "InputError",
    "Policy",
    "PolicyError",
    "RandomisedPolicy",
    "StudentT",
    "Sweep",
    "Uniform",
    "UpperBoundPolicy",
    "compare",
    "dumps",
    "load",
    "loads",
    "parameter",
    "play",
    "policy",
    "preset",
    "run_sweep",
]
