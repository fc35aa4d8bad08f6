"""Detects the columns' roles and the arms that they give. It runs on the dialog's thread."""

from collections.abc import Mapping
from dataclasses import dataclass

from bandit_gui.model.errors import InputError
from bandit_gui.model.formats import tables
from bandit_gui.model.formats.tables.cells import Mark
from bandit_gui.model.simulation.experiment import Experiment

NO_TRIALS = -1  # in place of a column: each row is one observation


@dataclass(frozen=True)
class DetectedColumns:
    """`columns` holds the roles that are settled. There is a `problem`, or else all the rest."""

    columns: Mapping[str, int]
    problem: InputError | None = None
    preview: tables.Preview | None = None
    experiment: Experiment | None = None


def find_arms(
    table: tables.DataTable, chosen: Mapping[str, int], decimal: Mark | None
) -> DetectedColumns:
    """The user's choices are kept. Any other role is filled only if it has a single candidate."""
    named = {role: column for role, column in chosen.items() if column != NO_TRIALS}
    found = tables.candidates(table, **named)
    if chosen.get("trials") == NO_TRIALS:
        found = tables.Candidates(found.names, found.arm, found.reward, ())
    offered = {"arm": found.arm, "reward": found.reward, "trials": found.trials}
    columns = {role: options[0] for role, options in offered.items() if len(options) == 1}
    if not found.trials and not found.may_be_totals:
        columns["trials"] = NO_TRIALS
    try:
        preview = tables.preview(table, found.decided(), decimal)
        return DetectedColumns(columns, None, preview, preview.experiment())
    except InputError as error:
        return DetectedColumns(columns, error.with_traceback(None))
