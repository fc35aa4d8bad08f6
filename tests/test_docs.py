"""The docs' links lead somewhere, and their examples run."""

import re
from pathlib import Path

import pytest

import bandit_gui.model

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def first_example(page):
    return re.search(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_is_documented():
    text = (ROOT / "docs/library.md").read_text("utf-8")
    assert [name for name in bandit_gui.model.__all__ if f"`{name}" not in text] == []


def test_the_library_example_runs(capsys):
    exec(first_example("library.md"), {})
    assert "upper bound" in capsys.readouterr().out


def test_the_example_of_an_own_function_runs(capsys):
    text = (ROOT / "docs/library.md").read_text("utf-8").partition("## Your own class")[2]
    code = re.search(r"```python\n(.*?)```", text, re.S)[1].replace("import pandas as pd", "")
    exec(code.replace("pd.DataFrame", "list"), {"__name__": "__main__"})  # pandas is not needed
    assert "Departed" in capsys.readouterr().out


def test_the_example_of_an_own_arm_runs(capsys):
    text = (ROOT / "docs/library.md").read_text("utf-8").partition("## Your own arm")[2]
    exec(re.search(r"```python\n(.*?)```", text, re.S)[1], {"__name__": "__main__"})
    assert "mean=" in capsys.readouterr().out


def test_the_example_of_a_new_policy_learns():
    names = {"__name__": __name__}
    exec(first_example("architecture.md"), names)
    experiment = bandit_gui.model.preset().but(policies=[names["RootBonus"]()], horizon=2000)
    assert bandit_gui.model.play(experiment).history.by_arm()[0].argmax() == 2


def test_the_examples_against_an_adversary_run(capsys):
    text = (ROOT / "docs/adversaries.md").read_text("utf-8")
    assert bandit_gui.model.loads(re.search(r"```toml\n(.*?)```", text, re.S)[1]).n_arms == 2
    exec(re.findall(r"```python\n(.*?)```", text, re.S)[-1], {})
    assert "Exp3" in capsys.readouterr().out
