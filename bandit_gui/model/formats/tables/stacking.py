"""Turns a column for each arm, or a sheet for each arm, into a row for each observation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bandit_gui.model.formats.tables.cells import Cell, is_blank
from bandit_gui.model.formats.tables.questions import listed
from bandit_gui.model.formats.tables.table import Column, DataTable


def stack_columns(table: DataTable, indices: Sequence[int]) -> DataTable:
    """A table of rewards and then arms. A column may be shorter than the others."""
    parts = []
    for column in (table.columns[index] for index in indices):
        filled = ~np.array([is_blank(cell) for cell in column.cells])[column.codes]
        end = len(filled) - int(filled[::-1].argmax())
        rewards = Column("reward", column.cells, column.codes[:end])
        parts.append((column.name, DataTable("", [rewards], table.row_numbers[:end])))
    notes = list(table.notes)
    named = {
        i: c.name for i, c in enumerate(table.columns) if c.sample or c.name != f"Column {i + 1}"
    }
    if unused := [name for i, name in named.items() if i not in indices]:
        notes.append(f"Took each column for an arm, except {listed(unused)}.")
    stacked = _stack(parts, ["reward"], "Column")
    return replace(stacked, name=table.name, separator=table.separator, notes=notes)


def stack_sheets(sheets: Mapping[str, DataTable]) -> DataTable:
    """The columns that most sheets have, matched by name, and then the sheet's name."""
    if all(len(table.columns) == 1 for table in sheets.values()):  # whatever each is called
        name = next(iter(sheets.values())).names[0]
        sheets = {
            sheet: replace(table, columns=[replace(table.columns[0], name=name)])
            for sheet, table in sheets.items()
        }
    headers = Counter(tuple(table.names) for table in sheets.values())
    names = headers.most_common(1)[0][0]
    notes = [f"{sheet}: {note}" for sheet, table in sheets.items() for note in table.notes]
    return replace(_stack(list(sheets.items()), names, "Sheet"), notes=notes)


def _stack(parts: Sequence[tuple[str, DataTable]], names: Sequence[str], kind: str) -> DataTable:
    columns = [_joined(name, [table for _, table in parts]) for name in names]
    owners = np.arange(len(parts), dtype=np.intc).repeat([len(table) for _, table in parts])
    columns.append(Column(kind, [name for name, _ in parts], owners))
    numbers = np.concatenate([table.row_numbers for _, table in parts])
    return DataTable("", columns, numbers, parts=len(names))


def _joined(name: str, tables: Sequence[DataTable]) -> Column:
    """The columns of that name, end to end. A table that has none gives empty cells."""
    seen: dict[Cell, int] = {}
    codes = []
    for table in tables:
        empty = Column(name, [""], np.zeros(len(table), dtype=np.intc))
        column = next((c for c in table.columns if c.name.casefold() == name.casefold()), empty)
        renumbered = [seen.setdefault(cell, len(seen)) for cell in column.cells]
        codes.append(np.array(renumbered, dtype=np.intc)[column.codes])
    return Column(name, list(seen), np.concatenate(codes))
