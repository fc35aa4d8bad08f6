"""Thompson sampling for rewards of 0 or 1, as a plain class with random numbers of its own."""

import numpy as np


class Thompson:
    def __init__(self, n_arms, rng, prior=1.0):
        self.rng = rng
        self.wins = np.full(n_arms, float(prior))
        self.losses = np.full(n_arms, float(prior))

    def select(self, t):
        self.scores = self.rng.beta(self.wins, self.losses)
        return self.scores.argmax()

    def update(self, arm, reward):
        self.wins[arm] += reward
        self.losses[arm] += 1 - reward
