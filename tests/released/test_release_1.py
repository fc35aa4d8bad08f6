"""What the first release computed, and the policy files that its "Write your own" wrote.

The files in release-1/ came from that release. Never generate them again.
"""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from bandit_gui.model import compare, load, play, policy

RELEASE = Path(__file__).parent / "release-1"
RESULTS = json.loads((RELEASE / "results.json").read_text())
POLICY_FILES = sorted(file.stem for file in RELEASE.glob("*.txt"))


def outcome(experiment):
    """The fourth run's pulls and realised regret, and the mean pseudo-regret of all runs."""
    with closing(play(experiment, run=3)) as run:
        assert run.choice(50).reason
        pulls, realised = run.history.by_arm()[0], run.history.realised_regret[-1]
    return [*pulls, realised, compare(experiment, workers=1).results[0].pseudo_regret.mean]


@pytest.mark.parametrize("case", [case for case in RESULTS if case != "unit template"])
def test_a_released_seed_gives_the_same_numbers(case):
    name, kind = case.split()
    experiment = load(RELEASE / f"{name}.bandit").but(policies=[policy(kind)])
    assert outcome(experiment) == pytest.approx(RESULTS[case], abs=1e-6)


@pytest.mark.parametrize("kind", POLICY_FILES)
def test_a_policy_file_that_the_release_wrote_plays_as_it_did(kind, tmp_path):
    file = shutil.copy(RELEASE / f"{kind}.txt", tmp_path / "mine.py")
    experiment = load(RELEASE / "unit.bandit").but(policies=[policy("python", file=file)])
    assert outcome(experiment) == pytest.approx(RESULTS[f"unit {kind}"], abs=1e-6)


def test_the_imports_that_its_docs_showed_still_work():
    import bandit_gui.model
    from bandit_gui.model.arrays import Floats
    from bandit_gui.model.policies.ucb import UpperBoundPolicy
    from bandit_gui.model.records import parameter

    assert Floats is not None
    assert UpperBoundPolicy is bandit_gui.model.UpperBoundPolicy
    assert parameter is bandit_gui.model.parameter
