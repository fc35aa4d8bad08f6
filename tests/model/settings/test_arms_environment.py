"""Arms over time: gaps, σ, changes and testbeds."""

import numpy as np
import pytest
from scipy import stats

from bandit_gui.model import (
    Bernoulli,
    Change,
    Discrete,
    Experiment,
    Exponential,
    Gaussian,
    InputError,
    Uniform,
    play,
    policy,
)
from bandit_gui.model.rng import BLOCK
from bandit_gui.model.settings.arms_environment import ArmsEnvironment


def test_its_sigma_is_the_largest_ever_in_force_or_none():
    arms = [Bernoulli(0.01), Gaussian(0, 0.3)]
    assert ArmsEnvironment(arms).sigma == 0.5
    assert ArmsEnvironment(arms, [Change(50, 1, {"sd": 2})]).sigma == 2
    assert ArmsEnvironment([*arms, Exponential(1)]).sigma is None


def test_several_arms_can_be_optimal_whatever_the_rounding():
    segment = ArmsEnvironment([Bernoulli(0.15), Uniform(0.1, 0.2), Bernoulli(0.05)]).segment(1)
    assert segment.gaps.tolist() == [0, 0, pytest.approx(0.1)]


def test_scripts_and_changes_can_take_an_arm_outside_the_unit_range():
    arms = [Bernoulli(0.5), Uniform(0, 1)]
    assert ArmsEnvironment(arms).arm_outside_unit_range is None
    assert ArmsEnvironment(arms, [Change(9, 1, {"high": 2})]).arm_outside_unit_range == 1
    assert ArmsEnvironment([Bernoulli(0.5, script=[2]), *arms]).arm_outside_unit_range == 0


def test_changes_add_up_in_the_order_of_their_rounds():
    changes = [Change(20, 0, {"sd": 3}), Change(10, 0, {"mean": 5}), Change(10, 1, {"mean": 7})]
    environment = ArmsEnvironment([Gaussian(0, 1)] * 2, changes)
    assert [segment.start for segment in environment.segments] == [1, 10, 20]
    assert environment.segment(9).means.tolist() == [0, 0]
    assert environment.segment(10).means.tolist() == [5, 7]
    assert environment.segment(20).arms[0] == Gaussian(5, 3)


@pytest.mark.parametrize("when", [1, 2, 100, BLOCK, BLOCK + 1, BLOCK + 2])
def test_a_change_pays_and_counts_from_its_very_round(when):
    changes = [Change(when, 0, {"values": (5,)})]
    experiment = Experiment(
        [Discrete([1]), Discrete([2])], [policy("uniform")], BLOCK + 50, changes=changes
    )
    history = play(experiment).history
    first = np.where(np.arange(1, BLOCK + 51) >= when, 5, 1)
    paid = np.where(history.arms == 0, first, 2)
    np.testing.assert_array_equal(history.rewards, paid)
    np.testing.assert_array_equal(history.pseudo_regret, np.cumsum(np.maximum(first, 2) - paid))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (Change(5, 2, {"p": 0.1}), "change 1: there is no arm 3"),
        (Change(5, 0, {"p": 2}), "change 1: p must be at most 1"),
        (Change(5, 0, {"mean": 0.1}), "change 1: unknown key 'mean'"),
        (Change(5, 0), "change 1: give a new value for p"),
    ],
)
def test_a_bad_change_is_named(change, message):
    with pytest.raises(InputError, match=message):
        ArmsEnvironment([Bernoulli(0.5)] * 2, [change])


def test_a_testbed_draws_every_mean_anew_for_each_run():
    experiment = Experiment([Gaussian(0, 1)] * 10, [policy("ucb")], 10, testbed=Gaussian(4, 2))
    means = np.array([experiment.environment_of(run).segment(1).means for run in range(100)])
    assert len(np.unique(means)) == means.size
    assert stats.kstest(means.ravel(), stats.norm(4, 2).cdf).pvalue > 0.001
    np.testing.assert_array_equal(play(experiment, run=7).environment.segment(1).means, means[7])
