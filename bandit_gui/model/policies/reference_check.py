"""What a policy could have played in a round, whatever its ties and its random numbers.

A policy with a rule of its own keeps a subclass of `ReferenceCheck` in its own file.
"""

from typing import Any

import numpy as np

from bandit_gui.model.arrays import Flags, Floats
from bandit_gui.model.choice import Choice

ROUNDING = 1e-9  # relative: the same formula, worked in another order


def near_top(scores: Floats, slack: float = 0.0) -> Flags:
    """The arms whose score is the highest, give or take rounding."""
    top = float(scores.max())
    if np.isinf(top):
        return np.asarray(scores == top)
    # A score near 0 can be the difference of numbers near 1, and carry their rounding.
    return scores >= top - max(slack, ROUNDING * abs(top), 1e-15)


class ReferenceCheck:
    """Follows one run with a started built-in. Ask about a round, then let it `learn` the round."""

    def __init__(self, policy: Any) -> None:
        self.policy = policy
        self.randomised = False  # whether it chooses at random, beyond breaking ties

    def allowed(self, t: int) -> Flags:
        if self.policy.opening:
            return np.asarray(self.policy.counts[:, 0] == 0)
        return self._allowed(t)

    def objection(self, choice: Choice, arm: int, names: list[str]) -> str:
        """Why the built-in, whose own choice is `choice`, could not play `arm`."""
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
        return np.asarray(np.arange(self.policy.n_arms) == self.policy.choose(t)[0])

    def _objection(self, choice: Choice, arm: int, names: list[str]) -> str:
        return f"{names[arm]} had no chance of being drawn." if self.randomised else choice.reason


def outscored(scores: Floats, what: str, arm: int, names: list[str]) -> str:
    best = int(scores.argmax())
    digits = next(
        (d for d in range(4, 17) if f"{scores[arm]:.{d}g}" != f"{scores[best]:.{d}g}"), 17
    )
    low, high = (f"{scores[i]:.{digits}g}".replace("inf", "∞") for i in (arm, best))
    return f"The {what} of {names[arm]} is {low}, under the {high} of {names[best]}."


class IndexCheck(ReferenceCheck):
    def __init__(self, policy: Any, slack: float = 0.0) -> None:
        super().__init__(policy)
        self.slack = slack  # how exactly the index is defined

    def _allowed(self, t: int) -> Flags:
        return near_top(self.policy.index(t)[:, 0], self.slack)

    def _objection(self, choice: Choice, arm: int, names: list[str]) -> str:
        assert choice.index is not None
        return outscored(choice.index, self.policy.index_name, arm, names)


class RandomisedCheck(ReferenceCheck):
    def __init__(self, policy: Any) -> None:
        super().__init__(policy)
        self.randomised = True

    def _allowed(self, t: int) -> Flags:
        return np.asarray(self.policy.probabilities(t)[:, 0] > 0)

    def chances(self, t: int, arm: int) -> Floats | None:
        return None if self.policy.opening else self.policy.probabilities(t)[:, 0]
