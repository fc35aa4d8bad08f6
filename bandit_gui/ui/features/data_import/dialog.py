"""The "From data…" dialog: read a table, show the arms in it, and make them the experiment."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QLineEdit, QProgressBar, QSpinBox

from bandit_gui.model.choice import brief, plural
from bandit_gui.model.errors import InputError
from bandit_gui.model.formats import tables
from bandit_gui.model.formats.tables.cells import text_of
from bandit_gui.model.simulation.experiment import MAX_ARMS, Experiment
from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.core.thread_worker import ThreadWorker
from bandit_gui.ui.features.data_import.check_boxes import CheckBoxes
from bandit_gui.ui.features.data_import.examples import examples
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
_ADVICE = {
    "encoding": "Choose it above; the first is the usual one.",
    "successes": "Tick each that counts as one.",
    "top": "Type how many to keep.",
}
_EACH_SHEET = ""  # no sheet has that name
_MANY_ARMS = 10  # above this, the user may keep only the commonest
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
        self._experiment: Experiment | None = None
        self._chosen = self._settled = tables.Choices()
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
        self._build_form()
        self.error_text, self.notes = error_label(), label("", "warning", wrap=True)
        self.arms, self._found = NumberTable("Arms found"), Card("")
        self._found.body.addWidget(self.arms, 1)
        self._found.body.addWidget(self.notes)
        self._examples = examples()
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

    def _build_form(self) -> None:
        self.pickers = {key: Picker(title) for key, title in (_QUESTIONS | _ROLES).items()}
        for key, picker in self.pickers.items():
            picker.setPlaceholderText("Choose…")
            picker.activated.connect(partial(self._picked, key))
        self.top = QSpinBox(minimum=1, maximum=MAX_ARMS)
        self.top.setKeyboardTracking(False)
        self.top.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.top.setSpecialValueText("all")  # in place of the minimum
        self.top.setAccessibleName("How many of the commonest arms to keep")
        self.top.setMinimumWidth(theme.px(4))
        self.top.valueChanged.connect(lambda count: self._choose(top=count if count > 1 else None))
        self._top_row = as_widget(row(self.top, label("arms with the most rows"), STRETCH))
        self.columns = CheckBoxes("is an arm", after=self.pickers["arm"])
        self.columns.changed.connect(self._columns_ticked)
        self.successes = CheckBoxes("is a success", after=self.pickers["reward"])
        self.successes.changed.connect(  # with its column, since another may have the same words
            lambda: self._choose(reward=self._settled.reward, successes=self.successes.ticked())
        )
        self.failures = QCheckBox("Failures only")
        self.failures.setToolTip("This column leaves out the successes")
        self.failures.clicked.connect(
            lambda on: self._choose(trials=self._settled.trials, failures_only=on)
        )
        self._trials_row = as_widget(row(self.pickers["trials"], self.failures, spacing=10))
        self.pickers["trials"].setSizePolicy(self.origin.sizePolicy())
        self.reward_name = QLineEdit(maxLength=60, placeholderText="clicks, patients improved…")
        self.reward_name.setAccessibleName("What a reward counts")
        self._form = QFormLayout()
        for text, field in (
            *((title, self.pickers[key]) for key, title in _QUESTIONS.items()),
            (_ROLES["arm"], self.pickers["arm"]),
            ("Columns", self.columns),
            ("Keep", self._top_row),
            (_ROLES["reward"], self.pickers["reward"]),
            ("A success is", self.successes),
            (_ROLES["trials"], self._trials_row),
            ("A reward counts", self.reward_name),
        ):
            title = label(text)
            title.setMinimumWidth(theme.px(8))  # so that the fields hold still as rows come and go
            self._form.addRow(title, field)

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
        self._table, self._chosen = None, tables.Choices()
        self.origin.setText(self._name)
        for key in (*_ROLES, "decimal"):
            self._set_options(key, {})
        self._show_detected(tables.Detection())

    def _read(self, read: Callable[..., tables.DataTable]) -> None:
        self._examples.hide()
        self.worker.submit(
            partial(read, progress=self._reading.report), self._table_read, self._show_error
        )

    def _show_error(self, error: InputError) -> None:
        if self._path is not None:
            error.places = error.places[1:]  # the dialog already names the file
        self._show_detected(tables.Detection(problem=error))

    def _table_read(self, table: tables.DataTable) -> None:
        self._table = table
        self.origin.setText(f"{self._name}: {plural(len(table), 'row')}")
        if len(table.sheets) > 1:
            self._offer_sheets(table.sheets)
        self.pickers["sheet"].choose(table.sheet or _EACH_SHEET)
        columns = {i: _describe(each) for i, each in enumerate(table.columns) if i != table.parts}
        if table.parts is None:
            self._set_options("arm", columns | {tables.EACH_COLUMN: "Each column is an arm"})
        self._set_options("reward", columns)
        self._set_options(
            "trials", {tables.NO_TRIALS: "None: each row is one observation"} | columns
        )
        self._find()

    def _offer_sheets(self, names: Sequence[str]) -> None:
        each = {_EACH_SHEET: "Each sheet is an arm"}
        self._set_options("sheet", {name: name for name in names} | each)

    def _set_options(self, key: str, options: dict[Any, str]) -> None:
        """A picker with no options is hidden."""
        self.pickers[key].set_items(options.items())
        self._show_picker(key, bool(options))

    def _show_picker(self, key: str, shown: bool) -> None:
        self._form.setRowVisible(self._trials_row if key == "trials" else self.pickers[key], shown)

    def _picked(self, key: str, _: int) -> None:
        value = self.pickers[key].currentData()
        if key in ("sheet", "encoding") and self._path is not None:
            how: dict[str, Any] = {"each_sheet": True} if value == _EACH_SHEET else {key: value}
            self._forget_table()
            self._read(partial(tables.read_table, self._path, **how))
        elif value != getattr(self._settled, key):
            # A column leaves the role that it had, and ticks belong to their column.
            changes = {role: None for role in _ROLES if getattr(self._chosen, role) == value}
            if (
                key == "reward"
                or "reward" in changes
                or tables.EACH_COLUMN in (value, self._settled.arm)
            ):
                changes["successes"] = None
            if key == "trials":
                changes["failures_only"] = None
            self._choose(**changes | {key: value})

    def _columns_ticked(self) -> None:
        assert self._table is not None
        ticked = set(self.columns.ticked())
        columns = tuple(i for i, name in enumerate(self._table.names) if name in ticked)
        self._choose(arm=tables.EACH_COLUMN, columns=columns)

    # Finding the arms

    def _choose(self, **changes: Any) -> None:
        self._chosen = replace(self._chosen, **changes)
        self._find()

    def _find(self) -> None:
        assert self._table is not None
        self._cancel()
        self._reading.share = 1  # this part cannot tell how far it is
        job = partial(_detect, self._table, self._chosen)
        self.worker.submit(job, lambda found: self._show_detected(*found))

    def _show_detected(self, found: tables.Detection, experiment: Experiment | None = None) -> None:
        self._settled, self._experiment = found.settled, experiment
        problem, preview = found.problem, found.preview
        questions = problem.questions if isinstance(problem, tables.OpenQuestion) else ()
        asked = {q.option: q.text for q in questions if not q.given and q.option != "layout"}
        self._show_choices(found, asked)
        if asked:
            advice = _ADVICE.get(next(iter(asked)), "Choose above.")
            message = f"{'; '.join(asked.values())}. {advice}"
            if any(question.option == "layout" for question in questions):
                message += f"\nIf each column is an arm, choose that under {_ROLES['arm']}."
            if "arm" in asked and self.pickers["sheet"].count():
                message += f"\nIf each sheet is an arm, choose that under {_QUESTIONS['sheet']}."
        else:
            message = as_sentence(problem) if problem else ""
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
            self._focus(next(iter(asked)))
        elif preview is not None and untouched:
            self.use_button.setFocus()

    def _show_choices(self, found: tables.Detection, asked: Collection[str]) -> None:
        """Each row of the form appears only when it matters."""
        settled = found.settled
        for role in _ROLES:
            self.pickers[role].choose(getattr(settled, role))
        for key in ("reward", "trials"):
            self._show_picker(key, self._table is not None and settled.arm != tables.EACH_COLUMN)
        for key, options in (("decimal", _DECIMALS), ("encoding", _ENCODINGS)):
            if key in asked and not self.pickers[key].count():
                self._set_options(key, options)
        if "each_sheet" in asked:
            self._offer_sheets(())
        columns: dict[str, bool] = {}
        if self._table is not None and settled.arm == tables.EACH_COLUMN:
            columns = {each.name: False for each in self._table.columns if each.sample}
            columns |= {self._table.names[i]: True for i in settled.columns or ()}
        self.columns.show_words(columns)
        self._form.setRowVisible(self.columns, bool(columns))
        self.successes.show_words(found.outcomes)
        self._form.setRowVisible(self.successes, bool(found.outcomes))
        self.failures.setVisible(
            settled.trials not in (None, tables.NO_TRIALS) and not found.weighted
        )
        self.failures.setChecked(bool(settled.failures_only))
        with QSignalBlocker(self.top):
            self.top.setValue(settled.top or 1)
        many = found.preview is not None and found.preview.available > _MANY_ARMS
        self._form.setRowVisible(self._top_row, many or "top" in asked or settled.top is not None)

    def _focus(self, option: str) -> None:
        if option == "top":
            self.top.setFocus()
            self.top.selectAll()
        elif option == "successes":
            self.successes.take_focus()
        else:
            self.pickers["sheet" if option == "each_sheet" else option].setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter after a number of arms shows them, and does not yet use them."""
        if not (self.top.hasFocus() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            super().keyPressEvent(event)

    def _show_preview(self, preview: tables.Preview) -> None:
        revealed = self._window.workspace.is_on("true-means")

        def line(index: int) -> TableRow:
            arm = preview.arms[index]
            mean = brief(arm.mean) if revealed else "hidden"
            return TableRow((arm.name, f"{arm.count:,}", mean, f"{arm.missing:,}"), index)

        counted = "observations" if self._settled.trials == tables.NO_TRIALS else "trials"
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
        self.use_button.setEnabled(not busy and self._experiment is not None)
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
        if self._experiment is None or self.worker.busy:
            return
        experiment = self._experiment.but(reward_name=self.reward_name.text().strip())
        workspace = self._window.workspace
        workspace.playback.restart()
        workspace.document.edit(experiment, "Take arms from data", policy=0, run=0)
        if self._window.view_name != "compare":
            self._window.show_view("step")
        super().accept()

    def done(self, result: int) -> None:
        self._cancel()
        self._table = self._experiment = None  # they can be very large
        super().done(result)


def _detect(
    table: tables.DataTable, chosen: tables.Choices
) -> tuple[tables.Detection, Experiment | None]:
    found = tables.detect(table, chosen)
    try:
        return found, found.preview.experiment() if found.preview else None
    except InputError as error:
        return replace(found, problem=error.with_traceback(None), preview=None), None


def _describe(column: tables.Column) -> str:
    """Its name and first values, so that it can be picked without opening the file."""
    values = [text[:20] for cell in column.cells[:3] if (text := text_of(cell))]
    more = " | …" if len(column.cells) > 3 else ""
    return f"{column.name[:60]}   ({' | '.join(values)}{more})"
