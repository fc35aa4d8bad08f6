"""The Help menu: getting started, the shortcuts, a glossary, and About."""

from functools import partial

from PySide6.QtGui import QAction

from bandit_gui.ui.shell.main_window import MainWindow


def install(window: MainWindow) -> None:
    def show(topic: str) -> None:
        from bandit_gui.ui.features.help.dialog import HelpDialog  # not before it is wanted

        (window.findChild(HelpDialog) or HelpDialog(window)).show_topic(topic)

    for topic, title, keys in (
        ("getting-started", "Getting &started", []),
        ("shortcuts", "&Keyboard shortcuts", ["F1"]),
        ("glossary", "&Glossary", []),
        ("about", "&About Bandit Explorer", []),
    ):
        window.commands.add(topic, title, partial(show, topic), menu="Help", keys=keys)
    window.commands["about"].setMenuRole(QAction.MenuRole.AboutRole)
