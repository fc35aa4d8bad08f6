"""Reading and writing `.bandit` files."""

import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tomli_w

from bandit_gui.model.arms import ARM_KINDS, Arm
from bandit_gui.model.compare.sweep import Sweep
from bandit_gui.model.debugging.breakpoints import Breakpoint, Watch
from bandit_gui.model.environment import Change
from bandit_gui.model.errors import InputError, quote, unknown, within
from bandit_gui.model.experiment import Experiment, Intervention, check_sizes
from bandit_gui.model.policies import POLICY_KINDS, Policy
from bandit_gui.model.records import Parameter, fold_keys

FORMAT = 1
# Ten million saved rounds of continuous rewards take about 130 MB.
MAX_FILE_BYTES = 200_000_000

Table = Mapping[str, Any]


def load(path: str | Path) -> Experiment:
    """Read an experiment file. Any code that it names is not run."""
    with within(str(path)):
        return from_table(parse(read_text(Path(path))), Path(path).parent)


def loads(text: str) -> Experiment:
    return from_table(parse(text))


def dumps(experiment: Experiment, folder: Path | None = None) -> str:
    """The text of a file for `experiment`. Paths in it are relative to `folder`."""
    sections = [tomli_w.dumps({"format": FORMAT} | experiment.to_table())]
    if experiment.testbed is not None:
        sections.append("[testbed]\n" + tomli_w.dumps(_tabulate(experiment.testbed, folder)))
    for key, (field, _) in _LISTS.items():
        # tomli-w would squeeze short tables into one inline array, which is hard to edit.
        for record in getattr(experiment, field):
            sections.append(f"[[{key}]]\n" + tomli_w.dumps(_tabulate(record, folder)))
    return "\n".join(sections)


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file is over the limit of {MAX_FILE_BYTES // 10**6} MB")


def read_text(path: Path) -> str:
    try:
        check_file_size(path.stat().st_size)
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


def parse(text: str) -> dict[str, Any]:
    try:
        return fold_keys(tomllib.loads(text))
    except RecursionError:
        raise InputError("not valid TOML: brackets are nested too deeply") from None
    except ValueError as error:
        raise InputError(f"not valid TOML: {error}{_cited_line(text, str(error))}") from None


def _cited_line(text: str, message: str) -> str:
    _, found, place = message.rpartition("(at line ")
    return f": {quote(text.split(chr(10))[int(place.split(',')[0]) - 1])}" if found else ""


def from_table(table: Table, folder: Path | None = None) -> Experiment:
    """Build an experiment from a parsed file that lies in `folder`."""
    values = fold_keys(table)
    version = Parameter("", "", "integer", low=1).check("format", values.pop("format", FORMAT))
    if version > FORMAT:
        raise InputError(f"format {version} is newer than this app's {FORMAT}; update the app")
    known = ["format", "testbed", "bookmark", *_LISTS, *_SCALARS]
    for key in values:
        if key not in known:
            raise unknown("key", key, known)
    values.pop("bookmark", None)  # where the window stood; no part of the experiment
    lists = {key: _tables(key, values.pop(key, [])) for key in _LISTS}
    check_sizes(len(lists["arm"]), len(lists["policy"]), len(lists["change"]))
    records: dict[str, Any] = {field: [] for field, _ in _LISTS.values()}
    for key, (field, read) in _LISTS.items():
        for number, item in enumerate(lists[key], 1):
            with within(f"{key} {number}"):
                records[field].append(read(item))
    records["policies"] = [policy.located(folder or Path()) for policy in records["policies"]]
    if "testbed" in values:
        with within("testbed"):
            if not isinstance(testbed := values.pop("testbed"), dict):
                raise InputError(f"write it as a [testbed] table, not {quote(testbed)}")
            records["testbed"] = read_arm(testbed)
    return Experiment(**Experiment.arguments(values), **records)


def _tables(key: str, value: object) -> list[Table]:
    items = [value] if isinstance(value, dict) else value  # [policy] for a single [[policy]]
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f"write each {key} as a [[{key}]] table, not {quote(value)}")
    return items


def read_arm(table: Table) -> Arm:
    arm: Arm = _read_kind(table, ARM_KINDS)
    return arm


def read_policy(table: Table) -> Policy:
    policy: Policy = _read_kind(table, POLICY_KINDS)
    return policy


def _read_kind(table: Table, kinds: Mapping[str, Any]) -> Any:
    rest = {key: value for key, value in table.items() if key.lower() != "kind"}
    kind = fold_keys({key: table[key] for key in table.keys() - rest.keys()}).get("kind")
    if kind is None:
        raise InputError(f"kind is missing; use one of: {', '.join(kinds)}")
    if not isinstance(kind, str) or kind.strip().lower() not in kinds:
        raise unknown("kind", str(kind), kinds)
    return kinds[kind.strip().lower()].from_table(rest)


def _tabulate(record: Any, folder: Path | None) -> dict[str, Any]:
    if isinstance(record, Policy) and folder is not None:
        record = record.relative_to(folder)
    kind = {"kind": record.kind} if isinstance(record, Arm | Policy) else {}
    table: dict[str, Any] = kind | record.to_table()
    return table


_SCALARS = ("title", "source", "reward_name", *Experiment.parameters())
_LISTS: dict[str, tuple[str, Callable[[Table], Any]]] = {
    "arm": ("arms", read_arm),
    "change": ("changes", Change.from_table),
    "policy": ("policies", read_policy),
    "sweep": ("sweeps", Sweep.from_table),
    "intervention": ("interventions", Intervention.from_table),
    "breakpoint": ("breakpoints", Breakpoint.from_table),
    "watch": ("watches", Watch.from_table),
}
