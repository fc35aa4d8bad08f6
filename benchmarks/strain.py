"""Large discrete arms, and a long saved run.

    xvfb-run -a python benchmarks/strain.py [--rounds 1000000]

Two discrete arms of 100,000 values are compared under a testbed, and swept over 100 means, each in
a fresh process with one worker; it prints that process's peak memory (on Linux).

Then UCB on ten Bernoulli arms is saved at its last round and opened in the window. It prints the
seconds from Open until that round's history and regret are painted, and until the policy's numbers
are, by the clock and in CPU time. Last, it saves the large arms over a file with a comment.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bandit_gui.model import (
    Bernoulli,
    Discrete,
    Experiment,
    Gaussian,
    Sweep,
    compare,
    play,
    policy,
    run_sweep,
)
from bandit_gui.model.formats.experiment_file import dumps
from bandit_gui.model.formats.saving import Bookmark, Work, save_work
from bandit_gui.model.simulation.recording import Recording


def large_arms() -> Experiment:
    arms = [Discrete(values) for values in np.random.default_rng(0).random((2, 100_000))]
    return Experiment(arms, [policy("ucb")], horizon=200, runs=20)


def peak_megabytes(testbed_runs: int | None) -> float:
    if testbed_runs:
        compare(large_arms().but(testbed=Gaussian(0, 1), runs=testbed_runs), workers=1)
    else:
        run_sweep(large_arms(), Sweep(np.linspace(0, 1, 100), arm=0, parameter="mean"), workers=1)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def open_long_run(path: Path, rounds: int) -> None:
    from bandit_gui.ui.app import application, build_window

    experiment = Experiment([Bernoulli(p / 20) for p in range(1, 11)], [policy("ucb")], rounds)
    history = play(experiment).history
    recording = Recording(history.arms, history.rewards)
    save_work(path, Work(experiment, Bookmark(round=rounds), recording))
    app, window = application(), build_window()
    window.show()
    app.processEvents()
    playback, clock, cpu = window.workspace.playback, time.perf_counter(), time.process_time()

    def report(what: str, shown: Callable[[], bool]) -> None:
        while not shown():
            app.processEvents()
        window.repaint()
        print(f"{what}: {time.perf_counter() - clock:.1f} s, CPU {time.process_time() - cpu:.1f} s")

    window.files.open(path)
    report(f"History and regret at round {rounds:,}", lambda: playback.frame.round == rounds)
    report("The policy's numbers", lambda: playback.frame.choice.index is not None)
    window.close()


def save_with_comment(path: Path) -> None:
    work = Work(large_arms())
    path.write_text("# A comment\n" + dumps(work.experiment))
    for words, source in (("with a comment", path), ("without", None)):
        began = time.process_time()
        save_work(path, work, comments_from=source)
        print(f"Saving 200,000 values {words}: CPU {time.process_time() - began:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description="Large discrete arms, and a long saved run.")
    parser.add_argument("--rounds", type=int, default=1_000_000)
    rounds = parser.parse_args().rounds
    for runs in (100, 500, None):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            name = f"Testbed, {runs} runs" if runs else "Sweep of 100 means"
            print(f"{name}: {pool.apply(peak_megabytes, [runs]):.0f} MB", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        open_long_run(Path(folder, "long.bandit"), rounds)
        save_with_comment(Path(folder, "large.bandit"))


if __name__ == "__main__":
    main()
