"""Arms from a table of real data.

table = read_table("checkout.csv")      # slow, once; or paste_table(text)
roles = candidates(table).decided()     # or Roles(...) as the user picks columns
found = preview(table, roles)           # names, counts, means, rows left out
experiment = found.experiment()
"""

from bandit_gui.model.formats.tables.preview import FoundArm, Preview, preview
from bandit_gui.model.formats.tables.reading import SUFFIXES, paste_table, read_table
from bandit_gui.model.formats.tables.roles import Candidates, Roles, candidates
from bandit_gui.model.formats.tables.table import Column, DataTable, OpenQuestion

__all__ = [
    "SUFFIXES",
    "Candidates",
    "Column",
    "DataTable",
    "FoundArm",
    "OpenQuestion",
    "Preview",
    "Roles",
    "candidates",
    "paste_table",
    "preview",
    "read_table",
]
