"""Results as tables outside the window: for pandas, for Jupyter and for web pages."""

import math
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import islice
from typing import Any

from bandit_gui.model.choice import fixed, plural

Fields = dict[str, Any]  # one row, by the names of its columns
MOST_ROWS = 40  # that a notebook shows


class Tabular:
    """Iterating gives a dict for each row, which is all that `pandas.DataFrame` needs."""

    def __iter__(self) -> Iterator[Fields]:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        rows = iter(self)
        shown, more = list(islice(rows, MOST_ROWS)), sum(1 for _ in rows)
        return rows_html(shown, f"and {plural(more, 'more row')}" if more else "")


def rows_html(rows: Sequence[Fields], note: str = "") -> str:
    """Columns that are empty throughout are left out."""
    if not rows:
        return "<p>No rows.</p>"
    columns = {name: [_text(row.get(name, "…")) for row in rows] for name in rows[0]}
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    return html_table(columns, zip(*columns.values(), strict=True)) + paragraph(note)


def paragraph(text: str) -> str:
    # Jupyter would typeset what lies between two dollar signs.
    return f'<p class="tex2jax_ignore mathjax_ignore">{escape(text)}</p>' if text else ""


def html_table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return "<tr>{}</tr>\n".format("".join(f"<{tag}>{escape(c)}</{tag}>" for c in cells))

    head, body = line("th", header), "".join(line("td", cells) for cells in rows)
    return (
        '<table class="tex2jax_ignore mathjax_ignore">\n'
        f"<thead>{head}</thead>\n<tbody>\n{body}</tbody></table>"
    )


def _text(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else fixed(value)
    return "" if value is None else str(value)
