"""A comparison is its single runs, however the work is dealt."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_gui.model import (
    Bernoulli,
    Beta,
    Change,
    Discrete,
    Experiment,
    Exponential,
    Gaussian,
    Policy,
    StudentT,
    Uniform,
    play,
    policy,
)
from bandit_gui.model.comparison.batch import Batch, grid
from bandit_gui.model.comparison.compare import ComparisonJob, compare
from bandit_gui.model.comparison.results import QUANTILES, curve_metrics
from bandit_gui.model.policies.picking import argmax_random_ties, sample
from bandit_gui.model.settings import DEFAULT_SETTING
from bandit_gui.model.simulation.experiment import Intervention
from tests.built_ins import BANDIT_KINDS

BUILT_IN = [policy(kind) for kind in BANDIT_KINDS]
FEW = [policy("ucb"), policy("epsilon-greedy"), policy("softmax")]
COINS = [Bernoulli(0.3), Bernoulli(0.55), Bernoulli(0.5)]
WORLDS = {
    "coins": Experiment(COINS, BUILT_IN, 530),
    "scripts and changes": Experiment(
        [Beta(2, 3, script=[1, 0.1]), Bernoulli(0.6, script=[0] * 40), Uniform(0.1, 0.7)],
        FEW,
        600,
        changes=[Change(t, 1, {"p": p}) for t, p in [(1, 0.7), (77, 0.1), (513, 1), (601, 0)]],
    ),
    "heavy tails": Experiment([StudentT(0, 2, 1), Exponential(0.3), Discrete([0, 1])], FEW, 520),
    "testbed": Experiment(
        [Gaussian(0, 1)] * 4, FEW, 520, testbed=Gaussian(0, 1), changes=[Change(99, 0, {"mean": 2})]
    ),
    "testbed of coins": Experiment(COINS, FEW, 60, testbed=Uniform(0, 1)),
    "many arms": Experiment([Bernoulli(i / 400) for i in range(300)], FEW, 350),
    "fewer rounds than arms": Experiment(COINS, FEW, 2),
}


def numbers(result):
    """Everything a result holds, as bytes."""
    curves = [
        part
        for metric in curve_metrics(DEFAULT_SETTING)
        for part in vars(result.curve(metric)).values()
    ]
    finals = [result.final_pseudo_regret, result.final_realised_regret]
    arrays = [*curves, *finals, result.mean_pulls, result.regret_by_arm]
    return [array.tobytes() for array in arrays if array is not None]


@pytest.mark.parametrize("name", WORLDS)
def test_run_n_is_the_single_run_n_to_the_last_bit(name):
    experiment = WORLDS[name].but(runs=130, seed=5)
    for index, result in enumerate(compare(experiment, workers=1).results):
        for run in (0, 129):
            history = play(experiment, index, run).history
            assert result.final_pseudo_regret[run] == history.pseudo_regret[-1], result.label
            assert result.final_realised_regret[run] == history.realised_regret[-1], result.label


@pytest.mark.parametrize("name", ["scripts and changes", "testbed"])
def test_curves_and_decomposition_are_those_of_the_single_runs(name):
    experiment = WORLDS[name].but(policies=FEW[:1], runs=35)
    (result,) = compare(experiment).results
    runs = [play(experiment, 0, run) for run in range(35)]
    rounds = result.curve().rounds

    def since_last_point(values):
        return np.diff(np.cumsum(values)[rounds - 1], prepend=0) / np.diff(rounds, prepend=0)

    def readings(run):
        history = run.history
        best = [run.environment.segment(t).gaps[arm] == 0 for t, arm in enumerate(history.arms, 1)]
        return {
            "pseudo_regret": history.pseudo_regret[rounds - 1],
            "realised_regret": history.realised_regret[rounds - 1],
            "regret_per_round": history.regret_per_round[rounds - 1],
            "average_reward": since_last_point(history.rewards),
            "best_arm_share": since_last_point(best),
        }

    expected = [readings(run) for run in runs]
    for metric in curve_metrics(DEFAULT_SETTING):
        values, curve = np.array([each[metric] for each in expected]), result.curve(metric)
        assert curve.mean == pytest.approx(values.mean(axis=0))
        assert curve.stderr == pytest.approx(values.std(axis=0, ddof=1) / math.sqrt(35))
        if "regret" in metric:
            assert curve.quantiles == pytest.approx(np.quantile(values, QUANTILES, 0), abs=1e-4)
    pulls, regret = np.mean([run.history.by_arm() for run in runs], axis=0)
    assert result.mean_pulls == pytest.approx(pulls)
    assert result.regret_by_arm == pytest.approx(regret)


def test_results_ignore_the_workers_the_other_policies_and_the_slicing():
    experiment = Experiment([Gaussian(m, 1) for m in (0, 0.3, 0.1)], FEW, 300, runs=1500)
    alone = compare(experiment.but(policies=FEW[1:2]), workers=1).results[0]
    assert len(set(alone.final_realised_regret)) > 1400  # no two runs share their luck
    with ThreadPoolExecutor(2) as threads:
        for workers in (3, 40):
            result = compare(experiment, workers=workers, executor=threads).results[1]
            assert numbers(result) == numbers(alone)
    job = ComparisonJob(experiment, workers=1)
    while not job.advance(0):
        pass
    assert numbers(job.result().results[1]) == numbers(alone)
    fewer = compare(experiment.but(runs=7)).results[1]
    assert fewer.final_realised_regret.tolist() == alone.final_realised_regret[:7].tolist()


def test_every_policy_plays_on_after_travelling_to_another_process():
    experiment = WORLDS["coins"].but(horizon=260, runs=4)
    batch = Batch(experiment, range(len(BUILT_IN)), range(4), [260], chunk=4)
    for _ in range(len(BUILT_IN) * 7 + 3):
        batch.step()
    reports = pickle.loads(pickle.dumps(batch)).advance(math.inf)
    for report, result in zip(reports, compare(experiment, workers=1).results, strict=True):
        assert report.ending.values[1].tolist() == result.final_realised_regret.tolist()


def test_interventions_never_apply():
    experiment = Experiment(COINS, FEW[:1], 50, runs=2)
    forced = experiment.but(interventions=[Intervention(t, 0, 9.0) for t in range(1, 30)])
    assert numbers(compare(forced).results[0]) == numbers(compare(experiment).results[0])


def test_a_class_that_cannot_play_in_lockstep_gets_one_run_at_a_time():
    @dataclass
    class Scalar(Policy):
        lockstep = False

        def choose(self, t):
            return np.array([self.means.argmax()])

    experiment = Experiment(COINS, [Scalar(), policy("ucb")], 30, runs=5)
    finals = compare(experiment).results[0].final_pseudo_regret
    assert finals.tolist() == [play(experiment, 0, r).history.pseudo_regret[-1] for r in range(5)]


def test_summary_of_greedy_against_ucb():
    arms = [Bernoulli(0.5), Bernoulli(0.8)]
    policies = [policy("greedy"), policy("ucb", sigma=0.5), policy("greedy")]
    comparison = compare(Experiment(arms, policies, 400, runs=401))
    greedy, ucb, twin = comparison.results
    assert (greedy.label, twin.label, comparison.best) == ("Greedy (1)", "Greedy (3)", 1)
    paired = greedy.final_pseudo_regret - ucb.final_pseudo_regret
    behind = comparison.difference(0)
    assert [behind.mean, behind.stderr] == pytest.approx(
        [paired.mean(), paired.std(ddof=1) / 401**0.5]
    )
    assert vars(comparison.difference(0, 2)) == {"mean": 0, "stderr": 0}
    assert greedy.final_pseudo_regret[greedy.worst_run] == pytest.approx(0.3 * 399)
    assert ucb.final_pseudo_regret[ucb.median_run] == np.median(ucb.final_pseudo_regret)
    assert greedy.regret_by_arm == pytest.approx(comparison.gaps * greedy.mean_pulls)
    shares = comparison.distribution(bins=10).shares[0]
    assert shares.sum() == pytest.approx(1)
    assert min(shares[0], shares[-1]) > 0.08 > shares[1:-1].max()  # greedy's two humps


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 10**7))
def test_the_grid_suits_both_a_linear_and_a_logarithmic_axis(horizon):
    rounds = np.array(grid(horizon))
    steps = np.diff(rounds)
    assert (rounds[0], rounds[-1]) == (1, horizon)
    assert len(rounds) < 600
    assert (steps >= 1).all()
    assert (steps <= np.maximum(1, np.minimum(rounds[:-1] / 20, horizon / 100))).all()


@pytest.mark.parametrize("n_arms", [2, 3, 255, 256, 1000])
def test_picking_for_many_runs_is_picking_for_each(n_arms):
    rng = np.random.default_rng(n_arms)
    scores, rolls = rng.integers(1, 3, (n_arms, 140)).astype(float), rng.random(140)
    scores[:, :2], rolls[:2] = 1, (0, np.nextafter(1, 0))
    for pick in (argmax_random_ties, sample):
        alone = [pick(scores[:, [run]], rolls[[run]])[0] for run in range(140)]
        assert pick(scores, rolls).tolist() == alone
        assert alone[:2] == [0, n_arms - 1]
