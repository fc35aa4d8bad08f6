"""The policies with features: one run's speed, a comparison's memory, and the accuracy of V⁻¹.

    python benchmarks/linear.py speed
    python benchmarks/linear.py memory RUNS [WORKERS]
    python benchmarks/linear.py accuracy

Memory is the peak of the sum over all processes, sampled from /proc, so it needs Linux. Accuracy
compares the widths √(xᵀV⁻¹x) after a million rounds with those from exact fractions.
"""

import multiprocessing
import sys
import threading
import time
from fractions import Fraction
from pathlib import Path

import numpy as np

from bandit_gui.model import Experiment, compare, play, policy, setting
from bandit_gui.model.rng import Dice

KINDS = ("linucb", "linear-thompson", "linear-greedy")


def experiment(kind: str, arms: int, dimension: int, runs: int = 1) -> Experiment:
    vectors = np.random.default_rng(0).normal(size=(arms + 1, dimension)) / dimension**0.5
    theta, *rows = vectors.tolist()
    keys = {"thetas": rows} if kind == "contextual" else {"theta": theta, "features": rows}
    return Experiment((), [*map(policy, KINDS)], 10_000, runs, setting=setting(kind, **keys))


def speed() -> None:
    for kind in ("linear", "contextual"):
        for index, name in enumerate(KINDS):
            began = time.process_time()
            rounds = len(play(experiment(kind, 5, 10), index).history)
            print(f"{kind}, {name}: {rounds / (time.process_time() - began):,.0f} rounds a second")


def memory(runs: str, workers: str = "1") -> None:
    peak = [0]

    def megabytes(process: object) -> int:
        return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * 4096 // 10**6

    def watch() -> None:
        while True:
            others = [child.pid for child in multiprocessing.active_children()]
            peak[0] = max(peak[0], sum(map(megabytes, ["self", *others])))
            time.sleep(0.05)

    threading.Thread(target=watch, daemon=True).start()
    large, began = experiment("contextual", 10, 128, int(runs)), time.perf_counter()
    compare(large.with_only(large.policies[0]), workers=int(workers))
    print(f"{peak[0]} MB, {time.perf_counter() - began:.0f} s")


def accuracy() -> None:
    cases = {
        "far apart": [[1, 0], [0.5, 0.75]],
        "collinear": [[1, 2], [0.5, 1]],
        "almost collinear, and large": [[1000, 1000], [1000, 1000.001]],
    }
    for name, features in cases.items():
        linear = setting("linear", theta=[0, 0], features=features)
        model = Experiment((), [policy("linucb")], 1, setting=linear).informed(policy("linucb"))
        model = model.start(2, 10**6, Dice(0, [0]))
        for t in range(1, 10**6 + 1):
            model.update(t, np.array([t % 2]), np.zeros(1))
        x = np.array([[*map(Fraction, row)] for row in features])
        (a, b), (_, c) = np.eye(2, dtype=int) + x.T @ x * 500_000
        inverse = np.array([[c, -b], [-b, a]]) / (a * c - b * b)
        exact = np.array([float(row @ inverse @ row) for row in x]) ** 0.5
        print(f"{name}: relative error {np.abs(model.widths(1)[:, 0] / exact - 1).max():.1e}")


if __name__ == "__main__":
    {"speed": speed, "memory": memory, "accuracy": accuracy}[sys.argv[1]](*sys.argv[2:])
