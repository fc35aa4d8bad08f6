import csv
import io

import pytest

from bandit_gui.model import Discrete, Experiment, play, policy
from bandit_gui.model.comparison.compare import compare
from bandit_gui.model.comparison.tables import COMPARISON_TABLES
from bandit_gui.model.formats.result_tables import ResultTable, history_table

# Explore-then-commit plays 1, 2, 1, 2 and then stays with arm 2.
SURE = Experiment(
    [Discrete([-1], name="=1+1"), Discrete([0.5], name='a, "b"')],
    [policy("etc", m=2, label="@σ")],
    horizon=6,
    runs=1,
)


def read(table):
    stream = io.StringIO()
    table.write(stream)
    return list(csv.reader(io.StringIO(stream.getvalue())))[1:]


def test_the_tables_of_a_comparison():
    comparison = compare(SURE)
    tables = {name: read(make(comparison)) for name, make in COMPARISON_TABLES.items()}
    estimates = ["3.0", "", "3.0", "", "0.0", ""]
    assert tables["summary"] == [["'@σ", "1", *estimates, *["3.0"] * 5, "1", "1", ""]]
    assert tables["runs"] == [["'@σ", "1", "3.0", "3.0"]]
    assert tables["decomposition"] == [
        ["'@σ", "1", "'=1+1", "1.5", "2.0", "3.0"],
        ["'@σ", "2", 'a, "b"', "0.0", "4.0", "0.0"],
    ]
    assert ["'@σ", "regret_per_round", "4", "0.75", "", *["0.75"] * 5] in tables["curves"]
    assert ["'@σ", "average_reward", "3", "-1.0", *[""] * 6] in tables["curves"]


def test_a_history_is_written_for_a_spreadsheet():
    history_table(play(SURE), rounds=2).write(stream := io.StringIO())
    assert stream.getvalue().splitlines() == [
        "round,arm,name,reward,pseudo_regret,realised_regret",
        "1,1,'=1+1,-1.0,1.5,1.5",
        '2,2,"a, ""b""",0.5,1.5,1.5',
    ]


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("+1", "'+1"),
        ("-A1", "'-A1"),
        (" =A1", "' =A1"),
        ("\t=A1", "\t'=A1"),
        ("\r=A1", "' =A1"),
        ("a;=A1", "a;'=A1"),
        ("UCB, σ = 1", "UCB, σ = 1"),
    ],
)
def test_text_never_becomes_a_formula(text, written):
    assert read(ResultTable(["name"], lambda: [[text]])) == [[written]]
