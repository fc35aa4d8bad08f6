"""Each kind of arm against SciPy's law of the same name."""

import math
import pickle

import numpy as np
import pytest
from scipy import stats

from bandit_gui.model import (
    Bernoulli,
    Beta,
    Discrete,
    Experiment,
    Exponential,
    Gaussian,
    InputError,
    StudentT,
    Uniform,
    policy,
)
from bandit_gui.model.rng import Noise, Streams
from bandit_gui.model.settings.arms import ARM_KINDS
from bandit_gui.model.settings.arms_environment import Change

RATINGS = stats.rv_discrete(values=([1, 2, 5], [0.25, 0.25, 0.5]))
LAWS = [  # the arm, its law, its sub-Gaussian σ
    (Bernoulli(0.1), stats.bernoulli(0.1), 0.5),
    (Gaussian(-2, 3), stats.norm(-2, 3), 3),
    (Uniform(2, 6), stats.uniform(2, 4), 2),
    (Beta(2, 5), stats.beta(2, 5), 0.5),
    (Discrete([5, 1, 99, 2], [4, 2, 0, 2]), RATINGS, 2),
    (Exponential(4), stats.expon(scale=4), None),
    (StudentT(1, 3, 2), stats.t(3, 1, 2), None),
]
every_arm = pytest.mark.parametrize(("arm", "law", "sigma"), LAWS, ids=[a.kind for a, *_ in LAWS])


def rewards(arm):
    return arm.rewards(Noise(Streams(0), range(60), 2, 0), 1).ravel().astype(float)


def test_every_kind_is_tested_here():
    assert {arm.kind for arm, *_ in LAWS} == set(ARM_KINDS)


@every_arm
def test_mean_range_and_sigma(arm, law, sigma):
    assert arm.mean == pytest.approx(law.mean())
    assert arm.range == tuple(law.support())
    assert arm.sigma == sigma


@every_arm
def test_rewards_follow_the_law(arm, law, sigma):
    paid, points = rewards(arm), law.ppf(np.linspace(0.01, 0.99, 50))
    assert (paid[:, None] <= points).mean(axis=0) == pytest.approx(law.cdf(points), abs=0.012)
    assert arm.range[0] <= paid.min() and paid.max() <= arm.range[1]


@pytest.mark.parametrize("kind", ARM_KINDS.values())
def test_moving_the_mean_keeps_the_rest(kind):
    arm = kind(**kind.example, name="Mine", script=[1])
    moved = arm.with_mean(0.37)
    assert moved.mean == pytest.approx(0.37)
    assert (type(moved), moved.name, moved.script) == (kind, "Mine", (1,))
    assert moved.sigma == pytest.approx(arm.sigma)


@pytest.mark.parametrize(
    "arm", [Bernoulli(0), Bernoulli(1), Gaussian(0.1, 0), Uniform(3, 3), Discrete([0.1] * 3)]
)
def test_a_constant_arm_pays_exactly_its_mean(arm):
    assert set(rewards(arm)) == {arm.mean}


@pytest.mark.parametrize(
    ("kind", "values", "message"),
    [
        (Bernoulli, [1.2], "p must be at most 1, not 1.2"),
        (Bernoulli, [math.nan], "p must be a finite number"),
        (Gaussian, [0, -1], "sd must be at least 0"),
        (Uniform, [2, 1], "must not be under low"),
        (Beta, [0, 1], "a must be above 0"),
        (Discrete, [[]], "at least one"),
        (Discrete, [[1, 2], [1]], "2 values but 1 weights"),
        (Discrete, [[1, 2], [0, 0]], "must not all be 0"),
        (Exponential, [0], "mean must be above 0"),
        (StudentT, [0, 1, 1], "df must be above 1"),
    ],
)
def test_a_bad_value_is_named(kind, values, message):
    with pytest.raises(InputError, match=message):
        kind(*values)


def test_a_moved_discrete_arm_is_the_arm_with_moved_values():
    values = np.random.default_rng(1).normal(size=50)
    arm = Discrete(values, [0, *range(49)], name="A")
    for mean in (0.3, -7.1):
        values = np.round(values + (mean - arm.mean), 12)
        arm, written = arm.with_mean(mean), Discrete(values, arm.weights, name="A")
        assert arm == written == pickle.loads(pickle.dumps(arm))
        assert (arm.mean, arm.range) == (written.mean, written.range)
        paid = [each.rewards(Noise(Streams(0), [0], 1, 0), 0) for each in (arm, written)]
        assert np.array_equal(*paid)


def test_drawn_discrete_arms_share_their_values_through_changes():
    arm, n = Discrete(range(5_000)), 5_000
    changes = [Change(5, 0, {"weights": [1] + [0] * (n - 1)}), Change(5, 1, {"values": range(n)})]
    experiment = Experiment([arm, arm], [policy("ucb")], 9, changes=changes, testbed=Gaussian(0, 1))
    runs = [experiment.environment_of(run) for run in range(20)]
    for run in runs:
        before, after = (segment.means for segment in run.segments)
        assert after == pytest.approx([before[0] - (n - 1) / 2, (n - 1) / 2])
    assert len(pickle.dumps(runs)) < 2 * len(pickle.dumps(runs[:1]))
