"""How long a breakpoint takes to search 100,000 played rounds, and how promptly it can pause.

Method: ten Bernoulli arms are played to the horizon first, untimed. Each line then collects every
hit among those rounds, as a search that finds none must, in slices of 10 ms. It prints the CPU
time in all and of the longest slice. `--policy KIND`, which can be repeated, picks other policies.
"""

import argparse
import time

from bandit_gui.model import Bernoulli, Experiment, play, policy
from bandit_gui.model.debugging.breakpoints import Breakpoint
from bandit_gui.model.debugging.check import Check
from bandit_gui.model.debugging.job import Job
from bandit_gui.model.debugging.over_time import OverTime
from bandit_gui.model.debugging.search import Marks, problem

SLICE = 0.01
EXPRESSIONS = [
    "t > 100 and counts[1] < 5",
    "max(abs(means - true_means)) > 0.2",
    "index[arm] > 2",
    "upper[1] - lower[1] < 0.01",
    "probabilities[arm] < 0.01",
]


def report(name: str, job: Job) -> None:
    slices, done = [], False
    while not done:
        began = time.process_time()
        done = job.advance(SLICE)
        slices.append(time.process_time() - began)
    print(f"  {name:40}{sum(slices):7.2f} s   longest slice {1000 * max(slices):3.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", action="append", metavar="KIND")
    parser.add_argument("--rounds", type=int, default=100_000)
    options = parser.parse_args()
    points = [
        Breakpoint("round", round=options.rounds),
        Breakpoint("arm", arm=0),
        Breakpoint("suboptimal"),
        Breakpoint("leader"),
        Breakpoint("miss"),
        Breakpoint("regret", value=100),
        Breakpoint("realised-regret", value=100),
        *(Breakpoint("expression", expression=text) for text in EXPRESSIONS),
    ]
    arms = [Bernoulli(0.05 * number) for number in range(1, 11)]
    for kind in options.policy or ["ucb", "kl-ucb", "thompson"]:
        run = play(Experiment(arms, [policy(kind)], horizon=options.rounds))
        print(f"{kind}, {options.rounds:,} rounds")
        for point in points:
            if problem(point, run) is None:
                report(point.describe(run.environment.names), Marks(run, [point]))
        report("Sample the chart over time", OverTime(run, 1, options.rounds))
        report("Check against itself", Check(run, policy(kind)))


if __name__ == "__main__":
    main()
