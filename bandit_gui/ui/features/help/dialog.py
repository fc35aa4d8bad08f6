"""The Help window. It is not modal, so its advice can be followed while it is open."""

from functools import partial
from html import escape
from itertools import groupby

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QButtonGroup, QDialog, QLineEdit, QTextBrowser

from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.features.help import topics
from bandit_gui.ui.features.help.topics import HelpRow
from bandit_gui.ui.shell.main_window import MainWindow
from bandit_gui.ui.widgets.controls import button
from bandit_gui.ui.widgets.layouts import STRETCH, column, row

TITLES = {
    "getting-started": "Getting started",
    "shortcuts": "Shortcuts",
    "glossary": "Glossary",
    "about": "About",
}


class HelpDialog(QDialog):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.setWindowTitle("Help")
        self._commands, self.topic = window.commands, "shortcuts"
        self._tabs, tabs = QButtonGroup(self), row(spacing=0)
        for number, (topic, title) in enumerate(TITLES.items()):
            tab = button(title, partial(self.show_topic, topic), "tab")
            tab.setCheckable(True)
            self._tabs.addButton(tab, number)
            tabs.addWidget(tab)
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search")
        self.search.textChanged.connect(self._show)
        self.page = QTextBrowser(openLinks=False)
        self.page.setAccessibleName("Help text")
        self.notices_button = button("Licence notices", self._show_notices)
        bottom = row(self.notices_button, STRETCH, button("Close", self.close))
        layout = column(row(tabs, STRETCH), self.search, self.page, bottom, spacing=8)
        layout.setContentsMargins(12, 6, 12, 12)
        self.setLayout(layout)
        for key, pages in (("PgDown", 1), ("PgUp", -1)):  # even from the search field
            QShortcut(QKeySequence(key), self, partial(self._scroll, pages))
        self.resize(window.size().boundedTo(QSize(theme.px(52), theme.px(46))))
        theme.changed.connect(self._show)
        window.closing.connect(self.close)

    def show_topic(self, topic: str) -> None:
        self.topic = topic
        searchable = topic in ("shortcuts", "glossary")
        self._tabs.button(list(TITLES).index(topic)).setChecked(True)
        self.search.clear()
        self.search.setVisible(searchable)
        self.notices_button.setVisible(topic == "about" and topics.NOTICES.exists())
        self._show()
        self.show()
        self.raise_()
        self.activateWindow()
        (self.search if searchable else self.page).setFocus(Qt.FocusReason.OtherFocusReason)

    def _entries(self) -> list[HelpRow]:
        if self.topic == "shortcuts":
            return topics.shortcuts(self._commands)
        return topics.about() if self.topic == "about" else topics.article(self.topic)

    def _show(self) -> None:
        words = self.search.text().casefold().split()
        found = [e for e in self._entries() if all(w in " ".join(e).casefold() for w in words)]
        if self.topic == "glossary":  # the term itself comes before those that only mention it
            found.sort(key=lambda entry: not all(word in entry.term.casefold() for word in words))
        self.page.document().setDocumentMargin(theme.px(0.8))
        self.page.setHtml(_table(found) if found else "Nothing matches that search.")

    def _show_notices(self) -> None:
        self.page.setPlainText(topics.NOTICES.read_text("utf-8"))

    def _scroll(self, pages: int) -> None:
        bar = self.page.verticalScrollBar()
        bar.setValue(bar.value() + pages * bar.pageStep())


def _table(entries: list[HelpRow]) -> str:
    rows = []
    for section, group in groupby(entries, lambda entry: entry.section):
        if section:
            style = f"color: {theme.colours.accent}; font-size: {theme.px(1.15)}px"
            rows.append(f'<tr><td colspan=2 style="{style}"><b>{escape(section)}</b></td></tr>')
        rows += [
            f'<tr><td width="27%"><b>{escape(term)}</b></td><td>{escape(meaning)}</td></tr>'
            for term, meaning, _ in group
        ]
    return f'<table width="100%" cellpadding={theme.px(0.35)}>{"".join(rows)}</table>'
