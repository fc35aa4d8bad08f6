"""The Why panel in a wide layout, since the debugger hides the usual one."""

from PySide6.QtWidgets import QBoxLayout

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
        words = column(row(why.title, why.motive), why.reason, why.working, STRETCH, spacing=4)
        self._halves = row(as_widget(words), why.terms)
        self._halves.setStretch(1, 1)
        self.setLayout(self._halves)

    def refresh(self) -> None:
        frame = self.playback.frame
        self.why.show_frame(frame)
        # A user's policy has more columns, longer names and no formula to stand beside them.
        self._arrange(stacked=frame.run.policy.is_user_code and not frame.choice.working)

    def _arrange(self, *, stacked: bool) -> None:
        way = QBoxLayout.Direction
        self._halves.setDirection(way.TopToBottom if stacked else way.LeftToRight)
        self._halves.setSpacing(0 if stacked else 14)
        self._halves.setStretch(0, 0 if stacked else 1)
        self.why.working.setVisible(not stacked)
        self.why.reason.set_lines(2 if stacked else 4)
