"""Reading CSV, TSV, workbooks and pasted cells into a `DataTable`."""

import csv
import dataclasses
import io
import re
import zipfile
import zlib
from array import array
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bandit_gui.model.choice import plural
from bandit_gui.model.errors import InputError, quote, unknown, within
from bandit_gui.model.formats.files import check_bytes, reading
from bandit_gui.model.formats.tables.cells import is_blank, text_of
from bandit_gui.model.formats.tables.layout import (
    SAMPLE_ROWS,
    Row,
    filled,
    find_header,
    find_separator,
    has_value,
    is_units,
)
from bandit_gui.model.formats.tables.table import ColumnBuilder, DataTable, OpenQuestion

MAX_BYTES = 100_000_000
MAX_UNZIPPED_BYTES = 400_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 30_000_000

_WORKBOOKS = (".xlsx", ".xlsm")
_UNREADABLE = (".xls", ".xlsb", ".ods", ".numbers")
SUFFIXES = (".csv", ".tsv", ".txt", *_WORKBOOKS)
_CHUNK = 100  # rows held at once; many more would keep waking the garbage collector
_CHUNKS_A_REPORT = 100
_TOTAL = re.compile(r"(grand )?(totals?|totale|sum|summe|gesamt|overall):?")

# Told the share done, from 0 to 1. To cancel, raise from it.
Progress = Callable[[float], object]


def read_table(
    path: str | Path,
    *,
    sheet: str | None = None,
    encoding: str = "utf-8-sig",
    progress: Progress = lambda share: None,
) -> DataTable:
    """Read a file; of a workbook, the named sheet or else the first that holds a table."""
    path = Path(path)
    with within(str(path)):
        if path.suffix.lower() in _UNREADABLE:
            raise InputError(f"{path.suffix} files cannot be read; save it as .xlsx or as CSV")
        if path.suffix.lower() in _WORKBOOKS:
            table = _read_workbook(path, sheet, progress)
        else:
            table = paste_table(_decode(path, encoding), progress=progress)
    return dataclasses.replace(table, name=path.name.encode(errors="replace").decode())


def _decode(path: Path, encoding: str) -> str:
    with reading(path, MAX_BYTES):
        try:
            return path.read_text(encoding)
        except UnicodeError as error:
            line = 1
            if isinstance(error, UnicodeDecodeError):
                line += error.object.count(b"\n", 0, error.start)
            problem = f"line {line:,} is not {encoding.upper().removesuffix('-SIG')} text"
            advice = 'save it as "CSV UTF-8" or as .xlsx, or give its encoding'
            raise OpenQuestion(problem, "encoding", advice=advice) from None
        except LookupError:
            raise InputError(f"unknown encoding {quote(encoding)}") from None


def paste_table(text: str, *, progress: Progress = lambda share: None) -> DataTable:
    """Read cells copied from a spreadsheet, or any other text with a separator."""
    check_bytes(len(text), MAX_BYTES)
    if "\0" in text:
        raise InputError('this is not plain text; save it as "CSV UTF-8" or as .xlsx')
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    lines = text.count("\n")
    _check_shape(lines - SAMPLE_ROWS, 1)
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


def _read_workbook(path: Path, wanted: str | None, progress: Progress) -> DataTable:
    progress(0)
    with reading(path, MAX_BYTES):
        try:
            _check_unzipped(path)
            with CalamineWorkbook.from_path(path) as book:
                sheets = _sheets_with_tables(book)
        except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
            cause = "is" if isinstance(error, PasswordError) else "is damaged, of another type or"
            raise InputError(f"the workbook {cause} protected by a password") from None
    if not sheets:
        raise InputError("no sheet holds a table of two columns or more")
    names = {name.casefold(): name for name in sheets}
    if wanted is not None and wanted.casefold() not in names:
        raise unknown("sheet", wanted, names)
    name = next(iter(sheets)) if wanted is None else names[wanted.casefold()]
    sheet = sheets[name]
    last = sheet.total_height + 1
    # The library's own pass over the file is about half the work.
    table = _gather(sheet.iter_rows(), lambda row: progress(0.5 + min(0.5, row / last / 2)))
    progress(1)
    return dataclasses.replace(table, sheet=name, sheets=list(sheets))


