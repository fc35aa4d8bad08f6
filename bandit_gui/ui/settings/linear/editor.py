"""The true θ and the noise, above each arm's features."""

from typing import Any

from bandit_gui.model.settings.linear.setting import Linear
from bandit_gui.ui.core.workspace import Workspace
from bandit_gui.ui.settings.vectors_editor import VectorsEditor
from bandit_gui.ui.widgets.controls import label
from bandit_gui.ui.widgets.forms import Field
from bandit_gui.ui.widgets.layouts import as_widget, row
from bandit_gui.ui.widgets.number_grid import Rows


class LinearEditor(VectorsEditor):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Each arm's features")
        about = Linear.parameters()["theta"]
        self.theta = Field(about, lambda theta: self.change(theta=theta), self.error_text, 6)
        self._theta_box = as_widget(row(label("θ"), self.theta))
        self.numbers.insertWidget(0, self._theta_box, 2)

    def keys_for(self, vectors: Rows) -> dict[str, Any]:
        return {"features": vectors, "arms": None}

    def refresh(self) -> None:
        setting = self._setting
        assert isinstance(setting, Linear)
        self.theta.show_value(setting.theta)
        self._theta_box.setVisible(self._workspace.is_on("true-means"))
        self.show_vectors(
            setting.features or tuple(map(tuple, setting.vectors.tolist())), setting.sd
        )
