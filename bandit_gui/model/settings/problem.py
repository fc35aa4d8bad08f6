"""What a setting tells a policy before the first round."""

from dataclasses import dataclass
from typing import Literal

# Earn the most; name the best arm within the horizon; or name it as soon as that is safe.
Goal = Literal["regret", "budget", "confidence"]


@dataclass(frozen=True)
class Problem:
    """A started policy has it as `self.problem`. It holds nothing of the truth."""

    goal: Goal = "regret"
    delta: float | None = None  # the chance of a wrong answer that is allowed
    sigma: float | None = None  # evidence is Gaussian with this sd; without one it is Bernoulli

    @property
    def seeks_best_arm(self) -> bool:
        return self.goal != "regret"

    @property
    def horizon_name(self) -> str:
        return {"regret": "Horizon", "budget": "Budget", "confidence": "Cap"}[self.goal]

    @property
    def arguments(self) -> dict[str, object]:
        """What a user's constructor is given, if it names it."""
        return {} if self.delta is None else {"delta": self.delta}


LEAST_REGRET = Problem()
