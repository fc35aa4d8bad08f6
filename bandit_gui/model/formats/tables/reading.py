"""Reading CSV, TSV, workbooks and pasted cells into a `DataTable`."""

import csv
import dataclasses
import io
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
from python_calamine import CalamineSheet

from bandit_gui.model.choice import plural
from bandit_gui.model.errors import InputError, quote, unknown, within
from bandit_gui.model.formats.files import WrongEncoding, check_bytes, read_text
from bandit_gui.model.formats.tables.cells import Mark, is_blank, is_value, number_in, text_of
from bandit_gui.model.formats.tables.layout import (
    SAMPLE_ROWS,
    Row,
    filled,
    find_header,
    find_separator,
    is_named_total,
    is_total,
    is_units,
    label_place,
)
from bandit_gui.model.formats.tables.questions import OpenQuestion, Question
from bandit_gui.model.formats.tables.stacking import stack_sheets
from bandit_gui.model.formats.tables.table import MAX_BYTES, ColumnBuilder, DataTable, check_shape
from bandit_gui.model.formats.tables.workbook import open_sheets

_WORKBOOKS = (".xlsx", ".xlsm")
_UNREADABLE = (".xls", ".xlsb", ".ods", ".numbers")
SUFFIXES = (".csv", ".tsv", ".txt", *_WORKBOOKS)
_CHUNK = 100  # rows held at once; many more would keep waking the garbage collector
_CHUNKS_A_REPORT = 100

# Told the share done, from 0 to 1. To cancel, raise from it.
Progress = Callable[[float], object]


def read_table(
    path: str | Path,
    *,
    sheet: str | None = None,
    each_sheet: bool = False,
    encoding: str = "utf-8-sig",
    progress: Progress = lambda share: None,
) -> DataTable:
    """Read a file; of a workbook, the named sheet or else the first that holds a table.

    With `each_sheet`, all of them are stacked, and each is an arm.
    """
    path = Path(path)
    with within(str(path)):
        if path.suffix.lower() in _UNREADABLE:
            raise InputError(f"{path.suffix} files cannot be read; save it as .xlsx or as CSV")
        if path.suffix.lower() in _WORKBOOKS:
            table = _read_workbook(path, sheet, each_sheet, progress)
        elif each_sheet:
            raise InputError("only a workbook has sheets")
        else:
            table = paste_table(_text(path, encoding), progress=progress)
    return dataclasses.replace(table, name=path.name.encode(errors="replace").decode())


def _text(path: Path, encoding: str) -> str:
    try:
        return read_text(path, MAX_BYTES, encoding, "it may be in another encoding")
    except WrongEncoding as error:
        raise OpenQuestion(Question("encoding", error.reason)) from None


def paste_table(text: str, *, progress: Progress = lambda share: None) -> DataTable:
    """Read cells copied from a spreadsheet, or any other text with a separator."""
    check_bytes(len(text), MAX_BYTES)
    if "\0" in text:
        raise InputError('this is not plain text; save it as "CSV UTF-8" or as .xlsx')
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    lines = text.count("\n")
    check_shape(lines - SAMPLE_ROWS, 1)
    separator = find_separator(text)
    table = _gather(_split(text, separator), lambda row: progress(min(1, row / (lines + 1))))
    progress(1)
    return dataclasses.replace(table, separator=separator)


