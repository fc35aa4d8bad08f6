"""Your own policy. It starts out as UCB1: change it, save, and the run is played again."""

import math


class MyPolicy:
    def __init__(self, n_arms, horizon, rng):
        # Keep whichever of the three you need. rng is a NumPy generator, seeded for this run.
        self.pulls = [0] * n_arms
        self.sums = [0.0] * n_arms
        # Optional: the charts draw per-arm lists named scores, lower, upper or probabilities.
        self.scores = [math.inf] * n_arms

    def select(self, t):
        """Return the arm to play in round t. Rounds count from 1, and arms from 0."""
        for arm, pulls in enumerate(self.pulls):
            if pulls > 0:  # an untried arm keeps its infinite score, so it goes first
                mean = self.sums[arm] / pulls
                bonus = math.sqrt(2 * math.log(t) / pulls)
                self.scores[arm] = mean + bonus
        return self.scores.index(max(self.scores))

    def update(self, arm, reward):
        """Learn from the arm that was played. Whatever you print is kept, round by round."""
        self.pulls[arm] += 1
        self.sums[arm] += reward
