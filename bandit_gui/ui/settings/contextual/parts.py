"""Its editor and its chart."""

from bandit_gui.ui.settings.contextual.charts import ContextualCharts
from bandit_gui.ui.settings.contextual.editor import ContextualEditor
from bandit_gui.ui.settings.parts import SettingParts

PARTS = SettingParts(ContextualEditor, ContextualCharts)
