"""Pulls per CPU second on one core, beside pymab and xbandits, all measured in one run.

The peers are no dependencies of the project, so give them an environment of their own:

    python -m venv peers
    peers/bin/pip install . pymab==2.0.1 xbandits==0.0.1.dev0
    peers/bin/python benchmarks/peers.py [--runs 1000] [--pymab-runs 30] [--repeats 3]

The workload is the ten Bernoulli arms of Garivier and Cappé, for 10,000 rounds. Each library is
timed through its public interface, drawing the rewards included; the best of the repeats counts.
Ours also gathers all the curves of the Compare view. pymab plays one run after another, so it is
given fewer runs; `--pymab-runs 1000` shows that this leaves its rate alone, in some minutes. The
mean regrets show that all do the same work.
"""

import argparse
import time
from functools import partial

import numpy as np
import pymab
from pymab import policies
from xbandits.algo import ucb
from xbandits.core import rollout

from bandit_gui.model import policy, preset
from bandit_gui.model.comparison.compare import compare

WORKLOAD = preset("garivier-cappe-ten-arms")
MEANS = np.array([arm.mean for arm in WORKLOAD.arms])
PYMAB_POLICIES = {
    "ucb": partial(policies.UCBPolicy, c=2.0),
    "thompson": policies.BernoulliThompsonSamplingPolicy,
    "kl-ucb": partial(policies.KLUCBPolicy, c=1e-12, tolerance=1e-4),  # it refuses c = 0
}


def with_ours(kind: str, runs: int) -> float:
    comparison = compare(WORKLOAD.but(policies=[policy(kind)], runs=runs), workers=1)
    return comparison.results[0].pseudo_regret.mean


def with_pymab(kind: str, runs: int) -> float:
    result = pymab.Experiment(
        environment=pymab.BanditEnvironment(means=MEANS, reward_model=pymab.BernoulliReward()),
        policies={kind: PYMAB_POLICIES[kind](n_arms=len(MEANS))},
        config=pymab.ExperimentConfig(horizon=WORKLOAD.horizon, n_replicates=runs, seed=0),
    ).run()
    return result.cumulative_regret[-1].item()


def with_xbandits(kind: str, runs: int) -> float:
    """It is fastest on a table of truth values whose rounds lie together in memory."""
    rng, table = np.random.default_rng(0), np.empty((WORKLOAD.horizon, runs, len(MEANS)), bool)
    for one_round in table:
        np.less(rng.random(one_round.shape), MEANS, out=one_round)
    arms = rollout.play(table.swapaxes(0, 1), ucb.initialize, ucb.select_arm, ucb.update)
    return (MEANS.max() - MEANS)[arms].sum() / runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--pymab-runs", type=int, default=30)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(f"{'policy':10}{'library':17}{'runs':>6}{'pulls/s':>12}{'regret':>9}{'ours ÷ it':>11}")
    for kind in PYMAB_POLICIES:
        entrants = [("Bandit Explorer", with_ours, options.runs)]
        entrants += [("xbandits", with_xbandits, options.runs)] * (kind == "ucb")  # its only policy
        entrants += [("pymab", with_pymab, options.pymab_runs)]
        rates = []
        for library, play, runs in entrants:
            times = []
            for _ in range(options.repeats):
                began = time.process_time()
                regret = play(kind, runs)
                times.append(time.process_time() - began)
            rates.append(runs * WORKLOAD.horizon / min(times))
            figures = f"{runs:6}{rates[-1]:12,.0f}{regret:9.1f}{rates[0] / rates[-1]:10.1f}×"
            print(f"{kind:10}{library:17}{figures}", flush=True)


if __name__ == "__main__":
    main()
