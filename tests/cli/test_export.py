import csv
import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image

from bandit_gui.cli import main

FILE = """
title = "Two <arms>"
horizon = 60
runs = 12
arm = [{kind = "bernoulli", p = 0.5, name = "=A1"}, {kind = "bernoulli", p = 0.8}]
policy = [{kind = "ucb", sigma = 0.5}, {kind = "greedy"}]
sweep = [
  {parameter = "horizon", values = [20, 40]},
  {parameter = "sigma", policy = 1, values = [0.1, 1]},
]
"""
FAILING = """
class Mine:
    def select(self, t): return 0 if t < 5 else 1 / 0
    def update(self, arm, reward): pass
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.bandit").write_text(FILE, "utf-8")
    return tmp_path


def export(flags):
    return main(["export", "a.bandit", *flags.split()])


def draw(flags):
    """In a process of its own, as it brings its own window."""
    command = [sys.executable, "-m", "bandit_gui", "export", "a.bandit", *flags.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stderr


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def words(path):
    labels = (part.get("aria-label", "") for part in ElementTree.parse(path).iter())
    return " ".join(" ".join(labels).split())


def test_the_history_is_the_trace(folder, capsys):
    assert export("--output h.CSV --policy 2 --run 3 --rounds 5-40") == 0
    main(["trace", "a.bandit", "--policy", "2", "--run", "3"])
    trace = [json.loads(line) for line in capsys.readouterr().out.splitlines()][4:40]
    keys = ("round", "arm", "reward", "pseudo_regret", "realised_regret")
    found = [[float(row[key]) for key in keys] for row in rows(folder / "h.CSV")]
    assert found == [[line[key] for key in keys] for line in trace]


def test_terms_are_of_the_round_asked_for_and_names_are_no_formulas(folder):
    assert export("--output t.csv --table Terms --round 10") == 0
    terms = rows(folder / "t.csv")
    assert sum(int(row["pulls"]) for row in terms) == 9 and terms[0]["name"] == "'=A1"


@pytest.mark.parametrize(("table", "command"), [("runs", "run --table runs"), ("sweep", "sweep")])
def test_compare_tables_are_those_that_the_other_commands_print(folder, capsys, table, command):
    assert export(f"--output c.csv --view compare --table {table}") == 0
    main([*command.split(), "--csv", "a.bandit"])
    assert (folder / "c.csv").read_text("utf-8-sig") == capsys.readouterr().out


def test_tables_need_no_qt():
    script = (
        "import sys; sys.modules['PySide6'] = None; from bandit_gui.cli import main\n"
        "for view in 'step', 'compare':\n"
        "    assert main(['export', 'a.bandit', '--output', 'a.csv', '--view', view]) == 0"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_step_chart(folder):
    assert draw("--output a.svg --chart regret --round 31") == (0, "")
    said = words(folder / "a.svg")
    assert "after 30 rounds" in said and "Two <arms>" in said


def test_the_debuggers_chart(folder):
    assert draw("--output a.svg --chart over-time") == (0, "")
    assert "=A1 Arm 2 upper bound estimate" in words(folder / "a.svg")


def test_a_compare_chart_takes_its_settings(folder):
    assert draw("--output a.svg --view compare --sweep 2 --theory --band none") == (0, "")
    said = words(folder / "a.svg")
    assert "against σ" in said and "upper bound" in said and "standard error" not in said


def test_an_animation(folder):
    assert draw("--output a.gif --rounds 3-12 --speed 10 --size 400x300 --dark") == (0, "")
    with Image.open(folder / "a.gif") as gif:
        assert (gif.size, gif.n_frames) == ((400, 300), 11)
        assert max(gif.convert("RGB").getpixel((0, 0))) < 60


def test_an_unknown_chart_lists_the_views(folder):
    status, message = draw("--output a.png --chart pie")
    assert status == 2 and "arms, regret, over-time" in message and len(list(folder.iterdir())) == 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--output a.jpg", ".png, .svg, .pdf, .csv, .gif"),
        ("--output a.csv --table runs", "history, terms"),
        ("--output a.csv --view compare --table x", "summary, curves"),
        ("--output a.png --view compare --chart x", "regret, per-round"),
        ("--output a.png --view compare --axes x", "linear, log, log-log"),
        ("--output a.png --view compare --sweep 3", "--sweep must be from 1 to 2"),
        ("--output a.png --theory", "--theory does not apply to a step chart"),
        ("--output a.csv --round 0", "--round does not apply to the history table"),
        ("--output a.gif --view compare", "the compare view has no animation"),
        ("--output a.csv --rounds 50-61", "within 1-60"),
        ("--output a.gif --rounds 9-3", "--rounds must be like"),
        ("--output a.gif --rounds 1-60 --speed 0.1", "5 minutes"),
        ("--output a.png --round 61", "--round must be from 1 to 60"),
        ("--output a.png --size 99999x10", "--size: width must be at most 8,000"),
        ("--output missing/a.csv", "the folder does not exist"),
    ],
)
def test_bad_input_is_one_message_and_no_file(folder, capsys, flags, cause):
    assert export(flags) == 2
    assert cause in capsys.readouterr().err and len(list(folder.iterdir())) == 1


def test_code_needs_consent_and_its_failure_keeps_the_old_file(folder, capsys):
    (folder / "mine.py").write_text(FAILING)
    (folder / "a.bandit").write_text(FILE.replace('"greedy"', '"python", file = "mine.py"'))
    (folder / "a.csv").write_text("good")
    assert export("--output a.csv --policy 2") == 2
    assert export("--output a.csv --policy 2 --allow-code") == 1
    assert "Round 5" in capsys.readouterr().err and (folder / "a.csv").read_text() == "good"
    assert export("--output a.csv --policy 2 --allow-code --rounds 1-4") == 0
    assert len(rows(folder / "a.csv")) == 4
