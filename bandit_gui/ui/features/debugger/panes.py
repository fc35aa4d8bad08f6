"""The debugger's panes, in place of the Step view's panels: the code, and the tools."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QButtonGroup, QMenu, QStackedWidget, QWidget

from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.features.debugger.breakpoint_controller import BreakpointController
from bandit_gui.ui.features.debugger.breakpoints_tab import BreakpointsTab
from bandit_gui.ui.features.debugger.check_tab import CheckTab
from bandit_gui.ui.features.debugger.code_files import CodeFiles
from bandit_gui.ui.features.debugger.code_pane import CodePane
from bandit_gui.ui.features.debugger.over_time_tab import OverTimeTab
from bandit_gui.ui.features.debugger.stepper import Stepper
from bandit_gui.ui.features.debugger.tab import Tab
from bandit_gui.ui.features.debugger.variables import Prints, Variables
from bandit_gui.ui.features.debugger.what_if_tab import WhatIfTab
from bandit_gui.ui.features.debugger.why_tab import WhyTab
from bandit_gui.ui.shell.main_window import MainWindow
from bandit_gui.ui.widgets.basics import STRETCH, Card, button, label, row, say, splitter


class Panes(QObject):
    def __init__(
        self,
        window: MainWindow,
        breakpoint_controller: BreakpointController,
        files: CodeFiles,
        menu: QMenu,
    ) -> None:
        super().__init__(window)
        workspace, self._step = window.workspace, window.step
        self._workspace = workspace
        self.shown = False
        self.stepper = Stepper(workspace.playback, self)
        self.code = CodePane(workspace, files, self.stepper, menu)
        self.variables, self.prints = (
            Variables(self.stepper),
            Prints(workspace.playback, self.stepper),
        )
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        below = splitter("debugger-values", across, (self.variables, 60), (self.prints, 40))
        self.column = splitter("debugger-code", down, (self.code, 72), (below, 28))
        self.prints.hide()

        self.breakpoints, self.check = (
            BreakpointsTab(workspace, breakpoint_controller),
            CheckTab(workspace, self.stepper),
        )
        self.what_if, self.over_time = (
            WhatIfTab(workspace),
            OverTimeTab(workspace, self._step.extra_charts),
        )
        self.tabs: dict[str, Tab] = {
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

        self._usual_sizes: list[list[int]] = []
        self._park()
        # The Step view shows or hides these whenever it is told to be bare or not.
        for widget in (self._step.left, self._step.right, self._step.transport.place):
            widget.installEventFilter(self)
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self.arrange)
        window.appearance.changed.connect(self.arrange)
        window.view_changed.connect(self.arrange)

    def show_tab(self, name: str, *, focus: bool = False) -> None:
        self._buttons.button(list(self.tabs).index(name)).setChecked(True)
        self._stack.setCurrentWidget(self.tabs[name])
        self.say("")
        if focus:
            self.tabs[name].setFocus()

    def say(self, text: str) -> None:
        say(self.message, text)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.ShowToParent, QEvent.Type.HideToParent):
            self._soon.start()
        return False

    def arrange(self) -> None:
        step, on = self._step, self._workspace.is_on("debugger")
        wanted = on and not step.arms.bare and not theme.presenting  # whose text would not fit
        splitters = step.columns, step.middle
        changed, self.shown = wanted != self.shown, wanted
        self.stepper.active = wanted
        if wanted:
            self._usual_sizes = self._usual_sizes or [each.sizes() for each in splitters]
            for panel in (step.left, step.right, step.regret):
                if not panel.isHidden():
                    panel.hide()
        for each in splitters if changed else ():  # preferences know a splitter by its name
            each.setObjectName(each.objectName().removesuffix("-debugging") + "-debugging" * wanted)
        if changed and wanted:
            step.columns.insertWidget(0, self.column)
            step.middle.addWidget(self.tools)
            step.columns.setStretchFactor(0, 53)
            step.middle.setStretchFactor(2, 60)
            self.column.show()
            self.tools.show()
            step.columns.setSizes([5000, 0, 5000, 0])
            step.middle.setSizes([4800, 0, 5200])
            self.stepper.follow()
        elif changed:
            self._park()
            step.regret.show()
            step.set_bare(step.arms.bare)
            for each, sizes in zip(splitters, self._usual_sizes, strict=True):
                if all(sizes):
                    each.setSizes(sizes)
            if step.isVisible():
                step.setFocus()
        if not on:
            self._usual_sizes = []

    def _park(self) -> None:
        pane: QWidget
        for pane in (self.column, self.tools):
            pane.hide()
            pane.setParent(self._step)
