"""Jobs: partial results, worker processes, cancelling, and users' policies."""

import multiprocessing
import subprocess
import sys
import textwrap
import time

import numpy as np
import psutil
import pytest

from bandit_gui.model import Bernoulli, Experiment, InputError, play, policy
from bandit_gui.model.comparison.compare import ComparisonJob, compare
from bandit_gui.model.comparison.scheduling import built_in
from bandit_gui.model.comparison.sweep_results import run_sweep
from bandit_gui.model.simulation.sweep import Sweep

SMALL = Experiment([Bernoulli(0.5), Bernoulli(0.6)], [policy("ucb"), policy("greedy")], 60, runs=20)
ENDLESS = SMALL.but(horizon=10**7, runs=1000)


def until(condition, job=None):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        if job:
            job.advance(0)
        time.sleep(0.01)


@pytest.fixture
def new_processes():
    before = set(multiprocessing.active_children())
    return lambda: set(multiprocessing.active_children()) - before


@pytest.fixture
def eager_pool(monkeypatch):
    """Processes are started for any job, so that a short one can try them."""
    monkeypatch.setattr(built_in, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr(built_in, "_TRIAL_SECONDS", 0)


def test_a_job_can_be_read_before_it_starts_and_its_curves_grow():
    job = ComparisonJob(ENDLESS, workers=1)
    blank = job.result()
    assert (blank.best, blank.results[0].worst_run, job.progress) == (None, None, 0)
    assert blank.results[0].curve().quantiles.shape == (5, 0)
    assert np.isnan(blank.difference(0).mean)
    assert not blank.distribution().shares.any()
    for _ in range(20):
        assert not job.advance(0)
    job.close()
    assert job.done and job.cancelled and job.advance(0.01) and 0 < job.progress < 1
    for result in job.result().results:
        curve = result.curve()
        assert (result.runs, curve.rounds.tolist()) == (0, list(range(1, 11)))
        assert curve.mean[1] == pytest.approx(0.1) == curve.quantiles[2, 1]


def test_a_small_job_starts_no_process_and_reports_its_progress(new_processes):
    seen = []
    compare(SMALL, workers=2, progress=lambda share: seen.append((share, new_processes())))
    assert seen[-1] == (1, set())


@pytest.mark.parametrize("workers", [0, -1, 1.5])
def test_a_bad_worker_count_is_refused(workers):
    with pytest.raises(InputError, match="workers must be"):
        compare(SMALL, workers=workers)


@pytest.mark.parametrize("killed", [False, True])
def test_processes_give_the_same_result_even_if_one_is_killed(eager_pool, new_processes, killed):
    experiment = SMALL.but(horizon=3000, runs=200)
    job = ComparisonJob(experiment, workers=2)
    job.advance(0)  # the warm-up
    job.advance(0)
    builtin = job._parts[0]
    builtin._pool_is_up.result(60)
    job.advance(0)
    assert len(builtin.futures) == len(new_processes()) == 2
    if killed:
        new_processes().pop().kill()
    pairs = zip(job.finish().result().results, compare(experiment, workers=1).results, strict=True)
    for ours, expected in pairs:
        assert ours.final_pseudo_regret.tolist() == expected.final_pseudo_regret.tolist()
        assert ours.curve().stderr.tolist() == expected.curve().stderr.tolist()
    assert not job.cancelled
    until(lambda: not new_processes())


def test_cancelling_leaves_no_process(new_processes):
    job = ComparisonJob(ENDLESS, workers=2)
    until(lambda: job._parts[0].futures, job)
    assert new_processes()
    job.close()
    until(lambda: not new_processes())


def test_workers_skip_the_main_script_and_die_with_their_parent(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        textwrap.dedent("""
            import multiprocessing, time
            from bandit_gui.model import preset
            from bandit_gui.model.comparison.compare import ComparisonJob
            job = ComparisonJob(preset().but(horizon=10**7), workers=2)
            while not job._parts[0].futures:
                job.advance(0.01)
            print(*(child.pid for child in multiprocessing.active_children()), flush=True)
            time.sleep(60)
        """)
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE) as parent:
        try:
            workers = [psutil.Process(int(pid)) for pid in parent.stdout.readline().split()]
        finally:
            parent.kill()
    assert len(workers) == 2

    def gone(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(lambda: all(map(gone, workers)))


PLAIN = """
    import os

    class Mine:
        def __init__(self, rng, trouble="None", arm=0):
            assert os.getpid() != {pid}
            self.rng, self.trouble, self.arm, self.wins = rng, trouble, arm, 0

        def select(self, t):
            if t == 5 and self.wins == 0:
                exec(self.trouble)
            return self.arm if t < 9 else int(self.rng.integers(2))

        def update(self, arm, reward):
            self.wins += reward
"""
SUBCLASS = """
    import numpy as np
    from bandit_gui.model import UpperBoundPolicy

    class Mine(UpperBoundPolicy):
        def bonus(self, t):
            return np.sqrt(2 * np.log(t) / self.counts)
"""


@pytest.fixture
def mine(tmp_path):
    def make(source=PLAIN, **keywords):
        path = tmp_path / f"mine{len(source)}.py"
        path.write_text(textwrap.dedent(source.format(pid=psutil.Process().pid)))
        return policy("python", file=str(path), **keywords)

    return make


def test_users_policies_meet_the_same_rewards_in_other_processes(mine, new_processes):
    experiment = SMALL.but(policies=[policy("ucb"), mine(SUBCLASS), mine()])
    ucb, subclass, plain = compare(experiment).results
    assert subclass.final_realised_regret.tolist() == ucb.final_realised_regret.tolist()
    assert subclass.curve().mean == pytest.approx(ucb.curve().mean)
    single = play(experiment, 2, 19)
    single.close()
    assert plain.final_realised_regret[19] == single.history.realised_regret[-1]
    until(lambda: not new_processes())


@pytest.mark.parametrize("trouble", ["1 / 0", "os._exit(3)", "while True: pass"])
def test_a_failing_policy_names_its_run_and_round_and_spares_the_others(mine, trouble):
    experiment = SMALL.but(policies=[mine(trouble=trouble, time_limit=0.5), policy("ucb")], runs=40)
    # The trouble comes in the first run in which arm 1 pays nothing four times.
    first = experiment.reward_table(range(40)).rewards(0, 4)[:, 0].sum(axis=0).tolist().index(0)
    assert first > 1
    comparison = compare(experiment, workers=1)
    failed, ucb = comparison.results
    assert str(failed.failure).startswith(f"Run {first + 1}, round 5")
    assert (failed.runs, ucb.runs, ucb.failure, comparison.best) == (first, 40, None, 1)


def test_an_argument_of_a_users_policy_can_be_swept(mine):
    experiment = SMALL.but(policies=[mine(arm=0)], horizon=8, runs=3)
    (line,) = run_sweep(experiment, Sweep([0, 1, 2], 0, parameter="arm"), workers=1).lines
    assert line.mean == pytest.approx([0.8, 0, np.nan], nan_ok=True)
    assert "not an arm" in str(line.failures[2])
