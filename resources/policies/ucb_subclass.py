"""A UCB with an adjustable bonus, as a subclass: it plays many runs at once, like a built-in."""

from dataclasses import dataclass

import numpy as np

from bandit_gui.model import UpperBoundPolicy


@dataclass
class ScaledUCB(UpperBoundPolicy):
    c: float = 1.0

    def bonus(self, t):
        return self.c * np.sqrt(np.log(t) / self.counts)
