import numpy as np
import pytest

from bandit_gui.model import Bernoulli, Change, Experiment, Gaussian, InputError, Uniform, policy
from bandit_gui.model.simulation.experiment import Intervention
from bandit_gui.model.simulation.sweep import Sweep

THREE = Experiment(
    [Bernoulli(0.1), Bernoulli(0.2), Bernoulli(0.3)],
    [policy("ucb"), policy("greedy")],
    100,
    changes=[Change(5, 0, {"p": 0.9}), Change(6, 2, {"p": 0.8})],
    interventions=[Intervention(3, arm=0), Intervention(4, arm=2, policy=1)],
    sweeps=[Sweep((0.5, 1), policy=0, parameter="sigma")],
)


def test_removing_an_arm_drops_what_points_at_it_and_renumbers_the_rest():
    two = THREE.without_arm(0)
    assert two.changes == (Change(6, 1, {"p": 0.8}),)
    assert two.interventions == (Intervention(4, arm=1, policy=1),)
    assert two.sweeps == THREE.sweeps


def test_removing_a_policy_does_the_same():
    one = THREE.without_policy(0)
    assert (one.interventions, one.sweeps) == ((Intervention(4, arm=2),), ())


def test_changes_go_only_when_their_arm_takes_another_kind():
    assert THREE.with_arm(0, Bernoulli(0.6)).changes == THREE.changes
    assert THREE.with_arm(0, Gaussian(0, 1)).changes == THREE.changes[1:]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda: THREE.without_arm(0).without_arm(0), "2 to 1,000 arms, not 1"),
        (lambda: THREE.but(arms=THREE.arms * 334), "2 to 1,000 arms, not 1,002"),
        (lambda: THREE.but(policies=THREE.policies * 17), "1 to 32 policies, not 34"),
        (lambda: THREE.but(changes=THREE.changes * 501), "at most 1,000 changes"),
        (lambda: THREE.but(sweeps=THREE.sweeps * 10_001), "at most 10,000 sweeps"),
        (lambda: THREE.but(horizon=10**400), "horizon must be at most 10,000,000"),
        (lambda: THREE.but(title="x" * 5001), "title is over 5,000 characters"),
        (lambda: THREE.but(testbed=Gaussian(0, 1)), "the mean of Arm 1"),
        (lambda: Intervention(3), "an arm, a reward or both"),
    ],
)
def test_refused_edits(edit, message):
    with pytest.raises(InputError, match=message):
        edit()


def test_the_limits_themselves_are_allowed():
    largest = Experiment([Bernoulli(0.5)] * 1000, [policy("ucb")] * 32, 10_000_000, 100_000)
    assert largest.names[-1] == "Arm 1000"


def test_a_testbed_draws_means_by_seed_and_run():
    bed = Experiment([Bernoulli(0.5)] * 600, [policy("ucb")], 10, testbed=Uniform(0.2, 0.4))

    def means(experiment, run):
        return experiment.environment_of(run).segments[0].means

    first = means(bed, 0)
    assert len(set(first)) == 600 and first.min() >= 0.2 and first.max() <= 0.4
    assert np.array_equal(first, means(bed.but(title="again"), 0))
    assert not np.isin(first, [means(bed, 1), means(bed.but(seed=1), 0)]).any()
