"""The built-in policies, a family per file. A file placed here is found without being listed."""

import importlib
import pkgutil

from bandit_gui.model.policies.base import POLICY_KINDS, IndexPolicy, Policy, RandomisedPolicy
from bandit_gui.model.policies.ucb import UpperBoundPolicy

for _family in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_family.name}")

__all__ = ["POLICY_KINDS", "IndexPolicy", "Policy", "RandomisedPolicy", "UpperBoundPolicy"]
