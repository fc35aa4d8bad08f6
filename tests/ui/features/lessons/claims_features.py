"""What the pages of the sixth lecture claim. See claims.py."""

import numpy as np
from pytest import approx

from tests.ui.features.lessons.claims import A, B, D, page, straight, tex


def widths(choice):
    return choice.terms["bonus"]


@page("Arms as vectors")
def _(s, _):
    assert s.means.argmax() == B
    return ()


@page("The interval becomes an ellipse")
def _(start, pulled, later):
    before = widths(start.choice)
    assert start.choice.arm == B and widths(pulled.frame.after)[A] < 0.9 * before[A]
    assert later.pulls[D] == 0 and widths(later.choice)[D] < 0.6 * before[D]
    return ()


@page("The most hopeful θ")
def _(_, end):
    longest = np.linalg.eigh(end.choice.models.shape(0, 1))[1][:, -1]
    assert abs(longest @ end.experiment.setting.vectors[B]) < 0.3 and end.pulls[D] == 0
    xs, radius = end.experiment.setting.vectors, end.choice.models.radii[0]
    inverse = np.linalg.inv(np.eye(2) + xs.T * end.pulls @ xs)
    drawn = widths(end.choice) == approx(radius * np.diag(xs @ inverse @ xs.T) ** 0.5)
    return tex("1", drawn), end.pulls[B], end.n


@page("Or draw a θ")
def _(*clicks):
    assert len({each.choice.models.draws.tobytes() for each in clicks}) == 4
    return ()


@page("A hundred arms")
def _(ucb, linucb):
    assert ucb.choice.motive == "Opening" and np.isfinite(linucb.choice.upper).all()
    return len(ucb.means), len(ucb.experiment.setting.theta)


@page("More arms, no more regret")
def _(s, sweep):
    linucb, _, ucb = (line.mean for line in sweep.shown.lines)
    assert (np.diff(ucb) > 0).all() and ucb[0] == approx(linucb[0], rel=0.1)
    assert linucb[-1] < 1.15 * linucb[-3]
    return s.n, s.losses[2], s.losses[0], sweep.shown.values[0]


@page("No one drug is best")
def _(*clicks):
    assert len({int(each.means.argmax()) for each in clicks}) > 1
    return (clicks[0].experiment.setting.n_columns,)


def gaps_of_pulls(seen):
    means = seen.frame.run.environment.means_in(0, seen.frame.done)
    return means.max(axis=1) - means[np.arange(len(means)), seen.arms]


@page("Ignoring the context")
def _(_, end):
    assert straight(end.over_runs)
    assert np.abs(end.frame.run.environment.means_in(0, end.n).mean(axis=0)).max() < 0.06
    assert (gaps_of_pulls(end) == 0).mean() == approx(1 / 3, abs=0.04)
    return len(end.means), 1 / len(end.means)


@page("A model for each drug")
def _(_, end):
    late = gaps_of_pulls(end)[100:]
    assert 0 < late.max() < 0.3
    return ()


@page("What the context is worth")
def _(s, _):
    assert straight(s.results[3]) and s.shown.best == 2
    return s.losses[3], s.losses[0], s.losses[2]


@page("When greedy fails again")
def _(s):
    assert straight(s.results[2]) and s.losses[2] == max(s.losses)
    assert s.losses[3] <= s.losses[0]  # plain UCB, and LinUCB
    return ()


@page("Real data: penguins")
def _(_, end):
    return (end.rewards == 0).sum(), end.n
