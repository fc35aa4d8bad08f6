"""The two regrets, the decomposition, and the summaries that charts draw."""

import math

import numpy as np
import pytest

from bandit_gui.model import Bernoulli, Change, Discrete, Experiment, Gaussian, play, policy
from bandit_gui.model.simulation.experiment import Intervention
from bandit_gui.model.simulation.run import LocalRun
from bandit_gui.model.simulation.run_simulator import RunSpec

MEANS = np.array([0.2, 0.7, 0.5, 0.7])
EXPERIMENT = Experiment([Gaussian(mean, 1) for mean in MEANS], [policy("uniform")], 700)


def forced(experiment, arms):
    what_ifs = [Intervention(round=t, arm=arm) for t, arm in enumerate(arms, 1)]
    run = LocalRun(RunSpec(experiment.but(interventions=what_ifs)))
    run.advance(experiment.horizon)
    return run.history


def test_pseudo_regret_is_the_sum_of_gaps_and_decomposes_by_arm():
    history, gaps = play(EXPERIMENT).history, 0.7 - MEANS
    assert history.pseudo_regret == pytest.approx(gaps[history.arms].cumsum())
    assert (np.diff(history.pseudo_regret) >= 0).all()
    assert history.regret_per_round[99] == history.pseudo_regret[99] / 100
    assert history.regrets_after(0) == (0, 0)
    for start, stop in [(0, None), (0, 0), (100, 600), (650, 9999)]:
        pulls, regret = history.by_arm(start, stop)
        assert pulls.tolist() == [(history.arms[start:stop] == arm).sum() for arm in range(4)]
        assert regret == pytest.approx(gaps * pulls)
        assert regret[1] == regret[3] == 0


def test_realised_regret_is_against_the_best_arm_in_hindsight_on_the_same_luck():
    offered = np.array([forced(EXPERIMENT, [arm] * 700).rewards for arm in range(4)])
    history = play(EXPERIMENT).history
    np.testing.assert_array_equal(history.rewards, offered[history.arms, np.arange(700)])
    expected = offered.cumsum(axis=1).max(axis=0) - history.rewards.cumsum()
    assert history.realised_regret == pytest.approx(expected)


def test_realised_regret_can_fall_while_pseudo_regret_stays_zero():
    arms = [Discrete([0.6], script=[0, 1]), Discrete([0.5])]
    history = forced(Experiment(arms, [policy("greedy")], 2), [0, 0])
    assert history.pseudo_regret.tolist() == [0, 0]
    assert history.realised_regret.tolist() == [0.5, 0]


def test_realised_regret_is_negative_when_switching_beats_every_single_arm():
    changes = [Change(3, 0, {"p": 0}), Change(3, 1, {"p": 1})]
    experiment = Experiment([Bernoulli(1), Bernoulli(0)], [policy("greedy")], 4, changes=changes)
    history = forced(experiment, [0, 0, 1, 1])
    assert history.realised_regret.tolist() == [0, 0, -1, -2]
    assert history.pseudo_regret.tolist() == [0, 0, 0, 0]


def test_two_identical_gaussian_arms_have_realised_regret_but_no_pseudo_regret():
    experiment = Experiment([Gaussian(1, 2)] * 2, [policy("greedy")], 25)
    finals = np.array([play(experiment, run=run).history.regrets_after(25) for run in range(600)])
    assert not finals[:, 0].any()
    assert finals[:, 1].mean() == pytest.approx(2 * math.sqrt(25 / math.pi), abs=1.3)


def test_a_tally_keeps_up_with_a_growing_history():
    run = LocalRun(RunSpec(EXPERIMENT))
    for rounds in (0, 5, 333, 700):
        run.advance(rounds)
        tally = run.history.binned(700, 64)
        assert len(tally.pulls) <= 64
        expected = np.zeros_like(tally.pulls)
        np.add.at(expected, (np.arange(rounds) // tally.width, run.history.arms), 1)
        np.testing.assert_array_equal(tally.pulls, expected)
        assert tally.regret == pytest.approx(expected * (0.7 - MEANS))
