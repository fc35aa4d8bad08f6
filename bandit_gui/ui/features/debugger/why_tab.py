"""The Why panel in a wide layout, since the debugger hides the usual one."""

from bandit_gui.ui.core.workspace import Workspace
from bandit_gui.ui.features.debugger.tool_tab import ToolTab
from bandit_gui.ui.views.step.why_panel import WhyPanel
from bandit_gui.ui.widgets.layouts import STRETCH, as_widget, column, row


class WhyTab(ToolTab):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        why = self.why = WhyPanel()
        why.setParent(self)
        why.hide()
        words = column(row(why.title, why.motive), why.reason, why.working, STRETCH)
        layout = row(as_widget(words), why.terms, spacing=14)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        self.why.show_frame(self.playback.frame)
