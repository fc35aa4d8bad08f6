"""Transposes a summary that has a column for each arm and a row for each measure."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bandit_gui.model.formats.tables import names
from bandit_gui.model.formats.tables.cells import is_value
from bandit_gui.model.formats.tables.questions import listed
from bandit_gui.model.formats.tables.table import Column, ColumnBuilder, DataTable

_MOST_MEASURES = 50


def with_arms_in_rows(table: DataTable) -> DataTable:
    """The table itself, unless its first column names trials and successes."""
    filled = [column for column in table.columns if column.sample]
    if not filled or not len(filled[0].cells) == len(table) <= _MOST_MEASURES:
        return table
    measures = [filled[0].text(row) for row in range(len(table))]
    trials = _trials_among(measures)
    if trials is None or names.is_named(filled[0].name, names.ARM):
        return table
    if any(names.is_named(each.name, f"{names.TRIALS}|{names.SUCCESSES}") for each in filled):
        return table
    # Beside the arms there may be a total, a difference or a p-value.
    arms = [
        column
        for column in filled[1:]
        if is_value(column.text(trials))
        and not names.is_named(column.name, f"{names.TOTAL}|{names.COMPARISON}")
    ]
    if len(arms) < 2:
        return table
    places = np.arange(len(arms), dtype=np.intc)
    columns = [Column("Arm", [arm.name for arm in arms], places)]
    for row, measure in enumerate(measures):
        builder = ColumnBuilder()
        builder.extend([arm.cells[arm.codes[row]] for arm in arms])
        columns.append(builder.column(measure))
    unused = [column.name for column in filled[1:] if column not in arms]
    but = f", except {listed(unused)}" if unused else ""
    notes = [*table.notes, f"Took each row for a measure, and each column for an arm{but}."]
    return replace(table, columns=columns, row_numbers=places, notes=notes, transposed=True)


def _trials_among(measures: Sequence[str]) -> int | None:
    """The place of the trials, if there are successes too."""
    if not any(names.is_named(measure, names.SUCCESSES) for measure in measures):
        return None
    pattern = f"{names.TRIALS}|{names.MAYBE_TRIALS}"
    return next((i for i, each in enumerate(measures) if names.is_named(each, pattern)), None)