def _split(text: str, separator: str) -> Iterator[Row]:
    # Strict, or a stray quote would swallow rows; but spaces after a closing quote are harmless.
    text = re.sub(rf'" +(?=[{separator}\n]|\Z)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    done = 0
    try:
        for row in reader:
            done += 1
            yield row
    except csv.Error:
        raise InputError(
            f'row {done + 1} has a quotation mark (") that is not closed at the end of its cell, '
            f"or a cell of over {csv.field_size_limit():,} characters"
        ) from None


def _read_workbook(
    path: Path, wanted: str | None, each_sheet: bool, progress: Progress
) -> DataTable:
    progress(0)
    sheets = open_sheets(path)
    wide = [name for name, sheet in sheets.items() if sheet.width > 1]
    if each_sheet:
        if len(sheets) < 2:
            raise InputError("fewer than 2 sheets hold data, so they cannot be the arms")
        # Beside tables, a sheet of one column holds notes.
        chosen = {name: sheets[name] for name in wide} if len(wide) > 1 else sheets
        return dataclasses.replace(stack_sheets(_read_sheets(chosen, progress)), sheets=wide)
    if not wide:
        problem = "no sheet holds a table of two columns or more"
        if len(sheets) > 1:
            raise OpenQuestion(Question("each_sheet", f"{problem}, but each could be an arm"))
        raise InputError(problem)
    names = {name.casefold(): name for name in wide}
    if wanted is not None and wanted.casefold() not in names:
        raise unknown("sheet", wanted, names)
    name = wide[0] if wanted is None else names[wanted.casefold()]
    table = _read_sheets({name: sheets[name]}, progress)[name]
    return dataclasses.replace(table, sheet=name, sheets=wide)


def _read_sheets(sheets: Mapping[str, CalamineSheet], progress: Progress) -> dict[str, DataTable]:
    done, rows = 0, sum(sheet.total_height + 1 for sheet in sheets.values())
    if len(sheets) > 1:
        check_shape(rows, max(sheet.width for sheet in sheets.values()))

    def reached(row: int) -> None:  # the library's own pass over the file is about half the work
        progress(0.5 + min(0.5, (done + row) / rows / 2))

    tables = {}
    for name, sheet in sheets.items():
        with within(f"sheet {quote(name)}"):
            tables[name] = _gather(sheet.iter_rows(), reached, min(2, sheet.width))
        done += sheet.total_height + 1
    progress(1)
    return tables


def _gather(rows: Iterable[Row], reached: Callable[[int], object], narrowest: int = 2) -> DataTable:
    numbered = ((n, row) for n, row in enumerate(rows, 1) if not all(map(is_blank, row)))
    top = list(islice(numbered, SAMPLE_ROWS))
    check_shape(1, max((len(row) for _, row in top), default=0))
    names, first, notes = _head(top, narrowest)
    header = top[first - 1][1] if first else None  # it comes again where files were joined
    if any(names) and first < len(top) and is_units(top[first][1]):
        notes.append(f"Skipped row {top[first][0]}, which holds no data.")
        first += 1
    body = (item for item in chain(top[first:], numbered) if item[1] != header)
    builders = [ColumnBuilder() for _ in names]
    numbers = array("i")
    for batch, chunk in enumerate(_chunks(body, builders, notes)):
        numbers.extend([number for number, _ in chunk])
        check_shape(len(numbers), len(names))
        even = [row if len(row) == len(names) else _fit(n, row, len(names)) for n, row in chunk]
        for builder, cells in zip(builders, zip(*even, strict=True), strict=True):
            builder.extend(cells)
        if batch % _CHUNKS_A_REPORT == 0:
            reached(numbers[-1])
    if not numbers:
        raise InputError("there are no rows of data under the header")
    columns = [
        builder.column(name or f"Column {place}")
        for place, (name, builder) in enumerate(zip(names, builders, strict=True), 1)
    ]
    return DataTable("", columns, np.array(numbers), notes=notes)


def _head(top: list[tuple[int, Row]], narrowest: int) -> tuple[list[str], int, list[str]]:
    """The columns' names, the index of the first row of data, and notes on both."""
    wide = [index for index, (_, row) in enumerate(top) if filled(row) >= narrowest]
    if not wide:
        raise InputError(
            "found no table: it needs a column of arms and a column of rewards, separated by "
            "commas, semicolons or tabs"
        )
    header = find_header([row for _, row in top], narrowest)
    start = wide[0] if header is None else header
    notes = [f"Skipped {plural(start, 'row')} above the table."] if start else []
    if header is None:
        notes.append(f"Found no names for the columns, so row {top[start][0]} is read as data.")
        return [""] * len(top[start][1]), start, notes
    return [text_of(cell) for cell in top[header][1]], header + 1, notes


def _chunks(
    body: Iterator[tuple[int, Row]], builders: Sequence[ColumnBuilder], notes: list[str]
) -> Iterator[list[tuple[int, Row]]]:
    """The rows in batches, without the row of totals that may stand among the last."""

    def earlier(index: int, mark: Mark) -> float:
        if index >= len(builders):
            return 0
        column = builders[index].column("")
        numbers = np.array([number_in(cell, mark) for cell in column.cells], dtype=float)
        return float(np.nansum(numbers[column.codes]))

    chunk = list(islice(body, _CHUNK))
    while len(following := list(islice(body, _CHUNK))) == _CHUNK:
        yield chunk
        chunk = following
    chunk += following
    rows = [row for _, row in chunk]
    for index, (number, row) in reversed(list(enumerate(chunk))):
        if not is_named_total(row) or (
            not is_blank(row[0]) and sum(other[0] == row[0] for other in rows) > 1
        ):
            continue
        label = quote(text_of(row[label_place(row)]))
        if not is_total(row, rows, earlier):
            notes.append(f"Kept row {number}, {label}, which is not the sum of the others.")
            continue
        # Only footnotes may follow the total, unless it heads the table.
        data_follows = any(is_value(cell) for _, row in chunk[index + 1 :] for cell in row)
        end = index + 1 if data_follows else len(chunk)
        more = ", and the text under it" if end > index + 1 else ""
        notes.append(f"Skipped row {number}, {label}, as a sum of the others{more}.")
        del chunk[index:end]
    if chunk:
        yield chunk


def _fit(number: int, row: Row, width: int) -> Row:
    if filled(row[width:]):
        raise InputError(
            f"row {number} has {len(row)} cells but the table has {width} columns: "
            f"{quote(list(row))}; put quotes around a cell that contains the separator"
        )
    return [*row, *[""] * width][:width]
