import pytest

from bandit_gui.model import (
    Bernoulli,
    Experiment,
    Gaussian,
    InputError,
    Uniform,
    dumps,
    loads,
    policy,
)
from bandit_gui.model.comparison.compare import compare
from bandit_gui.model.comparison.sweep_results import SweepJob, run_sweep
from bandit_gui.model.comparison.sweep_variants import suggested, sweepable, variant
from bandit_gui.model.formats.presets import presets
from bandit_gui.model.simulation.sweep import Sweep
from tests.built_ins import BANDIT_KINDS

ARMS = [Bernoulli(0.3), Bernoulli(0.8), Uniform(0, 1)]
BASE = Experiment(ARMS, [policy("ucb"), policy("etc", m=2), policy("greedy")], 40, runs=40)


@pytest.mark.parametrize(
    ("sweep", "title", "last"),
    [
        (Sweep([10, 25]), "Horizon", BASE.but(horizon=25)),
        (
            Sweep([*range(1, 36)], policy=1, parameter="M"),  # over the limit of 32 policies
            "m of Explore-then-commit",
            BASE.with_policy(1, policy("etc", m=35)),
        ),
        (Sweep([0, 0.9], arm=0, parameter="p"), "p of Arm 1", BASE.with_arm(0, Bernoulli(0.9))),
        (Sweep([2], arm=2, parameter="mean"), "mean of Arm 3", BASE.with_arm(2, Uniform(1.5, 2.5))),
        (Sweep([0.1], arm=1, parameter="gap"), "Δ of Arm 2", BASE.with_arm(1, Bernoulli(0.4))),
        (
            Sweep([0, 0.1], parameter="gap"),
            "Gap Δ",
            BASE.but(arms=[Bernoulli(0.7), Bernoulli(0.8), Uniform(0.2, 1.2)]),
        ),
    ],
)
def test_a_point_of_a_sweep_is_the_comparison_at_that_value(sweep, title, last):
    result = run_sweep(BASE, sweep, workers=1)
    assert result.title == title
    assert variant(BASE, sweep, sweep.values[-1]) == last
    for line, expected in zip(result.lines, compare(last).results, strict=True):
        assert line.mean[-1] == pytest.approx(expected.pseudo_regret.mean, rel=1e-12)
        assert line.stderr[-1] == pytest.approx(expected.pseudo_regret.stderr, abs=1e-12)
    assert loads(dumps(BASE.but(sweeps=[sweep]))).sweeps == (sweep,)


def test_a_sweep_fills_in_point_by_point():
    job = SweepJob(BASE, Sweep([10, 40]), workers=1)
    assert job.result().lines[0].least is None
    while job.result().lines[0].least is None:
        job.advance(0)
    assert [mean > 0 for mean in job.result().lines[0].mean] == [True, False]
    assert (job.finish().result().lines[0].mean > 0).all()


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        (Sweep([1], 0, parameter="sigm"), "UCB: unknown parameter 'sigm'; did you mean 'sigma'"),
        (Sweep([1], 2, parameter="epsilon"), "Greedy has no number to sweep"),
        (Sweep([1], 3, parameter="m"), "there is no policy 4, only 3"),
        (Sweep([1, 2.5], 1, parameter="m"), "item 2 of values: m must be a whole number, not 2.5"),
        (Sweep([1e8]), "horizon must be at most 10,000,000"),
        (Sweep([0.9], parameter="gap"), "Arm 1: its mean must lie from 0 to 1, not at −0.1"),
        (Sweep([-1], parameter="gap"), "gap must be at least 0"),
    ],
)
def test_an_unfit_sweep_says_why(sweep, message):
    with pytest.raises(InputError, match=message):
        run_sweep(BASE, sweep)


def test_means_that_a_testbed_draws_cannot_be_swept():
    testbed = BASE.but(arms=[Gaussian(0, 1)] * 2, testbed=Gaussian(0, 1))
    with pytest.raises(InputError, match="the testbed draws the means"):
        run_sweep(testbed, Sweep([1], arm=0, parameter="mean"))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("values = []", "sweep 1: give 1 to 1,000 values, not 0"),
        ("values = [1]\npolicy = 1\narm = 1", "a policy or an arm, not both"),
        ("values = [1]\npolicy = 1", "parameter is missing"),
        ('values = [1]\nparameter = "m"', "say which policy or arm has it"),
    ],
)
def test_a_malformed_sweep_is_refused_on_loading(lines, message):
    with pytest.raises(InputError, match=message):
        loads(f"{dumps(BASE)}\n[[sweep]]\n{lines}")


def test_every_parameter_has_a_suggested_range():
    built_in = [policy(kind) for kind in BANDIT_KINDS]
    cases = [(BASE.but(policies=[each]), {"policy": 0}) for each in built_in]
    cases += [(BASE, {"arm": 0}), (BASE, {"arm": 2}), (BASE, {})]
    cases += [(experiment, {"arm": 1}) for experiment in presets().values()]
    for experiment, owner in cases:
        for parameter in sweepable(experiment, **owner):
            assert len(suggested(experiment, parameter, **owner).values) >= 3, parameter
