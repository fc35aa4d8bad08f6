"""A table in memory, and the numbers in its columns."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.errors import InputError, quote, unknown
from bandit_gui.model.formats.tables.cells import Cell, Mark, is_value, number_in, text_of
from bandit_gui.model.records import LARGEST


class OpenQuestion(InputError):
    """The data can be read in several ways. `options` names the arguments that would settle it."""

    def __init__(self, problem: str, *options: str, advice: str = "") -> None:
        super().__init__(f"{problem}; {advice}" if advice else problem)
        self.problem, self.options = problem, options


@dataclass(frozen=True, eq=False)
class Column:
    """Row i holds `cells[codes[i]]`: a cell that repeats is kept, and interpreted, once."""

    name: str
    cells: Sequence[Cell]  # in order of first appearance
    codes: Integers

    def text(self, row: int) -> str:
        return text_of(self.cells[self.codes[row]])


class ColumnBuilder:
    """Collects a column. It stops looking for repeats if they are rare, as in serial numbers."""

    _MANY = 50_000

    def __init__(self) -> None:
        self._seen: dict[Cell, int] = defaultdict(count().__next__)
        self._later: list[Cell] = []
        self._codes = array("i")

    def extend(self, cells: Sequence[Cell]) -> None:
        if len(self._seen) < self._MANY:
            self._codes.extend(map(self._seen.__getitem__, cells))
        else:
            self._later += cells

    def column(self, name: str) -> Column:
        cells = (*self._seen, *self._later)
        later = np.arange(len(self._seen), len(cells), dtype=np.intc)
        return Column(name, cells, np.concatenate([self._codes, later]))


@dataclass(frozen=True, eq=False)
class DataTable:
    name: str  # of its file; empty if it was pasted
    columns: Sequence[Column]
    row_numbers: Integers  # as a spreadsheet would number them
    separator: str = ""
    notes: Sequence[str] = ()  # what reading left out or assumed
    sheet: str = ""
    sheets: Sequence[str] = ()  # all of the workbook's that hold a table
    _numbers: dict[tuple[int, Mark], Floats] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def find(self, name: str) -> int:
        """The index of a column, by its name in any letter case or by its number from 1."""
        folded, wanted = [name.casefold() for name in self.names], text_of(name).casefold()
        if folded.count(wanted) > 1:
            raise InputError(f"several columns are named {quote(name)}; give its number instead")
        if wanted in folded:
            return folded.index(wanted)
        if wanted.isdecimal() and 1 <= float(wanted) <= len(folded):
            return int(wanted) - 1
        raise unknown("column", name, folded)

    def cite(self, column: int, row: int) -> str:
        """The start of a message about one cell."""
        about = self.columns[column]
        return f"row {self.row_numbers[row]}: {about.name} is {quote(about.text(row))}"

    def numbers(self, column: int, decimal: Mark | None = None, *, whole: bool = False) -> Floats:
        """A column's numbers, NaN where there is none. `whole` says that they are counts."""
        mark = decimal or self._decimal_mark(column, whole)
        if (column, mark) not in self._numbers:
            self._numbers[column, mark] = self._parse(column, mark)
        return self._numbers[column, mark]

    def _cite_cell(self, column: int, code: int) -> str:
        return self.cite(column, int((self.columns[column].codes == code).argmax()))

    def _parse(self, column: int, mark: Mark) -> Floats:
        cells = self.columns[column].cells
        parsed = [number_in(cell, mark) for cell in cells]
        if None in parsed:
            code = parsed.index(None)
            fault = "which is not a number, a yes or a no"
            if is_value(cells[code]):
                fault = f"but the column is read with a decimal {mark}; write its numbers one way"
            elif re.fullmatch(r"\d+ ?(/|of) ?\d+", text_of(cells[code])):
                fault += "; give successes and trials a column each"
            elif all(number is None or math.isnan(number) for number in parsed):
                fault += "; replace the words with numbers, such as 1 for a success and 0 otherwise"
            raise InputError(f"{self._cite_cell(column, code)}, {fault}")
        values = np.array(parsed, dtype=float)
        if (huge := np.abs(values) > LARGEST).any():
            raise InputError(
                f"{self._cite_cell(column, int(huge.argmax()))}, over the limit of {LARGEST:g}"
            )
        numbers: Floats = values[self.columns[column].codes]
        return numbers

    def _decimal_mark(self, column: int, whole: bool) -> Mark:
        """One cell like 12,5 settles a column. With only the likes of 1,234 it may stay open."""
        doubtful: list[tuple[int, float, float]] = []
        for code, cell in enumerate(self.columns[column].cells):
            if isinstance(cell, str) and ("." in cell or "," in cell):
                point, comma = number_in(cell, "point"), number_in(cell, "comma")
                if (point is None) != (comma is None):
                    return "point" if comma is None else "comma"
                if point is not None and comma is not None and abs(point - comma) > 0:
                    doubtful.append((code, point, comma))
        # Where commas separate cells, 1.234 is a decimal and a count of "1,000" is a thousand.
        if not doubtful or (
            self.separator == "," and (whole or all(abs(p) < abs(c) for _, p, c in doubtful))
        ):
            return "point"
        whole_with_point = all(point.is_integer() for _, point, _ in doubtful)
        if whole and whole_with_point != all(comma.is_integer() for _, _, comma in doubtful):
            return "point" if whole_with_point else "comma"
        code, point, comma = doubtful[0]
        raise OpenQuestion(
            f"{self._cite_cell(column, code)}, which is {point:g} with a decimal point but "
            f"{comma:g} with a decimal comma",
            "decimal",
        )
