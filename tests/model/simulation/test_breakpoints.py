import pytest

from bandit_gui.model import InputError, dumps, loads
from bandit_gui.model.simulation.breakpoints import BREAKPOINT_KINDS, Breakpoint, Watch

BASE = """
horizon = 50
[[arm]]
name = "Old"
kind = "bernoulli"
p = 0.5
[[arm]]
name = "New"
kind = "bernoulli"
p = 0.8
[[policy]]
kind = "ucb"
"""
DESCRIBED = {
    Breakpoint("round", round=1200): "Round 1,200",
    Breakpoint("arm", arm=0, enabled=False): "Old is pulled",
    Breakpoint("suboptimal", policy=0): "A suboptimal arm is pulled",
    Breakpoint("leader"): "Another arm gets the best estimate",
    Breakpoint("leader", arm=1): "New takes over the best estimate",
    Breakpoint("miss", arm=1): "The interval of New misses its true mean",
    Breakpoint("regret", value=0): "Regret passes 0",
    Breakpoint("realised-regret", value=2.5): "Realised regret passes 2.5",
    Breakpoint("expression", expression="t >\n  3"): "t > 3",
    Breakpoint("line", policy=0, file="a\\b/mine.py", line=7): "Line 7 of mine.py",
    Breakpoint("python", policy=0, expression="self.q[0] > 1"): "In the code: self.q[0] > 1",
    Breakpoint("python", policy=0, expression="i == 1", line=7): "Line 7, if i == 1",
}


def test_every_kind_is_described_and_survives_saving():
    assert {point.kind for point in DESCRIBED} == set(BREAKPOINT_KINDS)
    experiment = loads(BASE).but(breakpoints=list(DESCRIBED), watches=[Watch("t"), Watch("")])
    assert loads(dumps(experiment)) == experiment
    assert {point: point.describe(experiment.names) for point in DESCRIBED} == DESCRIBED


def test_arms_count_from_one_in_a_file_and_case_is_ignored():
    experiment = loads(BASE + '[[breakpoint]]\nKind = " Arm "\nARM = 2')
    assert experiment.breakpoints == (Breakpoint("arm", arm=1),)


@pytest.mark.parametrize("text", ["t >", "import os", "", "(" * 5000])
def test_a_bad_expression_does_not_stop_the_file_opening(text):
    tables = f'[[breakpoint]]\nkind = "expression"\nexpression = "{text}"\n'
    experiment = loads(BASE + tables + f'[[watch]]\nexpression = "{text}"')
    assert experiment.breakpoints[0].expression == experiment.watches[0].expression == text
    assert len(experiment.breakpoints[0].describe([])) <= 201


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('kind = "regrets"', "did you mean 'regret'"),
        ('kind = "round"', "round is missing"),
        ('kind = "round"\nround = 0', "at least 1"),
        ('kind = "arm"\narm = 0', "counts from 1"),
        ('kind = "arm"\narm = 3', "there is no arm 3"),
        ('kind = "suboptimal"\narm = 1', "takes no arm"),
        ('kind = "line"\nline = 3', "policy is missing"),
        ('kind = "regret"\nvalue = nan', "finite"),
    ],
)
def test_a_bad_record_says_where_and_why(table, message):
    with pytest.raises(InputError, match=f"breakpoint 1: .*{message}"):
        loads(f"{BASE}[[breakpoint]]\n{table}")
