"""Classes from a notebook's cells, and results as rows, tables and charts."""

import linecache
import math
import re
from collections.abc import Iterable
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_gui.model import (
    Bernoulli,
    Experiment,
    InputError,
    PolicyError,
    Sweep,
    check,
    compare,
    play,
    policy,
    run_sweep,
)
from bandit_gui.model.display.charts import Line, line_chart

NAME = "<b>A & $x$"
SURE = Experiment([Bernoulli(0, name=NAME), Bernoulli(1)], [policy("etc", m=2)], 100, runs=3)
LAB = Experiment([Bernoulli(0.3), Bernoulli(0.6)], [policy("ucb")], horizon=200, runs=2)
HELPER = """import math
def bonus(t, n):
    return math.sqrt(2 * math.log(t) / n)
"""
MINE = """class Mine:
    def __init__(self, k):
        self.n, self.q = [0] * k, [0.0] * k
    def give_pull(self):
        if 0 in self.n:
            return self.n.index(0)
        scores = [q + bonus(sum(self.n) + 1, n) for q, n in zip(self.q, self.n)]
        return scores.index(max(scores))
    def get_reward(self, arm, reward):
        self.n[arm] += 1
        self.q[arm] += (reward - self.q[arm]) / self.n[arm]
"""


@pytest.fixture
def cells(monkeypatch):
    """Run cells as IPython does: their text is in `linecache` alone."""

    def cells(*texts):
        names = {"__name__": "__main__"}
        for number, text in enumerate(texts, 1):
            file = f"/no/such/folder/cell{number}.py"
            monkeypatch.setitem(linecache.cache, file, (0, None, text.splitlines(True), file))
            exec(compile(text, file, "exec"), names)
        return names["Mine"]

    return cells


def shapes(chart, tag):
    return ElementTree.fromstring(chart._repr_svg_()).findall(f".//{{*}}{tag}")


def points(line):
    return np.array([pair.split(",") for pair in line.get("points").split()], float)


def test_a_class_from_cells_is_compared_and_checked(cells):
    mine = cells(HELPER, MINE)
    own, built_in = compare(LAB, [mine, policy("ucb")]).results
    assert own.label == "Mine"
    assert own.final_pseudo_regret.tolist() == built_in.final_pseudo_regret.tolist()
    assert check(mine, LAB).passed


def test_a_fault_is_found_in_the_cell_that_has_it(cells):
    result = check(cells(HELPER.replace("log", "log10"), MINE), LAB, "ucb")
    assert result.diagnosis.file.endswith("cell1.py")
    (row,) = result
    assert (row["result"], row["line"]) == ("departed", 3)
    assert "Line 3" in result._repr_html_() and "<td>played</td>" in result._repr_html_()


def test_an_error_names_its_line_in_a_cell(cells):
    with pytest.raises(PolicyError, match="Round 1, line 11: ZeroDivisionError"):
        play(LAB, cells(HELPER, MINE.replace("+= 1", "+= 0")))


def test_a_run_has_a_row_for_each_round():
    run = play(SURE.but(horizon=5_000))
    rows = list(run)
    assert rows == list(run.history) and [row["round"] for row in rows] == list(range(1, 5_001))
    regrets = {"pseudo_regret": 2.0, "realised_regret": 2.0}
    assert rows[2] == {"round": 3, "arm": 0, "name": NAME, "reward": 0.0, **regrets}


def test_a_comparison_and_a_sweep_have_rows():
    comparison = compare(SURE, [policy("etc", m=2), policy("etc", m=7)])
    found = [(row["pseudo_regret"], row["behind_best"], row["worst_run"]) for row in comparison]
    assert found == [(2, 0, 0), (7, 5, 0)]
    assert [row["run"] for row in comparison.results[1].by_run()] == [0, 1, 2]
    assert list(comparison.results[1].curve())[-1]["q95"] == 7
    swept = run_sweep(SURE, Sweep([1, 4], policy=0, parameter="m"))
    assert [(row["value"], row["pseudo_regret"]) for row in swept] == [(1, 1), (4, 4)]
    assert len(shapes(swept.chart(), "circle")) == 2


def test_what_comes_in_lists_stays_one_row_for_pandas():
    assert not isinstance(play(SURE).choice(9), Iterable)
    assert not isinstance(compare(SURE).results[0], Iterable)


def test_names_stay_text_in_tables_and_charts():
    run, comparison = play(SURE), compare(SURE, policy("ucb", label=NAME))
    for each in (run, run.history, run.choice(3), comparison, comparison.results[0]):
        assert "&lt;b&gt;A &amp; $x$" in each._repr_html_() and "<b>" not in each._repr_html_()
    for chart in (run.chart("pulls"), run.choice(3).chart(), comparison.chart()):
        assert NAME in [text.text for text in shapes(chart, "text")]


def test_a_long_history_shows_its_two_ends():
    first_cells = re.findall("<tr><td>(.*?)<", play(SURE)._repr_html_())
    assert first_cells == [*map(str, range(1, 11)), "…", *map(str, range(96, 101))]


def test_a_line_lies_where_the_axis_says():
    chart = play(SURE).chart("pulls")
    grid = {
        t.text: float(t.get("y")) - 4
        for t in shapes(chart, "text")
        if t.get("text-anchor") == "end"
    }
    worse, better = (points(line)[-1, 1] for line in shapes(chart, "polyline"))
    assert np.interp([worse, better], [grid["100"], grid["0"]], [100, 0]) == pytest.approx(
        [2, 98], abs=0.1
    )


def test_a_chart_is_saved_as_svg_only(tmp_path):
    chart = play(SURE).chart()
    chart.save(tmp_path / "é.svg")
    assert (tmp_path / "é.svg").read_text("utf-8") == chart.svg
    with pytest.raises(InputError, match=r"must end in \.svg"):
        chart.save(tmp_path / "a.png")
    with pytest.raises(InputError, match="did you mean 'pulls'"):
        play(SURE).chart("pull")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(-1e15, 1e15) | st.just(math.nan), max_size=6), st.text(max_size=9))
def test_any_line_stays_within_its_chart(values, label):
    chart = line_chart(label, "", "", [Line(label, np.arange(len(values)), np.array(values))])
    drawn = [xy for line in shapes(chart, "polyline") for xy in points(line)]
    assert len(drawn) == np.isfinite(values).sum()
    assert all(0 < x < 680 and 0 < y < 320 for x, y in drawn)
