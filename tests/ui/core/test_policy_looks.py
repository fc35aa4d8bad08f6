from itertools import combinations

import numpy as np
import pytest
from PySide6.QtGui import QColor

from bandit_gui.model import policy
from bandit_gui.model.policies import policy_groups
from bandit_gui.model.teaching.lessons.lesson_file import course
from bandit_gui.ui.core.policy_looks import policy_looks
from bandit_gui.ui.core.theme import DARK, LIGHT

KINDS = [each.kind for group in policy_groups().values() for each in group]


def rgb(name):
    return np.array(QColor(name).getRgbF()[:3])


def luminance(name):
    linear = np.where(rgb(name) <= 0.04045, rgb(name) / 12.92, ((rgb(name) + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722] + 0.05


def test_a_kind_keeps_its_look_whatever_it_is_compared_with():
    ucb, greedy, thompson = policy("ucb"), policy("greedy"), policy("thompson")
    assert policy_looks([ucb, greedy])[0] == policy_looks([thompson, thompson, greedy, ucb])[3]


@pytest.mark.parametrize("colours", [LIGHT, DARK])
def test_looks_differ_from_each_other_and_from_the_arms_and_have_contrast(colours):
    def drawn(kinds):
        looks = policy_looks(policy(kind) for kind in kinds)
        return [(look.colour(colours.policies, colours.card), look.shape) for look in looks]

    assert len(set(drawn(KINDS))) == len(KINDS)
    for own in colours.policies:
        assert min(np.linalg.norm(rgb(own) - rgb(arm)) for arm in colours.series) > 0.15
    for kind in KINDS:
        five = drawn([kind] * 5)
        assert all(a[0] != b[0] and a[1] != b[1] for a, b in combinations(five, 2))
        for colour, _ in five:
            low, high = sorted((luminance(colour), luminance(colours.card)))
            assert high / low >= 3


def test_no_kind_has_both_the_hue_and_the_shape_of_one_of_the_first_arms():
    for kind, look in zip(KINDS, policy_looks(map(policy, KINDS)), strict=True):
        if look.shape < 4:  # arm i has shape i
            own, arm = QColor(look.colour(LIGHT.policies, LIGHT.card)), LIGHT.series[look.shape]
            apart = abs(own.hslHue() - QColor(arm).hslHue())
            assert min(apart, 360 - apart) > 30, kind


def test_policies_that_a_lesson_compares_differ_in_shape():
    for experiment in (each for lesson in course() for each in lesson.experiments):
        shapes = [look.shape for look in policy_looks(experiment.policies)]
        assert len(set(shapes)) == len(shapes), experiment.title
