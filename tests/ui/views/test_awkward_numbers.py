"""Tiny rates, many changes and zeros on a log scale are drawn as they are."""

import numpy as np
import pytest

from bandit_gui.model import Bernoulli, Experiment, policy
from bandit_gui.model.choice import Choice, fixed
from bandit_gui.model.settings.stochastic.environment import Change
from bandit_gui.ui.core.theme import theme


@pytest.mark.parametrize(
    ("value", "digits", "text"),
    [
        (0.000586, 3, "0.00059"),
        (-0.00013, 2, "−0.00013"),
        (0.0002, 3, "0.0002"),
        (0.05, 2, "0.05"),
        (0.0999, 2, "0.10"),
        (0.3, 0, "0.3"),
        (12.345, 1, "12.3"),
        (0.0, 3, "0.000"),
        (0.1 + 0.2 - 0.3, 3, "0.000"),
    ],
)
def test_small_numbers_keep_two_significant_digits(value, digits, text):
    assert fixed(value, digits) == text


def test_close_small_scores_are_told_apart():
    scores = np.array([0.000501, 0.000499])
    choice = Choice(1, 0, np.ones(2, int), scores, index=scores)
    assert [choice.show(score) for score in scores] == ["0.000501", "0.000499"]


def compare_chart(window, qapp, **settings):
    window.show_view("compare")
    window.view.apply_settings(settings)
    window.view.finish_pending()
    qapp.processEvents()
    return window.view.panel.lines


@pytest.mark.parametrize("view", ["step", "compare"])
def test_the_last_of_many_changes_is_marked(window, show, pixels, qapp, view):
    changes = [Change(t, 0, {"p": 0.1 + t % 4 / 4}) for t in range(2, 200, 2)]
    arms = [Bernoulli(0.4), Bernoulli(0.6)]
    show(Experiment(arms, [policy("ucb")], horizon=200, runs=2, changes=changes), 200, "update")
    chart = window.view.charts()["regret"] if view == "step" else compare_chart(window, qapp)
    x, y = round(chart.px(197.0)), round(chart.area.top()) + 4
    near = pixels(chart)[y, x - 1 : x + 2]
    assert np.abs(near - theme.colour("warning").getRgb()[:3]).max(axis=1).min() < 60


def test_a_log_scale_leaves_zeros_out(window, show, pixels, qapp):
    show(Experiment([Bernoulli(1), Bernoulli(0)], [policy("greedy")], horizon=100, runs=5))
    chart = compare_chart(window, qapp, axes="log-log")
    rows = slice(round(chart.py(0.9)), round(chart.area.bottom()) - 2)
    under_the_curve = pixels(chart)[rows, round(chart.px(1.1)) : round(chart.px(3.0))]
    assert np.ptp(under_the_curve, axis=2).max() < 15  # only white and the grey grid
    assert [key.text for key in chart.legend_keys] == ["zeros are left out"]
