"""It needs only an editor: the arms chart and the game of pulls are the window's usual ones."""

from bandit_gui.ui.settings.arms_editor import ArmsEditor
from bandit_gui.ui.settings.parts import SettingParts

PARTS = SettingParts(ArmsEditor)
