"""Random numbers depend on their address alone."""

import numpy as np
from scipy import stats

from bandit_gui.model.rng import BLOCK, Dice, Noise, Streams


def rolls(dice, rounds):
    """(rounds, kinds of roll, runs)"""
    return np.array(
        [
            np.vstack(
                [dice.uniform(t), dice.uniform(t, 1), dice.uniforms(t, 2, 2), dice.normals(t, 2, 2)]
            )
            for t in rounds
        ]
    )


def test_rounds_can_be_asked_in_any_order_and_again():
    rounds, dice = [1, BLOCK, BLOCK + 1, 10_000_000, 2], Dice(7, [0])
    np.testing.assert_array_equal(rolls(dice, rounds), rolls(dice, rounds[::-1])[::-1])


def test_a_run_s_rolls_ignore_the_runs_beside_it():
    rounds = [1, 2, BLOCK + 5]
    alone, together = rolls(Dice(7, [41]), rounds), rolls(Dice(7, range(100)), rounds)
    np.testing.assert_array_equal(alone[..., 0], together[..., 41])


def test_no_two_seeds_runs_dice_rounds_or_arms_share_a_number():
    drawn = []
    for seed in (0, 1, 2**63 - 1):
        runs = [0, 1, 99_999]
        drawn.append(rolls(Dice(seed, runs), [1, 2, BLOCK + 1]))
        for block in (0, 1, 10_000_000 // BLOCK):
            noise = Noise(Streams(seed), runs, 3, block)
            drawn += [
                noise.uniform,
                noise.normal,
                *(rng.random(BLOCK) for rng in noise.generators(0)),
            ]
    numbers = np.concatenate([block.ravel() for block in drawn])
    assert len(np.unique(numbers)) == len(numbers)


def test_rolls_follow_their_laws_and_are_uncorrelated():
    drawn = rolls(Dice(0, range(10)), range(1, 2001))
    assert stats.kstest(drawn[:, :4].ravel(), "uniform").pvalue > 0.001
    assert stats.kstest(drawn[:, 4:].ravel(), "norm").pvalue > 0.001
    series = np.vstack([drawn[1:].reshape(1999, -1).T, drawn[:-1].reshape(1999, -1).T])
    assert np.abs(np.corrcoef(series) - np.eye(len(series))).max() < 0.11


def test_an_arm_keeps_its_noise_when_another_is_added():
    few, more = (Noise(Streams(3), [0, 5], n_arms, 1) for n_arms in (2, 3))
    np.testing.assert_array_equal(few.uniform, more.uniform[:, :2])
    np.testing.assert_array_equal(few.normal, more.normal[:, :2])
