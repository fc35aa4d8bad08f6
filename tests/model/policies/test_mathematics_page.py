"""The page of mathematics keeps up with the classes."""

import runpy
from pathlib import Path

from bandit_gui.model.policies import policy_groups
from bandit_gui.model.settings.arms import ARM_KINDS


def test_its_tables_are_current():
    script = runpy.run_path(str(Path(__file__).parents[3] / "docs" / "refresh_mathematics.py"))
    page = script["PAGE"].read_text("utf-8")
    assert page == script["refreshed"](page), "run: python docs/refresh_mathematics.py"
    kinds = [*ARM_KINDS, *(policy.kind for group in policy_groups().values() for policy in group)]
    assert all(f"`{kind}`" in page for kind in kinds)
