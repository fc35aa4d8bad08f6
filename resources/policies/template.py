"""Your own policy. It starts out as UCB1.

Change it and save, and the run is played again.
"""

import math


class MyPolicy:
    def __init__(self, n_arms, horizon, rng):
        # rng is a NumPy generator, seeded for this run.
        self.pulls = [0] * n_arms
        self.sums = [0.0] * n_arms
        # Optional: the charts draw per-arm lists named
        # scores, lower, upper or probabilities.
        self.scores = [math.inf] * n_arms

    def select(self, t):
        """The arm to play. t counts from 1, and arms from 0."""
        for arm, pulls in enumerate(self.pulls):
            if pulls > 0:  # an untried arm's score stays infinite
                mean = self.sums[arm] / pulls
                bonus = math.sqrt(2 * math.log(t) / pulls)
                self.scores[arm] = mean + bonus
        return self.scores.index(max(self.scores))

    def update(self, arm, reward):
        """Learn from the pull. Prints are kept, round by round."""
        self.pulls[arm] += 1
        self.sums[arm] += reward
