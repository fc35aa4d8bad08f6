"""The experiments that ship with the app."""

from functools import cache
from importlib import resources

from bandit_gui.model.errors import unknown
from bandit_gui.model.formats.experiment_file import loads
from bandit_gui.model.simulation.experiment import Experiment


@cache
def presets() -> dict[str, Experiment]:
    """By name, in menu order: `10-four-treatments.bandit` is "four-treatments"."""
    files = (resources.files("bandit_gui.resources") / "presets").iterdir()
    return {
        file.name.removesuffix(".bandit").partition("-")[2]: loads(file.read_text("utf-8"))
        for file in sorted(files, key=lambda file: file.name)
    }


def preset(name: str = "four-treatments") -> Experiment:
    if name not in presets():
        raise unknown("preset", name, presets())
    return presets()[name]
