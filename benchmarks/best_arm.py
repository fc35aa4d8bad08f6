"""The speed of the best-arm setting on one core, in CPU seconds.

python benchmarks/best_arm.py
"""

import time

from bandit_gui.model import Bernoulli, Experiment, compare, play, policy, setting

ARMS = [Bernoulli(p) for p in (0.3, 0.21, 0.2, 0.19, 0.18)]
RACE = Experiment(ARMS, [policy("ucb")], 100_000, 1000, setting=setting("best-arm", delta=0.1))


def timed(work, *arguments, **keys):
    began = time.process_time()
    return work(*arguments, **keys), time.process_time() - began


if __name__ == "__main__":
    print("| Policy | Cap | 1,000 runs | Pulls | One run, rounds a second |\n|---|--:|--:|--:|--:|")
    for kind, cap in (
        ("track-and-stop", 100_000),
        ("track-and-stop", 10_000_000),
        ("kl-lucb", 100_000),
        ("round-robin", 100_000),
    ):
        race = RACE.with_only(policy(kind)).but(horizon=cap)
        comparison, seconds = timed(compare, race, workers=1)
        pulls = comparison.results[0].stopping_time.mean * race.runs
        runs = [timed(play, race, run=run) for run in range(5)]
        pace = sum(len(run.history) for run, _ in runs) / sum(taken for _, taken in runs)
        print(
            f"| {race.policies[0].name} | {cap:,} | {seconds:.1f} s | {pulls:,.0f} | {pace:,.0f} |"
        )
