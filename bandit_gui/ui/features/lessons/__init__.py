"""Lessons: pages of text beside the live view, moved through with a clicker."""

from functools import cache
from typing import TYPE_CHECKING

from bandit_gui.ui.shell.main_window import MainWindow
from bandit_gui.ui.widgets.controls import button

if TYPE_CHECKING:
    from bandit_gui.ui.features.lessons.pane import LessonPane


def install(window: MainWindow) -> None:
    @cache
    def pane() -> "LessonPane":
        from bandit_gui.ui.features.lessons.pane import LessonPane  # not before it is wanted

        return LessonPane(window, tab)

    def leave() -> None:
        """Before the preferences are stored, or a page's switches would become the user's."""
        if window.sidebar is not None:
            pane().scene_loader.restore_switches()

    commands = window.commands
    toggle = commands.add(
        "view-lessons", "Lessons", lambda: pane().toggle(), menu=None, keys=["Ctrl+5"]
    )
    ask = commands.add("open-lesson", "Open a &lesson…", lambda: pane().ask_for_file(), menu=None)
    for action, menu, after in ((toggle, "View", "view-play"), (ask, "File", "open")):
        actions = commands.menus[menu].actions()
        commands.menus[menu].insertAction(actions[actions.index(commands[after]) + 1], action)
    tab = button("Lessons", toggle, "tab")
    tab.setCheckable(True)
    window.tab_row.addWidget(tab)
    window.closing.connect(leave)
    window.files.openers[".lesson"] = lambda path: pane().open_file(path)
