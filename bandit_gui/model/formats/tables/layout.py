"""Finding the table among title rows and notes, from the first rows of a file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from bandit_gui.model.formats.tables.cells import Cell, is_blank, is_missing, is_value, text_of
from bandit_gui.model.formats.tables.roles import names_a_role

Row = Sequence[Cell]
SAMPLE_ROWS = 100
_SEPARATORS = "\t;,|"  # in a tie the comma loses, since it may be a decimal mark
_UNIT = re.compile(r"\(.*\)|\[.*\]|:?-+:?|[#%$€£¥]|USD|EUR|GBP|CHF")
_ALSO_NAMES = ("n", "t", "y", "f", "no", "success", "failure")  # outcomes, but also columns


def filled(row: Row) -> int:
    return sum(not is_blank(cell) for cell in row)


def find_header(rows: Sequence[Row]) -> int | None:
    """The widest row of names that has most of the data under it. No row may be blank."""
    texts = [[text_of(cell).casefold() for cell in row] for row in rows]
    valued = [filled(row) > 1 and has_value(row) for row in rows]
    ranks = {}
    for index, row in enumerate(texts):
        below = [other for other in texts[index + 1 :] if other != row]
        if filled(row) < 2 or valued[index] or sum(valued[:index]) > sum(valued[index:]):
            continue
        if is_units(row) or (index and not below):
            continue
        if any(a and a == b for other in below for a, b in zip(row, other, strict=False)):
            continue  # an arm's name comes again, but a column's does not
        telling = any(map(names_a_role, row))
        ranks[index] = (filled(row), telling, any(valued[index + 1 : index + 2]), -index)
    return max(ranks, key=ranks.__getitem__, default=None)


def has_value(row: Row) -> bool:
    texts = (text_of(cell).lower() for cell in row)
    return any(is_value(t) or is_missing(t) for t in texts if t and t not in _ALSO_NAMES)


def is_units(row: Row) -> bool:
    """Whether it is a row like `(cm)`, `[s]`, `€`, as may follow a header."""
    texts = [text for cell in row if (text := text_of(cell))]
    return all(_UNIT.fullmatch(text) and not is_value(text) for text in texts)


def find_separator(text: str) -> str:
    """The one that gives most rows of one width. Title rows mislead `csv.Sniffer`."""

    def regular_rows(separator: str) -> int:
        reader = csv.reader(io.StringIO(text[:100_000]), delimiter=separator, skipinitialspace=True)
        rows = [row for row in islice(reader, SAMPLE_ROWS) if filled(row)]
        widths = Counter(len(row) for row in rows[find_header(rows) or 0 :] if len(row) > 1)
        return max(widths.values(), default=0)

    present = [separator for separator in _SEPARATORS if separator in text[:100_000]]
    return max(present, key=regular_rows, default=",")
