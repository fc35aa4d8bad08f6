"""From scores or probabilities, (arms, runs), to one arm a run, given a uniform roll for each."""

import numpy as np

from bandit_gui.model.arrays import Floats, Integers, sum_over_arms


def argmax_random_ties(scores: Floats, rolls: Floats) -> Integers:
    """Of the n arms that share a run's top score, number ⌊roll·n⌋."""
    top = scores == scores.max(axis=0)
    if len(rolls) == 1:  # stepping spends its time on calls, not on arithmetic
        tied: Integers = top.ravel().nonzero()[0]
        pick = int(rolls[0] * len(tied))
        return tied[pick : pick + 1]
    ranks = top.cumsum(axis=0)
    arms: Integers = (ranks <= rolls * ranks[-1]).sum(axis=0)
    return arms


def sample(probabilities: Floats, rolls: Floats) -> Integers:
    cumulative = probabilities.cumsum(axis=0)
    arms: Integers = (cumulative[:-1] <= rolls * cumulative[-1]).sum(axis=0)
    return arms


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(axis=0))  # shifted, so nothing overflows
    probabilities: Floats = weights / sum_over_arms(weights)
    return probabilities
