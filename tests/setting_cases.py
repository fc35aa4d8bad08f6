"""Small experiments in every setting, from the presets. A new setting's are found by themselves."""

import pytest

from bandit_gui.model import preset
from bandit_gui.model.formats.presets import presets
from bandit_gui.model.settings import DEFAULT_SETTING

HORIZON = 560  # past the first checkpoint and the first block of rewards
NAMES = [
    name
    for place, (name, each) in enumerate(presets().items())
    if place == 0 or each.drift or each.setting != DEFAULT_SETTING
]
CASES = {name: preset(name).but(horizon=HORIZON, runs=6) for name in NAMES}
every_case = pytest.mark.parametrize("experiment", CASES.values(), ids=CASES)
