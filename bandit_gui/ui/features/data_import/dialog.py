"""The "From data…" dialog: read a table, show the arms in it, and make them the experiment."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QProgressBar

from bandit_gui.model.choice import brief, plural
from bandit_gui.model.errors import InputError
from bandit_gui.model.formats import tables
from bandit_gui.model.formats.tables.cells import text_of
from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.core.thread_worker import ThreadWorker
from bandit_gui.ui.features.data_import.column_detection import (
    NO_TRIALS,
    DetectedColumns,
    find_arms,
)
from bandit_gui.ui.shell.main_window import MainWindow
from bandit_gui.ui.widgets.controls import Card, ElidedLabel, Picker, button, label, set_message
from bandit_gui.ui.widgets.forms import as_sentence, error_label
from bandit_gui.ui.widgets.layouts import STRETCH, as_widget, column, row
from bandit_gui.ui.widgets.number_table import NumberTable, TableRow

_ROLES = {"arm": "Arms", "reward": "Rewards", "trials": "Trials"}
_QUESTIONS = {"sheet": "Sheet", "encoding": "Encoding", "decimal": "Decimal mark"}
_DECIMALS = {"point": "Point: 1,234.5", "comma": "Comma: 1.234,5"}
_ENCODINGS = {
    "cp1252": "Western European (Excel's plain CSV on Windows)",
    "mac-roman": "Western European (old Mac)",
    "utf-16": "UTF-16 (Excel's Unicode Text)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
}
_EXAMPLES = {
    "A row for each observation": (
        ("variant", "spend"),
        (("Blue button", "0"), ("Green button", "12.5"), ("Blue button", "8.25")),
    ),
    "Or totals for each arm": (
        ("treatment", "successes", "trials"),
        (("Drug", "38", "55"), ("Control", "17", "52")),
    ),
}
_HINT = (
    "Each arm will pay what was observed for it, drawn at random. Rows with no reward are left "
    "out and counted. The experiment keeps all that it needs, so it opens without the file."
)
MOST_NOTES = 5


@dataclass
class _ReadingState:
    """The progress and the cancel flag, shared by the dialog and its reading thread."""

    share: float = 0.0
    cancelled: bool = False

    def report(self, share: float) -> None:
        if self.cancelled:
            raise InputError("cancelled")
        self.share = share


class DataDialog(QDialog):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.setWindowTitle("Arms from data")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._window, self.worker, self._reading = window, ThreadWorker(self), _ReadingState()
        self._path: Path | None = None
        self._table: tables.DataTable | None = None
        self._detected = DetectedColumns({})
        self._chosen: dict[str, int] = {}
        self._progress_timer = QTimer(self, interval=50)
        self._progress_timer.timeout.connect(self._show_progress)
        self._build()
        QShortcut(QKeySequence.StandardKey.Paste, self).activated.connect(self.paste)
        self.worker.busy_changed.connect(self._show_busy)
        window.closing.connect(self.reject)
        self._start_over("CSV, TSV or .xlsx, or cells copied from a spreadsheet")
        self._show_busy()
        self.resize(theme.px(48), min(theme.px(38), window.height() - theme.px(3)))

    def _build(self) -> None:
        self.choose_button = button("Choose a file…", self._ask_file)
        self.paste_button, self.origin = button("Paste cells", self.paste), ElidedLabel()
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Reading")
        self.stop_button = button("Stop", self._stop, "link")
        self._busy = as_widget(row(self.progress, self.stop_button, spacing=10))
        self._form = QFormLayout()
        self.pickers = {key: Picker(title) for key, title in (_QUESTIONS | _ROLES).items()}
        for key, picker in self.pickers.items():
            picker.setPlaceholderText("Choose…")
            picker.activated.connect(partial(self._picked, key))
            title = label(picker.accessibleName())
            title.setMinimumWidth(theme.px(8))  # so that the pickers hold still as rows come and go
            self._form.addRow(title, picker)
        self.reward_name = QLineEdit(maxLength=60, placeholderText="clicks, patients improved…")
        self.reward_name.setAccessibleName("What a reward counts")
        self._form.addRow(label("A reward counts"), self.reward_name)
        self.error_text, self.notes = error_label(), label("", "warning", wrap=True)
        self.arms, self._found = NumberTable("Arms found"), Card("")
        self._found.body.addWidget(self.arms, 1)
        self._found.body.addWidget(self.notes)
        hint = label(_HINT, "muted", wrap=True)
        self._examples = as_widget(
            column(row(*map(_example, _EXAMPLES), spacing=10), hint, spacing=10)
        )
        self.use_button = button("Use these arms", self.accept, "primary")
        self.use_button.setDefault(True)
        self.cancel_button = button("Cancel", self.reject)
        layout = column(
            label("Arms from data", "title"),
            row(self.choose_button, self.paste_button, self.origin, spacing=8),
            self._form,
            self.error_text,
            spacing=10,
        )
        layout.addWidget(self._examples)
        layout.addWidget(self._found, 100)
        layout.addStretch(1)
        buttons = row(self._busy, STRETCH, self.cancel_button, self.use_button, spacing=8)
        buttons.setStretch(0, 8)
        layout.addLayout(buttons)
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)
        for each in (self.choose_button, self.paste_button, self.cancel_button, self.stop_button):
            each.setAutoDefault(True)  # Enter presses the button that has the focus

    # Reading

    def _ask_file(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in tables.SUFFIXES)
        filters = f"Tables ({patterns});;All files (*)"
        self._window.workspace.file_chooser.ask(self, "Choose a table", filters, self.read_file)

    def read_file(self, path: Path) -> None:
        self._start_over(path.name, path)
        self._read(partial(tables.read_table, path))

    def paste(self) -> None:
        text = QGuiApplication.clipboard().text()
        if not text.strip():
            set_message(
                self.error_text, "Nothing to paste. Copy the cells, with their header row, first."
            )
            return
        self._start_over("Pasted cells")
        self._read(partial(tables.paste_table, text))

    def _start_over(self, origin: str, path: Path | None = None) -> None:
        self._path, self._name = path, origin
        for key in _QUESTIONS:
            self._set_options(key, {})
        self.reward_name.setModified(False)
        self._forget_table()
        self._examples.show()

    def _forget_table(self) -> None:
        self._cancel()
        self._table, self._chosen = None, {}
        self.origin.setText(self._name)
        for key in (*_ROLES, "decimal"):
            self._set_options(key, {})
        self._show_detected(DetectedColumns({}))

    def _read(self, read: Callable[..., tables.DataTable]) -> None:
        self._examples.hide()
        self.worker.submit(
            partial(read, progress=self._reading.report), self._table_read, self._show_error
        )

    def _show_error(self, error: InputError) -> None:
        if self._path is not None:
            error.places = error.places[1:]  # the dialog already names the file
        self._show_detected(DetectedColumns({}, error))

    def _table_read(self, table: tables.DataTable) -> None:
        self._table = table
        self.origin.setText(f"{self._name}: {plural(len(table), 'row')}")
        self._set_options("sheet", {name: name for name in table.sheets if len(table.sheets) > 1})
        self.pickers["sheet"].choose(table.sheet)
        columns = {index: _describe(each) for index, each in enumerate(table.columns)}
        self._set_options("arm", columns)
        self._set_options("reward", columns)
        self._set_options("trials", {NO_TRIALS: "None: each row is one observation"} | columns)
        self._find()

    def _set_options(self, key: str, options: dict[Any, str]) -> None:
        """A picker with no options is hidden."""
        self.pickers[key].set_items(options.items())
        self._form.setRowVisible(self.pickers[key], bool(options))

    def _picked(self, key: str, _: int) -> None:
        value = self.pickers[key].currentData()
        if key in _ROLES:  # a column leaves the role that it had
            self._chosen = {r: c for r, c in self._chosen.items() if c != value} | {key: value}
        if key in ("sheet", "encoding") and self._path is not None:
            self._forget_table()
            self._read(partial(tables.read_table, self._path, **{key: value}))
        else:
            self._find()

    # Finding the arms

    def _find(self) -> None:
        assert self._table is not None
        self._cancel()
        self._reading.share = 1  # this part cannot tell how far it is
        decimal = self.pickers["decimal"].currentData()
        job = partial(find_arms, self._table, dict(self._chosen), decimal)
        self.worker.submit(job, self._show_detected)

    def _show_detected(self, detected: DetectedColumns) -> None:
        self._detected, problem, preview = detected, detected.problem, detected.preview
        for role in _ROLES:
            self.pickers[role].choose(detected.columns.get(role))
        message = as_sentence(problem) if problem else ""
        asked = problem.options if isinstance(problem, tables.OpenQuestion) else ()
        for key, options in (("decimal", _DECIMALS), ("encoding", _ENCODINGS)):
            if key in asked and not self.pickers[key].count():
                self._set_options(key, options)
        if isinstance(problem, tables.OpenQuestion) and "encoding" in asked:
            message = f"{problem.problem}. Choose its encoding; the first is the usual one."
        elif asked:
            message += " Choose above."
        self.error_text.setProperty("role", "warning" if asked else "error")
        self.error_text.style().polish(self.error_text)
        set_message(self.error_text, message[:1].upper() + message[1:])
        self._found.setVisible(preview is not None)
        self._form.setRowVisible(self.reward_name, preview is not None)
        if preview is not None:
            self._show_preview(preview)
        self._show_busy()
        untouched = self.focusWidget() in (None, self.choose_button, self.paste_button)
        if asked:
            self.pickers[asked[0]].setFocus()
        elif preview is not None and untouched:
            self.use_button.setFocus()

    def _show_preview(self, preview: tables.Preview) -> None:
        revealed = self._window.workspace.is_on("true-means")

        def line(index: int) -> TableRow:
            arm = preview.arms[index]
            mean = brief(arm.mean) if revealed else "hidden"
            return TableRow((arm.name, f"{arm.count:,}", mean, f"{arm.missing:,}"), index)

        counted = "observations" if self._detected.columns["trials"] == NO_TRIALS else "trials"
        self._found.title.setText(f"{plural(len(preview.arms), 'arm')} found")
        headings = ("arm", counted, "mean", "rows with no reward")
        self.arms.show_rows(headings, len(preview.arms), line)
        notes = list(preview.notes[:MOST_NOTES])
        if more := len(preview.notes) - len(notes):
            notes.append(f"And {plural(more, 'more note')}; bandit-gui import prints them all.")
        set_message(self.notes, "\n".join(notes))
        if not self.reward_name.isModified():
            self.reward_name.setText(preview.reward_name)

    # Progress, cancelling and closing

    def _show_busy(self) -> None:
        busy = self.worker.busy
        self.use_button.setEnabled(not busy and self._detected.experiment is not None)
        if busy:
            self._progress_timer.start()  # the bar appears at its first tick, so not for quick work
        else:
            self._progress_timer.stop()
            self._busy.hide()

    def _show_progress(self) -> None:
        share = self._reading.share
        self.progress.setMaximum(1000 if 0 < share < 1 else 0)
        self.progress.setValue(round(1000 * share))
        self._busy.show()

    def _cancel(self) -> None:
        self._reading.cancelled, self._reading = True, _ReadingState()
        self.worker.abandon()

    def _stop(self) -> None:
        self._start_over("Stopped. Choose a file, or paste cells.")

    def accept(self) -> None:
        if self._detected.experiment is None or self.worker.busy:
            return
        experiment = self._detected.experiment.but(reward_name=self.reward_name.text().strip())
        workspace = self._window.workspace
        workspace.playback.restart()
        workspace.document.edit(experiment, "Take arms from data", policy=0, run=0)
        if self._window.view_name != "compare":
            self._window.show_view("step")
        super().accept()

    def done(self, result: int) -> None:
        self._cancel()
        self._table, self._detected = None, DetectedColumns({})  # they can be very large
        super().done(result)


def _describe(column: tables.Column) -> str:
    """Its name and first values, so that it can be picked without opening the file."""
    values = [text[:20] for cell in column.cells[:3] if (text := text_of(cell))]
    more = " | …" if len(column.cells) > 3 else ""
    return f"{column.name[:60]}   ({' | '.join(values)}{more})"


def _example(title: str) -> Card:
    headings, rows = _EXAMPLES[title]
    card, table = Card(title), NumberTable(f"Example: {title}")
    table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    table.show_rows(headings, len(rows), lambda index: TableRow(rows[index]))
    table.setFixedHeight(5 * table.row_height)
    card.body.addWidget(table)
    return card
