"""A million rounds against an adversary whose best arm changes a quarter of the way in.

    python benchmarks/long_adversary.py

It is too long for the tests. Any overflow, division by zero or NaN stops it with an error.
"""

import numpy as np

from bandit_gui.model import Bernoulli, Change, Experiment, compare, policy, setting

ROUNDS = 1_000_000
KINDS = ("follow-the-leader", "hedge", "exp3", "exp3-ix", "tsallis-inf")
experiment = Experiment(
    [Bernoulli(1), Bernoulli(0), Bernoulli(0.5)],
    [*map(policy, KINDS), policy("hedge", eta=1), policy("exp3", eta=1)],
    ROUNDS,
    runs=4,
    changes=[Change(ROUNDS // 4 + 1, 0, {"p": 0}), Change(ROUNDS // 4 + 1, 1, {"p": 1})],
    setting=setting("adversarial", feedback="full"),
)
with np.errstate(over="raise", divide="raise", invalid="raise"):
    comparison = compare(experiment, workers=1)
for index, result in enumerate(comparison.results):
    assert np.isfinite(result.final_regret).all()
    bounds = [round(float(bound.at(ROUNDS))) for bound in comparison.bounds(index)]
    print(f"{result.label:20} regrets {result.final_regret.round()}, bounds on the mean {bounds}")
