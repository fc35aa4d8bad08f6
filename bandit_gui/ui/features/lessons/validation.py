"""Checks a lesson's view settings and formulas on opening, so that no page fails later."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from latex2mathml.converter import convert

from bandit_gui.model.comparison.sweep_results import variants
from bandit_gui.model.errors import InputError, quote, unknown, within
from bandit_gui.model.records import Record, parameter
from bandit_gui.model.teaching.concentration import Lab
from bandit_gui.model.teaching.hand_play import PlaySettings
from bandit_gui.model.teaching.lessons.lesson import Lesson, Scene, page_name
from bandit_gui.ui.views.compare.settings import CompareSettings
from bandit_gui.ui.widgets.formula import SIZE, coloured_parts, typeset

LARGEST_FORMULA = 60 * SIZE  # a larger one would be shrunk until it is unreadable
STEP_CHARTS = ("all", "arms", "regret")


@dataclass(frozen=True)
class StepSettings(Record):
    chart: str = parameter("Chart", "what is shown", type="text", default="all")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.chart not in STEP_CHARTS:
            raise unknown("chart", self.chart, STEP_CHARTS)


_SETTINGS: dict[str, Callable[[Mapping[str, Any]], object]] = {
    "step": StepSettings.from_table,
    "compare": CompareSettings.from_table,
    "concentration": Lab.from_table,
    "play": PlaySettings.from_table,
}


def check_lesson(lesson: Lesson) -> None:
    for number, page in enumerate(lesson.pages, 1):
        with within(page_name(number, page.title)):
            for scene in page.scenes:
                with within(f"settings of the {scene.view} view"):
                    _check_settings(scene)
            for latex in dict.fromkeys(page.formulas):
                _check_formula(latex)


def _check_settings(scene: Scene) -> None:
    settings = _SETTINGS[scene.view](scene.settings)
    if isinstance(settings, CompareSettings) and settings.chart == "sweep":
        if not scene.experiment.sweeps:
            raise InputError("the sweep chart needs an experiment that has a sweep")
        variants(scene.experiment, scene.experiment.sweeps[0])


def _check_formula(latex: str) -> None:
    try:
        box = typeset(latex)[1]
    except Exception:  # the typesetter has no error of its own: it fails in a dozen ways
        raise InputError(
            f"the formula {quote(latex)} cannot be typeset; check its braces and arguments"
        ) from None
    # A command that it does not know, it would print letter by letter.
    if command := re.search(r"\\[A-Za-z]+", convert(latex)):
        raise InputError(f"unknown command {command[0]} in the formula {quote(latex)}")
    with within(f"the formula {quote(latex)}"):
        coloured_parts(latex)
    if max(box.width(), box.height()) > LARGEST_FORMULA:
        raise InputError(f"the formula {quote(latex)} is too large; split it into lines with \\\\")
