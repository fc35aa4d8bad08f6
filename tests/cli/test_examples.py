"""Importing labelled examples, and tracing the contexts."""

import json

import pytest

from bandit_gui.cli import main
from bandit_gui.model import loads

BIRDS = """id,species,island,mass
1,Wren,North,9.5
2,Owl,South,300
3,wren,South,NA
4,,North,11
5,Owl,North,320.5
6,Wren,south,10
"""


@pytest.fixture
def imported(tmp_path, capsys):
    def run(text, *options):
        (tmp_path / "birds.csv").write_bytes(text.encode())
        status = main(["import", str(tmp_path / "birds.csv"), "--as", "contextual", *options])
        out, err = capsys.readouterr()
        return None if status else loads(out).setting, err

    return run


def test_words_become_columns_and_incomplete_rows_are_reported(imported):
    setting, report = imported(BIRDS)
    assert (setting.names, setting.labels) == (("Wren", "Owl"), (1, 2, 2, 1))
    assert setting.columns == ("island: North", "island: South", "mass")
    assert setting.rows == ((1, 0, 9.5), (0, 1, 300), (1, 0, 320.5), (0, 1, 10))
    assert "no mass" in report and "no label" in report and "Left out 'id'" in report


@pytest.mark.parametrize(
    "text",
    [
        BIRDS.replace(",", ";").replace(".", ","),
        "\ufeff" + BIRDS.replace("\n", "\r\n"),
        "Birds of 2020\n\n" + BIRDS.replace(",", "\t").replace("\n5", "\n\n5"),
    ],
)
def test_other_ways_of_saving_give_the_same(imported, text):
    assert imported(text)[0] == imported(BIRDS)[0]


def test_the_label_is_asked_for_where_it_is_unclear_and_features_can_be_chosen(imported):
    text = BIRDS.replace("species", "bird")
    setting, report = imported(text)
    assert setting is None and "--label" in report and "bird" in report and "island" in report
    assert imported(text, "--label", "island", "--feature", "mass")[0].columns == ("mass",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("label,x\nA,1\nA,2\nB,\n", "1 label"),
        ("label,x\n" + "".join(f"{i * 0.37},{i % 5}\n" for i in range(60)), "60 different values"),
    ],
)
def test_a_column_that_is_no_label_is_refused(imported, text, cause):
    setting, report = imported(text, "--label", "label", "--feature", "x")
    assert setting is None and cause in report


def test_trace_adds_the_context(capsys, tmp_path):
    (tmp_path / "one.bandit").write_text(
        'horizon = 3\n[setting]\nkind = "contextual"\nthetas = [[1], [-1]]\nsd = 0\n'
        '[[policy]]\nkind = "linucb"\n'
    )
    assert main(["trace", str(tmp_path / "one.bandit")]) == 0
    rounds = [*map(json.loads, capsys.readouterr().out.splitlines())]
    assert len(rounds) == 3
    for each in rounds:
        assert each["reward"] == each["context"][0] * (1 if each["arm"] == 1 else -1)


def test_none_is_a_word_and_a_measured_index_is_a_feature(imported):
    text = "label,smoker,index\nA,Yes,0.5\nB,None,1.25\nA,None,2.5\nB,No,0.75\nA,No,1.5\n"
    setting, _ = imported(text)
    assert len(setting.rows) == 5 and {"smoker: None", "index"} <= set(setting.columns)
