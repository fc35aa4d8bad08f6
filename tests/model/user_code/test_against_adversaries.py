"""Users' plain code under full feedback, and against the spoiler."""

import numpy as np
import pytest

from bandit_gui.model import PolicyError, check, compare, play, policy, preset, setting
from bandit_gui.model.debugging.lines import RecordRound
from bandit_gui.model.simulation.setting_change import with_setting

EXPERTS = preset("best-arm-changes").with_only(policy("ucb"))
EXPERTS = EXPERTS.but(setting=setting("adversarial", feedback="full"), horizon=200, runs=3)
SPOILER = setting("adversarial", arms=3)
LEADER = """
import numpy as np
class Leader:
    def __init__(self, n_arms):
        self.totals = np.zeros(n_arms)
    def select(self, t):
        return int(np.argmax(self.totals))
    def update(self, {arguments}):
        self.totals {step}
"""
HEDGE = """
import numpy as np
class Hedge:
    def __init__(self, n_experts, eta):
        self.eta = eta
        self.w = np.ones(n_experts)
    def choose(self):
        p = self.w / self.w.sum()
        return np.random.choice(len(p), p=p)
    def update(self, losses):
        self.w *= np.exp({sign}self.eta * losses)
"""
GREEDY = """
import os, random
class Greedy:
    def __init__(self, n_arms):
        self.n = [0] * n_arms
    def select(self, t):
        print("round", t)
        return random.randrange(3) if t % 2 else self.n.index(min(self.n))
    def update(self, arm, reward):
        self.n[arm] += 1
        if sum(self.n) == {last}: os._exit(3)
"""


@pytest.mark.parametrize(
    ("arguments", "step"),
    [
        ("arm, reward, offered", "+= offered"),
        ("arm, reward, offered=None", "+= offered"),
        ("arm, reward, *, offered", "+= offered"),
        ("arm, offered", "+= offered"),
        ("rewards", "+= rewards"),
        ("loss_vector", "-= loss_vector"),
        ("l_t", "-= l_t"),
    ],
)
def test_code_that_asks_for_every_reward_gets_it(written, arguments, step):
    [mine] = written(LEADER.format(arguments=arguments, step=step)).policies
    against = with_setting(EXPERTS, SPOILER.but(feedback="full"))
    assert check(mine, against, "follow-the-leader", runs=1).passed


@pytest.mark.parametrize(
    ("arguments", "step"),
    [
        ("rewards", "[np.argmax(self.totals)] += rewards - 0.9"),
        ("reward", "+= (reward - 0.9) * self.pick"),
    ],
)
def test_code_that_credits_one_number_to_its_pick_still_gets_one(written, arguments, step):
    text = LEADER.format(arguments=arguments, step=step).replace(
        "        return", "        self.pick = np.eye(3)[np.argmax(self.totals)]\n        return"
    )
    assert len(set(play(written(text, 50)).history.arms)) == 3


def test_it_is_refused_with_the_reason_where_it_would_see_only_its_own(written):
    with pytest.raises(PolicyError, match="only against an adversary with full feedback"):
        play(written(LEADER.format(arguments="arm, reward, offered", step="+= offered")))


def test_a_check_finds_hedge_and_blames_the_line_with_the_wrong_sign(written):
    [right] = written(HEDGE.format(sign="-")).policies
    assert check(right, EXPERTS, "hedge").passed
    [wrong] = written(HEDGE.format(sign="")).policies
    result = check(wrong, EXPERTS, "hedge")
    assert (result.result, result.diagnosis.line) == ("departed", 11)


def against_spoiler(experiment):
    return with_setting(experiment, SPOILER).but(runs=3)


def test_the_twin_has_other_random_numbers_and_is_not_heard(written, started):
    experiment = against_spoiler(written(GREEDY.format(last=0), 60))
    run = started(experiment, run=2)
    run.advance(60)
    rewards = run.history.rewards
    assert rewards[::2].any() and not rewards[1::2].any()
    assert run.prints[7] == "round 7\n"
    assert compare(experiment, workers=1).results[0].final_regret[2] == run.history.regret[-1]


def test_a_crash_loses_none_of_the_twins_picks(written, started):
    whole = started(against_spoiler(written(GREEDY.format(last=0), 600, "whole.py")))
    crashed = started(against_spoiler(written(GREEDY.format(last=550), 600)))
    whole.advance(600)
    crashed.advance(600)
    assert (crashed.fatal, crashed.failure.round, len(crashed.history)) == (True, 550, 549)
    assert np.array_equal(crashed.offered(), whole.offered(0, 549))
    assert np.array_equal(crashed.history.regret, whole.history.regret[:549])
    assert RecordRound(crashed, 549).finish().trace.events


def test_code_that_credits_its_own_pick_refuses_the_spoiler(written):
    own_pick = LEADER.format(arguments="reward", step="[np.argmax(self.totals)] += reward")
    with pytest.raises(PolicyError, match="cannot play the spoiler"):
        play(against_spoiler(written(own_pick)))
