"""The debugger's panes, in place of the Step view's panels: the code, and the tools."""

from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QButtonGroup, QMenu, QStackedWidget

from bandit_gui.ui.features.debugger.breakpoint_controller import BreakpointController
from bandit_gui.ui.features.debugger.breakpoints_tab import BreakpointsTab
from bandit_gui.ui.features.debugger.check_tab import CheckTab
from bandit_gui.ui.features.debugger.code_files import CodeFiles
from bandit_gui.ui.features.debugger.code_pane import CodePane
from bandit_gui.ui.features.debugger.line_stepper import LineStepper
from bandit_gui.ui.features.debugger.over_time_tab import OverTimeTab
from bandit_gui.ui.features.debugger.tool_tab import ToolTab
from bandit_gui.ui.features.debugger.variables import PrintsPane, VariablesPane
from bandit_gui.ui.features.debugger.what_if_tab import WhatIfTab
from bandit_gui.ui.features.debugger.why_tab import WhyTab
from bandit_gui.ui.shell.main_window import MainWindow
from bandit_gui.ui.views.step.slots import Arrangement, Scrolling
from bandit_gui.ui.widgets.controls import Card, button, label, set_message
from bandit_gui.ui.widgets.layouts import STRETCH, row, splitter


class DebuggerPanes(QObject):
    def __init__(
        self,
        window: MainWindow,
        breakpoint_controller: BreakpointController,
        files: CodeFiles,
        menu: QMenu,
    ) -> None:
        super().__init__(window)
        workspace, self._step = window.workspace, window.step
        self.stepper = LineStepper(workspace.playback, self)
        self.code = CodePane(workspace, files, self.stepper, menu)
        self.variables = VariablesPane(self.stepper)
        self.prints = PrintsPane(workspace.playback, self.stepper)
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        below = splitter("debugger-values", across, (self.variables, 60), (self.prints, 40))
        self.column = splitter("debugger-code", down, (self.code, 72), (below, 28))
        self.prints.hide()

        self.breakpoints = BreakpointsTab(workspace, breakpoint_controller)
        self.check = CheckTab(workspace, self.stepper)
        self.what_if = WhatIfTab(workspace)
        self.over_time = OverTimeTab(workspace, self._step.extra_charts)
        self.tabs: dict[str, ToolTab] = {
            "Breakpoints": self.breakpoints,
            "Check": self.check,
            "What if": self.what_if,
            "Over time": self.over_time,
            "Why": WhyTab(workspace),
        }
        self.tools, self._stack, self._buttons = Card(), QStackedWidget(), QButtonGroup(self)
        self.tools.setAccessibleName("Debugging tools")
        titles = row(spacing=0)
        for place, (name, tab) in enumerate(self.tabs.items()):
            title = button(name, partial(self.show_tab, name), "tab")
            title.setCheckable(True)
            self._buttons.addButton(title, place)
            titles.addWidget(title)
            self._stack.addWidget(tab)
        self.message = label("", "warning", wrap=True)
        self.tools.body.setContentsMargins(12, 2, 12, 9)
        self.tools.body.addLayout(row(titles, STRETCH))
        self.tools.body.addWidget(self._stack, 1)
        self.tools.body.addWidget(self.message)
        self.show_tab("Breakpoints")

        left, lower = Scrolling(self.column), Scrolling(self.tools)
        self.arrangement = Arrangement(
            "debugging",
            {"left": left, "lower": lower, "right": None},
            widths=(50, 50, 0),
            heights=(48, 52),
        )
        for pane in (left, lower):  # so that they go with the window, shown or not
            pane.setParent(self._step)
            pane.hide()
        self._step.arrangement_changed.connect(self._follow_arrangement)

    @property
    def shown(self) -> bool:
        return self._step.arrangement is self.arrangement

    def show_tab(self, name: str, *, focus: bool = False) -> None:
        self._buttons.button(list(self.tabs).index(name)).setChecked(True)
        self._stack.setCurrentWidget(self.tabs[name])
        self.show_message("")
        if focus:
            self.tabs[name].setFocus()

    def show_message(self, text: str) -> None:
        set_message(self.message, text)

    def _follow_arrangement(self) -> None:
        self.stepper.active = self.shown
        if self.shown:
            self.stepper.follow()
        elif self._step.isVisible():
            self._step.setFocus()
