"""What a built-in policy could have played in a round, whatever its ties and its luck."""

import numpy as np

from bandit_gui.model.arrays import Flags, Floats
from bandit_gui.model.choice import Choice, brief, plural
from bandit_gui.model.policies import IndexPolicy, Policy, RandomisedPolicy
from bandit_gui.model.policies.bayesian import GaussianThompson, Thompson
from bandit_gui.model.policies.elimination import SuccessiveElimination
from bandit_gui.model.policies.explore_then_commit import ExploreThenCommit
from bandit_gui.model.policies.greedy import CoinGreedy
from bandit_gui.model.policies.kl_ucb import KLUCB

ROUNDING = 1e-9  # relative: the same formula, worked in another order
KL_ACCURACY = 2e-6  # each of two indices is defined only to 1e-6


def near_top(scores: Floats, slack: float = 0.0) -> Flags:
    """The arms whose score is the highest, give or take rounding."""
    top = float(scores.max())
    if np.isinf(top):
        return np.asarray(scores == top)
    # A score near 0 can be the difference of numbers near 1, and carry their rounding.
    return scores >= top - max(slack, ROUNDING * abs(top), 1e-15)


class ReferenceCheck:
    """Follows one run with a started built-in. Ask about a round, then let it `learn` the round."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.randomised = False  # whether luck, beyond ties, has a say in its choices

    def allowed(self, t: int) -> Flags:
        if self.policy.opening:
            return np.asarray(self.policy.counts[:, 0] == 0)
        return self._allowed(t)

    def objection(self, choice: Choice, arm: int, names: list[str]) -> str:
        """Why the built-in, whose own account of the round is `choice`, could not play `arm`."""
        if self.policy.opening:
            assert choice.arm is not None
            return f"{names[choice.arm]} has not been tried, and each arm is played once first."
        return self._objection(choice, arm, names)

    def chances(self, t: int, arm: int) -> Floats | None:
        """The distribution that `arm` is a draw from if the policy is right, where one is known."""
        return None

    def learn(self, t: int, arm: int, reward: float, forced: bool) -> None:
        self.policy.update(t, np.array([arm]), np.array([reward]))

    def _allowed(self, t: int) -> Flags:
        raise NotImplementedError

    def _objection(self, choice: Choice, arm: int, names: list[str]) -> str:
        return f"{names[arm]} had no chance of being drawn."


def _outscored(scores: Floats, what: str, arm: int, names: list[str]) -> str:
    best = int(scores.argmax())
    digits = next(
        (d for d in range(4, 17) if f"{scores[arm]:.{d}g}" != f"{scores[best]:.{d}g}"), 17
    )
    low, high = (f"{scores[i]:.{digits}g}".replace("inf", "∞") for i in (arm, best))
    return f"The {what} of {names[arm]} is {low}, under the {high} of {names[best]}."


class IndexCheck(ReferenceCheck):
    policy: IndexPolicy

    def _allowed(self, t: int) -> Flags:
        slack = KL_ACCURACY if isinstance(self.policy, KLUCB) else 0.0
        return near_top(self.policy.index(t)[:, 0], slack)

    def _objection(self, choice: Choice, arm: int, names: list[str]) -> str:
        assert choice.index is not None
        return _outscored(choice.index, self.policy.index_name, arm, names)


class RandomisedCheck(ReferenceCheck):
    policy: RandomisedPolicy

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self.randomised = True

    def _allowed(self, t: int) -> Flags:
        return self.policy.probabilities(t)[:, 0] > 0

    def chances(self, t: int, arm: int) -> Floats | None:
        return None if self.policy.opening else self.policy.probabilities(t)[:, 0]


class EpsilonCheck(RandomisedCheck):
    policy: CoinGreedy

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self.randomised = self.policy.exploration(1) > 0

    def _allowed(self, t: int) -> Flags:
        return near_top(self.policy.values()[:, 0]) | self.randomised

    def _objection(self, choice: Choice, arm: int, names: list[str]) -> str:
        return _outscored(self.policy.values()[:, 0], "estimate", arm, names)

    def chances(self, t: int, arm: int) -> Floats | None:
        tied = near_top(self.policy.values()[:, 0]).sum() > 1  # the tie rule would set the chances
        return None if tied and self.policy.exploration(t) < 1 else super().chances(t, arm)


class PosteriorCheck(ReferenceCheck):
    """Any arm can get the highest draw, with a chance that has no closed form.

    So it draws many choices of its own, and adds the policy's. If the policy is right, its choice
    is equally likely to be any one of the lot, so their shares are exactly its chances given them.
    """

    policy: Thompson | GaussianThompson

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self.randomised = True
        self._generator = np.random.default_rng([policy.dice.seed, policy.dice.runs[0]])
        self._size = (policy.n_arms, min(200, max(20, 2000 // policy.n_arms)))
        self._posterior_known = True

    def _allowed(self, t: int) -> Flags:
        return np.ones(self.policy.n_arms, dtype=bool)

    def chances(self, t: int, arm: int) -> Floats | None:
        policy = self.policy
        if policy.opening or not self._posterior_known:
            return None
        if isinstance(policy, Thompson):
            draws = self._generator.beta(1 + policy.wins, 1 + policy.losses, self._size)
        else:
            draws = self._generator.normal(policy.means, policy.spread(), self._size)
        picks = np.append(draws.argmax(axis=0), arm)
        return np.bincount(picks, minlength=policy.n_arms) / len(picks)

    def learn(self, t: int, arm: int, reward: float, forced: bool) -> None:
        super().learn(t, arm, reward, forced)
        if isinstance(self.policy, Thompson) and 0 < reward < 1:
            self._posterior_known = False  # the policy tossed a coin that we cannot see


class CommitCheck(ReferenceCheck):
    """Any order that gives each arm its m pulls; then any best arm, and that one for good."""

    policy: ExploreThenCommit

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self._committed_in: int | None = None
        self._disturbed = False

    def allowed(self, t: int) -> Flags:
        policy, arms = self.policy, np.arange(self.policy.n_arms)
        if t <= policy.exploring_rounds:
            # After a forced pull, keeping to the rotation and evening the counts are both right.
            in_turn = self._disturbed & (arms == policy.choose(t)[0])
            return np.asarray((policy.counts[:, 0] < policy.m) | in_turn)
        if self._committed_in is None:
            kept = near_top(policy.verdict[:, 0])
        else:
            kept = arms == policy.committed[0]
        return np.asarray(kept | (policy.counts[:, 0] == 0))  # forced pulls can leave one untried

    def objection(self, choice: Choice, arm: int, names: list[str]) -> str:
        policy, end = self.policy, self.policy.exploring_rounds
        if choice.round <= end:
            pulls = plural(policy.m, "pull")
            return f"{names[arm]} has had its {pulls}, and exploring lasts until round {end:,}."
        if self._committed_in is None:
            return _outscored(policy.verdict[:, 0], f"estimate after round {end:,}", arm, names)
        kept = names[policy.committed[0]]
        return f"The policy committed to {kept} in round {self._committed_in:,}, and must keep it."

    def learn(self, t: int, arm: int, reward: float, forced: bool) -> None:
        policy = self.policy
        self._disturbed |= forced
        free = t > policy.exploring_rounds and self._committed_in is None and not forced
        if free and np.isfinite(policy.verdict[arm, 0]):
            self._committed_in, policy.committed = t, np.array([arm])
        super().learn(t, arm, reward, forced)


class EliminationCheck(ReferenceCheck):
    """Each live arm once a sweep, in any order."""

    policy: SuccessiveElimination

    def _allowed(self, t: int) -> Flags:
        return self.policy.waiting[:, 0].copy()

    def _objection(self, choice: Choice, arm: int, names: list[str]) -> str:
        assert choice.arm is not None and choice.upper is not None
        if self.policy.live[arm, 0]:
            return f"{names[arm]} has had its turn in this sweep, and {names[choice.arm]} has not."
        return (
            f"{names[arm]} was dropped after {plural(int(choice.counts[arm]), 'pull')}, when its "
            f"upper bound ({brief(choice.upper[arm])}) fell under the best lower bound."
        )


def referee_for(policy: Policy) -> ReferenceCheck:
    """A built-in outside these families needs a referee of its own; a test tries every kind."""
    match policy:
        case ExploreThenCommit():
            return CommitCheck(policy)
        case SuccessiveElimination():
            return EliminationCheck(policy)
        case Thompson():
            return PosteriorCheck(policy)
        case GaussianThompson() if policy.sigma > 0:
            return PosteriorCheck(policy)
        case CoinGreedy():
            return EpsilonCheck(policy)
        case RandomisedPolicy():
            return RandomisedCheck(policy)
        case IndexPolicy():
            return IndexCheck(policy)
    raise TypeError(f"no referee knows the rule of {policy.kind}")