def _sheets_with_tables(book: CalamineWorkbook) -> dict[str, CalamineSheet]:
    sheets = (
        book.get_sheet_by_name(about.name)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    )
    return {sheet.name: sheet for sheet in sheets if min(sheet.height, sheet.width) > 1}


def _check_unzipped(path: Path) -> None:
    """A small workbook can need any amount of memory: it is zipped, and empty cells are free."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNZIPPED_BYTES:
            limit = MAX_UNZIPPED_BYTES // 10**6
            raise InputError(f"unzipped, the workbook is over the limit of {limit} MB")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as part:
                    corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
                if corner is not None:
                    width = sum(26**i * (c - 64) for i, c in enumerate(reversed(corner[1])))
                    with within(f"a sheet reaches to cell {(corner[1] + corner[2]).decode()}"):
                        _check_shape(int(corner[2]), width)


def _check_shape(rows: int, columns: int) -> None:
    for size, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if size > limit:
            raise InputError(f"the table is over the limit of {limit:,} {what}")


def _gather(rows: Iterable[Row], reached: Callable[[int], object]) -> DataTable:
    numbered = ((n, row) for n, row in enumerate(rows, 1) if not all(map(is_blank, row)))
    top = list(islice(numbered, SAMPLE_ROWS))
    _check_shape(1, max((len(row) for _, row in top), default=0))
    names, first, notes = _head(top)
    header = top[first - 1][1] if first else None  # it comes again where files were joined
    if any(names) and first < len(top) and is_units(top[first][1]):
        notes.append(f"Skipped row {top[first][0]}, which holds no data.")
        first += 1
    body = (item for item in chain(top[first:], numbered) if item[1] != header)
    builders = [ColumnBuilder() for _ in names]
    numbers = array("i")
    for batch, chunk in enumerate(_chunks(body, notes)):
        numbers.extend([number for number, _ in chunk])
        _check_shape(len(numbers), len(names))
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


def _head(top: list[tuple[int, Row]]) -> tuple[list[str], int, list[str]]:
    """The columns' names, the index of the first row of data, and notes on both."""
    wide = [index for index, (_, row) in enumerate(top) if filled(row) > 1]
    if not wide:
        raise InputError(
            "found no table: it needs a column of arms and a column of rewards, separated by "
            "commas, semicolons or tabs"
        )
    header = find_header([row for _, row in top])
    start = wide[0] if header is None else header
    notes = [f"Skipped {plural(start, 'row')} above the table."] if start else []
    if header is None:
        notes.append(f"Found no names for the columns, so row {top[start][0]} is read as data.")
        return [""] * len(top[start][1]), start, notes
    return [text_of(cell) for cell in top[header][1]], header + 1, notes


def _chunks(body: Iterator[tuple[int, Row]], notes: list[str]) -> Iterator[list[tuple[int, Row]]]:
    """The rows in batches, without the row of totals that may stand among the last."""
    chunk = list(islice(body, _CHUNK))
    while len(following := list(islice(body, _CHUNK))) == _CHUNK:
        yield chunk
        chunk = following
    chunk += following
    for index, (number, row) in reversed(list(enumerate(chunk))):
        label = next(text_of(cell) for cell in row if not is_blank(cell))
        if _TOTAL.fullmatch(label.casefold()) and (
            is_blank(row[0]) or sum(other[0] == row[0] for _, other in chunk) == 1
        ):
            # Only footnotes may follow the total, unless it heads the table.
            end = index + 1 if any(has_value(row) for _, row in chunk[index + 1 :]) else len(chunk)
            more = ", and the text under it" if end > index + 1 else ""
            notes.append(f"Skipped row {number}, {quote(label)}, as a sum of the others{more}.")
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
