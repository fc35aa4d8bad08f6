"""Faults that other bandit software has had, each with its right value."""

import numpy as np
import pytest

from bandit_gui.model import Bernoulli, Discrete, Experiment, play, policy
from bandit_gui.model.choice import Motive
from bandit_gui.model.policies.ucb import reference_interval
from bandit_gui.model.rng import Dice


def after(kind, *rewards_by_arm, runs=1, **parameters):
    """A policy whose arms have paid these rewards."""
    player = policy(kind, **parameters).start(len(rewards_by_arm), 1000, Dice(0, range(runs)))
    pulls = [(arm, reward) for arm, rewards in enumerate(rewards_by_arm) for reward in rewards]
    for t, (arm, reward) in enumerate(pulls, 1):
        player.update(t, np.full(runs, arm), np.full(runs, float(reward)))
    return player


@pytest.mark.parametrize("runs", [1, 30])
@pytest.mark.parametrize("kind", ["greedy", "ucb", "kl-ucb", "bayes-ucb", "action-value"])
@pytest.mark.parametrize(
    ("scores", "expected"), [((1, 1, 1), (1000, 1000, 1000)), ((1, 0, 1), (1500, 0, 1500))]
)
def test_ties_are_broken_evenly(kind, runs, scores, expected):
    never_exploring = {"epsilon": 0} if kind == "action-value" else {}
    player = after(kind, *([score] for score in scores), runs=runs, **never_exploring)
    arms = np.concatenate([player.select(t) for t in range(4, 4 + 3000 // runs)])
    assert np.bincount(arms) == pytest.approx(expected, rel=0.11)


@pytest.mark.parametrize("kind", ["ucb1-tuned", "ucb-v", "thompson"])
def test_the_order_of_an_arm_s_rewards_does_not_matter(kind):
    choice = after(kind, [1, 0, 0, 1, 0, 0, 1], [0, 0, 0, 0, 1, 1, 1]).explain(15, "AB")
    first_term = next(iter(choice.terms.values()))
    assert first_term[0] == first_term[1]
    assert (choice.motive is Motive.TIE) == (kind != "thompson")


def test_an_idle_arm_s_bound_keeps_growing():
    player = after("ucb", [1, 0], [1])
    assert [player.index(t)[0, 0] for t in (10, 20)] == pytest.approx([2.0174, 2.2308], abs=5e-5)


def test_the_round_and_the_pull_count_are_not_swapped():
    choice = after("ucb", [1] * 6 + [0] * 2, [1, 0]).explain(10, "AB")
    assert choice.index == pytest.approx([1.5087, 2.0174], abs=5e-5)
    assert (choice.arm, choice.motive) == (1, Motive.EXPLORING)
    assert choice.reason.startswith("A has the best estimate (0.750), but B has only 2 pulls")
    assert choice.working == r"0.500 + \sqrt{\frac{2 \cdot 1^2 \cdot \ln 10}{2}} = 2.017"


@pytest.mark.parametrize("sigma", [0, 1])
def test_an_untried_arm_comes_first_and_has_an_open_interval(sigma):
    choice = after("ucb", [1], [], [1], sigma=sigma).explain(3, "ABC")
    assert (choice.arm, choice.lower[1], choice.upper[1]) == (1, -np.inf, np.inf)
    np.testing.assert_equal(reference_interval(choice, sigma), (choice.lower, choice.upper))


def test_greedy_goes_by_means_not_sums():
    assert after("greedy", [1] * 30 + [0] * 70, [1] * 4 + [0]).select(106) == 1


@pytest.mark.parametrize(("means", "eta"), [((0.5, 0.6), 10), ((999, 1000), 1)])
def test_softmax_neither_rescales_nor_overflows(means, eta):
    chances = after("softmax", *([mean] for mean in means), eta=eta).probabilities(3)[:, 0]
    assert chances == pytest.approx([0.2689, 0.7311], abs=5e-5)


@pytest.mark.parametrize("chosen", [policy("exp3", eta=1), policy("gradient", step=4)])
def test_weights_stay_finite_in_a_long_run(chosen):
    run = play(Experiment([Bernoulli(0.4), Bernoulli(0.6)], [chosen], 50_000))
    assert run.choice(50_000).probabilities.sum() == pytest.approx(1)


def test_kl_bounds_at_the_ends():
    choice = after("kl-ucb", [0] * 10, [1] * 10).explain(100, "AB")
    assert choice.lower == pytest.approx([0, 0.6310], abs=5e-5)
    assert choice.upper == pytest.approx([0.3690, 1], abs=5e-5)
    assert (choice.lower[0], choice.upper[1]) == (0, 1)


def test_idle_arms_are_discounted_too():
    choice = after("discounted-ucb", [1], [0] * 10, gamma=0.9).explain(12, "AB")
    assert choice.terms["recent"][0] == pytest.approx(0.3487, abs=5e-5)


def test_an_estimate_outlives_a_count_that_has_faded_to_nothing():
    choice = after("discounted-ucb", [0.7], [0.9] * 400, gamma=0.1, sigma=0).explain(402, "AB")
    assert choice.index == pytest.approx([0.7, 0.9])


def test_a_constant_arm_has_no_variance():
    run = play(Experiment([Discrete([0.1]), Discrete([0.7])], [policy("ucb-v")], 300))
    for t in range(3, 300, 7):
        assert run.choice(t).terms["variance"].tolist() == [0, 0]
