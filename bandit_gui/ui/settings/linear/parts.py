"""Its editor and its chart."""

from bandit_gui.ui.settings.linear.charts import LinearCharts
from bandit_gui.ui.settings.linear.editor import LinearEditor
from bandit_gui.ui.settings.parts import SettingParts

PARTS = SettingParts(LinearEditor, LinearCharts)
