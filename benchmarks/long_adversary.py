"""A million rounds against an adversary whose best arm changes a quarter of the way in.

    python benchmarks/long_adversary.py

It is too long for the tests. Any overflow, division by zero or NaN stops it with an error.
Four runs say nothing of a mean here: single runs of Exp3 and Tsallis-INF differ by 100,000s.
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
for result in comparison.results:
    assert np.isfinite(result.final_regret).all()
    print(f"{result.label:20} regrets {result.final_regret.round()}")
