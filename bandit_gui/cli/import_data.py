"""`bandit-gui import`: print an experiment file whose arms come from a table of data."""

import argparse
import sys
from pathlib import Path

from bandit_gui.model.errors import InputError, quote, within
from bandit_gui.model.formats import tables
from bandit_gui.model.formats.experiment_file import dumps

_USAGE = {
    "arm": "--arm COLUMN",
    "reward": "--reward COLUMN",
    "trials": "--trials COLUMN (or --failures COLUMN, if it leaves out the successes)",
    "sheet": "--sheet NAME",
    "decimal": "--decimal point or --decimal comma",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a CSV, TSV or .xlsx file")
    add("--arm", metavar="COLUMN", help="the column that names the arms (a name or a number)")
    add("--reward", metavar="COLUMN", help="the column of rewards, or of successes")
    total = parser.add_mutually_exclusive_group().add_argument
    total("--trials", metavar="COLUMN", help="the column of trials, if each row is a total")
    total("--failures", metavar="COLUMN", help="the column of failures, if none counts the trials")
    add("--sheet", metavar="NAME", help="which sheet of a workbook")
    add("--decimal", choices=("point", "comma"), help="the decimal mark, if 1,234 is ambiguous")
    add("--encoding", default="utf-8-sig", metavar="NAME", help="like cp1252 (default: UTF-8)")


def run(options: argparse.Namespace) -> int:
    table = tables.read_table(
        options.data, sheet=options.sheet, encoding=options.encoding, progress=_show_progress
    )
    with within(str(options.data)):
        try:
            roles = _roles(table, options)
            found = tables.preview(table, roles, options.decimal)
        except tables.OpenQuestion as question:
            flags = " and ".join(_USAGE[option] for option in question.options)
            raise InputError(f"{question}; say which with {flags}") from None
        text = dumps(found.experiment())
    total = "failures" if roles.failures_only else "trials"
    columns = {"arm": roles.arm, "reward": roles.reward, total: roles.trials}
    used = (f"{role}: {quote(table.names[i])}" for role, i in columns.items() if i is not None)
    print(f"Columns used ({', '.join(used)})", file=sys.stderr)
    for arm in found.arms:
        print(f"{arm.name}: n = {arm.count:,}, mean {arm.mean:.6g}", file=sys.stderr)
    for note in found.notes:
        print(note, file=sys.stderr)
    sys.stdout.write(text)
    return 0


def _roles(table: tables.DataTable, options: argparse.Namespace) -> tables.Roles:
    if options.sheet is None and len(table.sheets) > 1:
        sheets = " or ".join(map(quote, table.sheets))
        raise tables.OpenQuestion(f"the data could be in the sheet {sheets}", "sheet")
    chosen = {}
    for role in ("arm", "reward", "trials", "failures"):
        if (name := getattr(options, role)) is not None:
            with within(f"--{role}"):
                chosen[role] = table.find(name)
    return tables.candidates(table, **chosen).decided()


def _show_progress(share: float) -> None:
    if sys.stderr.isatty():
        line = f"Reading… {share:.0%}" if share < 1 else " " * 14
        print(line, end="\r", file=sys.stderr, flush=True)
