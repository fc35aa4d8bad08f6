"""A policy that holds much history plays in smaller batches, with the same results."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bandit_gui.model import Bernoulli, Experiment, policy
from bandit_gui.model.comparison.compare import compare
from bandit_gui.model.comparison.scheduling import built_in

WINDOW = policy("sliding-window-ucb", window=1200)
EXPERIMENT = Experiment([Bernoulli(0.5), Bernoulli(0.6)], [WINDOW], horizon=1250, runs=1024)


def played(experiment):
    tracemalloc.start()
    try:
        return compare(experiment, workers=1).results[0], tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_the_history_in_play_keeps_to_its_allowance(monkeypatch):
    whole, much = played(EXPERIMENT)
    monkeypatch.setattr(built_in, "HISTORY_IN_PLAY", 3_100_000)
    cut, little = played(EXPERIMENT)
    assert much - little > 9_000_000  # three quarters of 1,024 windows of 12 kB
    assert np.array_equal(cut.final_pseudo_regret, whole.final_pseudo_regret)


def test_other_policies_and_workers_change_no_digit_of_it(monkeypatch):
    monkeypatch.setattr(built_in, "HISTORY_IN_PLAY", 1_000_000)
    alone = EXPERIMENT.but(runs=70)
    beside = alone.but(policies=[policy("greedy"), WINDOW])
    one = compare(alone, workers=1).results[0].curve()
    with ThreadPoolExecutor(1) as executor:
        other = compare(beside, workers=3, executor=executor).results[1].curve()
    assert np.array_equal(one.mean, other.mean) and np.array_equal(one.stderr, other.stderr)
