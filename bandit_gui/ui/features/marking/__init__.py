"""Marking a class: adds the command and the file type. The dialog is built when first needed."""

from pathlib import Path

from bandit_gui.ui.shell.main_window import MainWindow


def install(window: MainWindow) -> None:
    def ask(source: Path | None = None) -> None:
        from bandit_gui.ui.features.marking.dialog import MarkingDialog

        dialog = window.findChild(MarkingDialog) or MarkingDialog(window)
        dialog.bring_up(source)

    window.commands.separate("Debug")
    window.commands.add("mark", "Mar&k a class…", ask, menu="Debug")
    window.files.openers[".zip"] = ask
