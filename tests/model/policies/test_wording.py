"""Numbers as reasons and workings show them."""

import math

import pytest

from bandit_gui.model.choice import brief, factor, fixed, latex, percent


@pytest.mark.parametrize(
    ("text", "alone", "as_factor"),
    [
        (brief(0.5), "0.5", "0.5"),
        (brief(1e-6), "10^{-6}", "(10^{-6})"),
        (brief(2.5e12), r"2.5 \cdot 10^{12}", r"(2.5 \cdot 10^{12})"),
        (fixed(-1e9), "-10^{9}", "(-10^{9})"),
        (fixed(-0.25), "-0.250", "(-0.250)"),
        (fixed(-1e-9), "0.000", "0.000"),
        (fixed(math.inf), r"\infty", r"\infty"),
    ],
)
def test_numbers_in_latex(text, alone, as_factor):
    assert (latex(text), factor(text)) == (alone, as_factor)


def test_a_chance_is_never_rounded_to_impossible_or_certain():
    shown = [percent(chance) for chance in (0, 1e-5, 0.1, 0.2689, 0.99999, 1)]
    assert shown == ["0%", "under 0.1%", "10%", "26.9%", "over 99.9%", "100%"]
