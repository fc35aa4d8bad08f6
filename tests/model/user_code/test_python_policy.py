"""The settings that name a user's policy; no code runs here."""

import pytest

from bandit_gui.model import InputError, dumps, load, policy

FILE = """
horizon = 10
[[arm]]
kind = "bernoulli"
p = 0.5
[[arm]]
kind = "bernoulli"
p = 0.6
[[policy]]
kind = "python"
File = 'code\\absent.py'
class = "Mine"
time_limit = 2
C = 0.5
sizes = [1, 2]
"""


def test_a_file_loads_and_saves_without_its_code(tmp_path):
    (tmp_path / "a.bandit").write_text(FILE)
    experiment = load(tmp_path / "a.bandit")
    mine = experiment.policies[0]
    assert mine.path == str(tmp_path / "code/absent.py")
    assert (mine.class_name, mine.time_limit) == ("Mine", 2)
    assert mine.keywords == {"C": 0.5, "sizes": [1, 2]}
    assert mine.is_user_code and not mine.lockstep
    (tmp_path / "code").mkdir()
    text = dumps(experiment, tmp_path / "code")
    assert 'file = "absent.py"' in text and 'class = "Mine"' in text
    (tmp_path / "code/b.bandit").write_text(text)
    assert load(tmp_path / "code/b.bandit") == experiment


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "file is missing"),
        ({"file": ""}, "must name a Python file"),
        ({"file": "a.py", "class": 3}, "class must be text"),
        ({"file": "a.py", "time_limit": 0}, "time_limit must be at least"),
        ({"file": "a.py", "c": float("nan")}, "c must be a finite number"),
        ({"file": "a.py", "c": {"d": 1}}, "not a table"),
    ],
)
def test_bad_settings_are_named(keys, message):
    with pytest.raises(InputError, match=message):
        policy("python", **keys)
