"""The built-in policies, a family per file. A file placed here is found without being listed."""

import importlib
import pkgutil

from bandit_gui.model.policies.base import POLICY_KINDS, IndexPolicy, Policy, RandomisedPolicy
from bandit_gui.model.policies.ucb import UpperBoundPolicy

# The families in teaching order. Any that is not named here follows them.
_FIRST = ("randomised", "greedy", "explore_then_commit", "ucb")

for _family in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_family.name}")


def policy_groups() -> dict[str, list[type[Policy]]]:
    """The built-in policies under their headings, in the picker's order."""
    groups: dict[str, list[type[Policy]]] = {}
    for policy in sorted(POLICY_KINDS.values(), key=_place):
        if not policy.is_user_code:  # it needs a file, so it cannot simply be picked
            groups.setdefault(policy.group, []).append(policy)
    return groups


def _place(policy: type[Policy]) -> int:
    family = policy.__module__.rpartition(".")[2]
    return _FIRST.index(family) if family in _FIRST else len(_FIRST)


__all__ = [
    "POLICY_KINDS",
    "IndexPolicy",
    "Policy",
    "RandomisedPolicy",
    "UpperBoundPolicy",
    "policy_groups",
]
