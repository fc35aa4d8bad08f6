import pytest

from bandit_gui.ui.debugger import debugger_of, use_policy_file

# `bonus` is on line 14.
UCB1 = """\
import math


class Mine:
    def __init__(self, n_arms):
        self.pulls = [0] * n_arms
        self.sums = [0.0] * n_arms

    def select(self, t):
        if 0 in self.pulls:
            return self.pulls.index(0)
        scores = []
        for pulls, total in zip(self.pulls, self.sums):
            bonus = math.sqrt(2 * math.log(t) / pulls)
            scores.append(total / pulls + bonus)
        return scores.index(max(scores))

    def update(self, arm, reward):
        self.pulls[arm] += 1
        self.sums[arm] += reward
"""

# The slip is on line 6.
ROTA = """\
import os, sys, time
class Mine:
    def select(self, t):
        note = t * 2
        if t == 40:
            {}
        return t % 3
    def update(self, arm, reward):
        pass
"""


@pytest.fixture
def ucb1():
    return UCB1


@pytest.fixture
def rota():
    """A round-robin policy that runs one line of your choosing in round 40."""
    return ROTA.format


@pytest.fixture
def debugger(window):
    return debugger_of(window)


@pytest.fixture
def playback(window):
    return window.workspace.playback


@pytest.fixture
def document(window):
    return window.workspace.document


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=30_000)


@pytest.fixture
def go_to(playback):
    def go_to(t):
        playback.go_to(t)
        playback.settle()

    return go_to


@pytest.fixture
def load(window, playback, tmp_path):
    """Step a policy with this text, and return its file."""

    def load(text):
        path = tmp_path / "mine.py"
        path.write_text(text)
        use_policy_file(window, path)
        playback.settle()
        return path

    return load
