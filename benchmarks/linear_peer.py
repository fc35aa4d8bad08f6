"""LinUCB beside pymab's: the same decisions from the same history, and rounds per CPU second.

pymab is no dependency of the project, so give it an environment of its own:

    python -m venv peers
    peers/bin/pip install . pymab==2.0.1
    peers/bin/python benchmarks/linear_peer.py

There are 5 arms and 10 features, α = λ = 1. The best of three repeats counts, on one core. pymab
runs on its Rust engine, and is timed both with drawn contexts and with a fixed one, which spares it
the drawing. Ours draws its contexts, and gathers all the curves of the Compare view.
"""

import time

import numpy as np
import pymab
from pymab.policies import LinUCBPolicy

from bandit_gui.model import Experiment, compare, play, policy, setting

ARMS, FEATURES, HORIZON = 5, 10, 2000
THETAS = np.random.default_rng(0).normal(size=(ARMS, FEATURES)) / FEATURES**0.5
PROBLEM = setting("contextual", thetas=THETAS.tolist(), sd=0.5)
OURS = Experiment((), [policy("linucb", alpha=1)], HORIZON, runs=1000, setting=PROBLEM)


def theirs() -> LinUCBPolicy:
    return LinUCBPolicy(n_arms=ARMS, n_features=FEATURES, alpha=1.0, l2=1.0)


def compare_decisions(runs: int) -> None:
    same, ties, worst = 0, 0, 0.0
    for number in range(runs):
        run, peer = play(OURS, run=number), theirs()
        for t, x in enumerate(run.environment.contexts_in(0, HORIZON), 1):
            context, arm = np.tile(x, (ARMS, 1)), int(run.history.arms[t - 1])
            scores = peer.upper_confidence_bounds(context)
            top = np.flatnonzero(scores >= scores.max() - 1e-12)
            same, ties = same + (arm in top), ties + (len(top) > 1)
            worst = max(worst, np.abs(scores - run.choice(t).index).max())
            peer.update(action=arm, reward=float(run.history.rewards[t - 1]), context=context)
    print(f"{same:,} of {runs * HORIZON:,} decisions agree ({ties} among tied, untried arms)")
    print(f"the largest difference between two upper bounds is {worst:.1e}")


def with_pymab(provider: object, runs: int) -> None:
    pymab.Experiment(
        environment=pymab.LinearContextualEnvironment(THETAS, provider, pymab.GaussianReward(0.5)),
        policies={"linucb": theirs()},
        config=pymab.ExperimentConfig(horizon=HORIZON, n_replicates=runs, seed=0, backend="rust"),
    ).run()


def pace(work, runs: int) -> float:
    times = []
    for _ in range(3):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return runs * HORIZON / min(times)


if __name__ == "__main__":
    compare_decisions(5)
    ours = pace(lambda: compare(OURS, workers=1), OURS.runs)
    print(f"ours: {ours:,.0f} rounds a second")
    for provider in (
        pymab.GaussianContextProvider(ARMS, FEATURES, std=FEATURES**-0.5),
        pymab.FixedContextProvider(np.full((ARMS, FEATURES), FEATURES**-0.5)),
    ):
        rate = pace(lambda provider=provider: with_pymab(provider, 100), 100)
        print(f"pymab, {type(provider).__name__}: {rate:,.0f}; ours makes {ours / rate:.1f} times")
