"""Arms from a table of real data.

table = read_table("checkout.csv")      # slow, once; or paste_table(text)
found = detect(table, Choices())        # again whenever the user makes a choice
found.problem or found.preview.experiment()
"""

from bandit_gui.model.formats.tables.choices import (
    EACH_COLUMN,
    NO_TRIALS,
    Choices,
    importable_settings,
    rows_are,
)
from bandit_gui.model.formats.tables.detection import Detection, detect
from bandit_gui.model.formats.tables.preview import Preview
from bandit_gui.model.formats.tables.questions import OpenQuestion, Question
from bandit_gui.model.formats.tables.reading import SUFFIXES, paste_table, read_table
from bandit_gui.model.formats.tables.table import Column, DataTable

__all__ = [
    "EACH_COLUMN",
    "NO_TRIALS",
    "SUFFIXES",
    "Choices",
    "Column",
    "DataTable",
    "Detection",
    "OpenQuestion",
    "Preview",
    "Question",
    "detect",
    "importable_settings",
    "paste_table",
    "read_table",
    "rows_are",
]
