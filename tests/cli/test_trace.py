"""`bandit-gui trace`."""

import json
import subprocess
import sys

import pytest

from bandit_gui.cli import main
from bandit_gui.model import load, play

FILE = """
horizon = 30

[[arm]]
kind = "bernoulli"
p = 0.5
script = [1, 0, 0]

[[arm]]
kind = "bernoulli"
p = 0.8
script = [0]

[[policy]]
kind = "ucb"
sigma = 0.5

[[policy]]
kind = "exp3"

[[intervention]]
round = 3
arm = 2
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "trap.bandit"
    path.write_text(FILE, encoding="utf-8")
    return str(path)


@pytest.fixture
def trace(file, capsys):
    def lines(*arguments):
        assert main(["trace", file, *arguments]) == 0
        printed = capsys.readouterr()
        assert printed.err == ""
        return [json.loads(line, parse_constant=pytest.fail) for line in printed.out.splitlines()]

    return lines


def test_a_line_has_the_state_at_the_choice_and_the_regret_after_it(trace):
    line = trace()[2]
    assert line.pop("reason").startswith("Arm 1 has the best estimate")
    assert line.pop("realised_regret") in (0, 1)  # it depends on what the idle arms offered
    assert line == {
        "round": 3,
        "arm": 1,
        "reward": 0.0,
        "counts": [1, 1],
        "means": [1.0, 0.0],
        "lower": pytest.approx([0.2588, -0.7412], abs=1e-4),
        "upper": pytest.approx([1.7412, 0.7412], abs=1e-4),
        "index": pytest.approx([1.7412, 0.7412], abs=1e-4),
        "probabilities": None,
        "pseudo_regret": pytest.approx(0.6),
    }


def test_what_is_undefined_or_infinite_is_null(trace):
    first = trace()[0]
    assert first["means"] == first["lower"] == first["upper"] == first["index"] == [None, None]
    first = trace("--policy", "2")[0]
    assert (first["index"], first["probabilities"]) == (None, [0.5, 0.5])


def test_options_pick_the_run_and_override_the_file(trace, file):
    options = ["--policy", "2", "--run", "3", "--seed", "9", "--horizon", "40"]
    lines, history = trace(*options), play(load(file).but(seed=9, horizon=40), 1, 2).history
    assert [line["arm"] - 1 for line in lines] == history.arms.tolist()
    assert [line["realised_regret"] for line in lines] == history.realised_regret.tolist()
    assert trace(*options) == lines


def test_interventions_apply_only_on_request(trace):
    assert [trace(*flag)[2]["arm"] for flag in ([], ["--what-if"])] == [1, 2]


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--policy", "3", "--policy must be from 1 to 2, not 3"),
        ("--run", "0", "--run must be from 1"),
        ("--horizon", "0", "horizon must be at least 1"),
    ],
)
def test_bad_input_is_one_message_and_status_2(file, capsys, option, value, message):
    assert main(["trace", file, option, value]) == 2
    printed = capsys.readouterr()
    assert printed.out == "" and message in printed.err and printed.err.count("\n") == 1


def test_a_fresh_process_gives_the_same_trace_and_imports_neither_qt_nor_scipy(trace, file):
    script = (
        "import sys; from bandit_gui.cli import main; main(sys.argv[1:]); "
        "print(*{'PySide6', 'pyqtgraph', 'scipy'} & set(sys.modules), end='', file=sys.stderr)"
    )
    command = [sys.executable, "-c", script, "trace", file]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert done.stderr == ""
    assert [json.loads(line) for line in done.stdout.splitlines()] == trace()
