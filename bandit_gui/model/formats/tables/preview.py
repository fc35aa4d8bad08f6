"""From chosen columns to arms, and from arms to an experiment."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from bandit_gui.model.arrays import Flags, Floats, Integers
from bandit_gui.model.choice import plural
from bandit_gui.model.errors import InputError, quote
from bandit_gui.model.formats.experiment_file import read_policy
from bandit_gui.model.formats.tables.cells import Mark, text_of
from bandit_gui.model.formats.tables.roles import Roles, unused_counts
from bandit_gui.model.formats.tables.table import DataTable
from bandit_gui.model.settings.stochastic.arms import Arm, Bernoulli, Discrete
from bandit_gui.model.settings.stochastic.environment import Environment
from bandit_gui.model.simulation.experiment import MAX_ARMS, Experiment

# The horizon is the size of the data, within what is long enough to watch and quick to compare.
_HORIZONS = (100, 20_000)


@dataclass(frozen=True)
class FoundArm:
    arm: Arm
    count: int  # observations, or trials
    missing: int  # its rows with no reward

    @property
    def name(self) -> str:
        return self.arm.name

    @property
    def mean(self) -> float:
        return self.arm.mean


@dataclass(frozen=True)
class Preview:
    arms: Sequence[FoundArm]  # in order of first appearance
    notes: Sequence[str]  # every row that was left out or merged; show them
    origin: str
    reward_name: str

    def experiment(self) -> Experiment:
        """A self-contained experiment on these arms, with policies that suit their rewards."""
        arms = [found.arm for found in self.arms]
        environment, size = Environment(arms), sum(found.count for found in self.arms)
        sigma = {"sigma": environment.sigma or 1.0}
        thompson = {"kind": "gaussian-thompson", **sigma}
        if environment.arm_outside_unit_range is None:
            thompson = {"kind": "thompson"}
        return Experiment(
            arms,
            [read_policy(p) for p in ({"kind": "ucb", **sigma}, thompson, {"kind": "uniform"})],
            horizon=int(np.clip(max(size, 10 * len(arms)), *_HORIZONS)),
            title=PurePath(self.origin).stem or "Pasted data",
            source=f"{size:,} observations from {self.origin or 'pasted cells'}. "
            "Observed means are taken as true means.",
            reward_name=self.reward_name,
        )


def preview(table: DataTable, roles: Roles, decimal: Mark | None = None) -> Preview:
    """The arms in `table`. `decimal` settles what 1,234 means where the table does not."""
    if roles.arm in (roles.reward, roles.trials) or roles.reward == roles.trials:
        raise InputError("one column cannot fill two roles")
    notes = list(table.notes)
    rewards = table.numbers(roles.reward, decimal, whole=roles.trials is not None)
    trials = None if roles.trials is None else _trials(table, roles, rewards, decimal)
    names, owners = _names(table, roles.arm, notes)
    if trials is None:
        rewards, trials = _with_frequencies(table, roles, rewards, owners, decimal, notes)
    elif roles.failures_only and roles.trials is not None:
        parts = (quote(table.names[column]) for column in (roles.reward, roles.trials))
        notes.append(f"Took the trials to be {' plus '.join(parts)}.")
    paid = ~np.isnan(rewards)
    _note_rows(table, ~paid, "no reward", notes)
    _note_rows(table, paid & (owners < 0), "no arm", notes)
    binary = bool(np.isin(rewards[paid & (owners >= 0)], (0, 1)).all())
    order = owners.argsort(kind="stable")
    groups = np.split(order, owners[order].searchsorted(np.arange(len(names))))[1:]
    arms = []
    for name, rows in zip(names, groups, strict=True):
        kept = rows[paid[rows]]
        count = len(kept) if trials is None else int(trials[kept].sum())
        if count == 0:
            notes.append(f"Left out {quote(name)}, which has no observations.")
            continue
        arm: Arm
        if binary or trials is not None:
            arm = Bernoulli(p=float(rewards[kept].sum()) / count, name=name)
        else:
            arm = _resampling(name, rewards[kept])
        arms.append(FoundArm(arm, count, len(rows) - len(kept)))
    if len(arms) < 2:
        fault = (
            f"{quote(table.names[roles.arm])} names {plural(len(arms), 'arm')} with a reward in "
            f"{quote(table.names[roles.reward])}, but an experiment needs at least 2."
        )
        raise InputError(" ".join([fault, *notes[:5]]))
    if all(found.count == 1 for found in arms):
        notes.append("Each arm has a single observation, so it will always pay the same.")
    return Preview(arms, notes, table.name, _reward_name(table.names[roles.reward]))


def _trials(table: DataTable, roles: Roles, successes: Floats, decimal: Mark | None) -> Floats:
    assert roles.trials is not None
    trials = table.numbers(roles.trials, decimal, whole=True)
    _check_counts(table, roles.reward, successes)
    _check_counts(table, roles.trials, trials)
    if (unsized := np.isnan(trials) & ~np.isnan(successes)).any():
        place = table.cite(roles.trials, int(unsized.argmax()))
        lack = "failures" if roles.failures_only else "trials"
        raise InputError(f"{place}, but successes need their number of {lack}")
    if roles.failures_only:
        return successes + trials
    if (excess := successes > trials).any():
        row = int(excess.argmax())
        raise InputError(
            f"row {table.row_numbers[row]}: more successes ({successes[row]:.0f}) "
            f"than trials ({trials[row]:.0f})"
        )
    return trials


def _check_counts(table: DataTable, column: int, counts: Floats) -> None:
    if (odd := (counts < 0) | (counts % 1 > 0)).any():
        place = table.cite(column, int(odd.argmax()))
        raise InputError(f"{place}, but a count must be a whole number, 0 or more")


def _with_frequencies(
    table: DataTable,
    roles: Roles,
    rewards: Floats,
    owners: Integers,
    decimal: Mark | None,
    notes: list[str],
) -> tuple[Floats, Floats | None]:
    """Successes and trials, if a row counts one outcome of one arm. If not, just the rewards."""
    frequencies, suspects = unused_counts(table, roles)
    kept = ~np.isnan(rewards) & (owners >= 0)
    if len(frequencies) == 1 and np.isin(rewards[kept], (0, 1)).all():
        cases = 2 * owners[kept] + rewards[kept]
        if len(np.unique(cases)) == len(cases):
            counts = table.numbers(column := frequencies[0], decimal, whole=True)
            _check_counts(table, column, counts)
            notes.append(f"Counted each row as many times as {quote(table.names[column])} says.")
            return rewards * counts, counts
    notes += [
        f"Each row is one observation, whatever {quote(table.names[column])} says. "
        "If rows are totals, choose the column of trials."
        for column in suspects[:1]
    ]
    return rewards, None


def _names(table: DataTable, index: int, notes: list[str]) -> tuple[list[str], Integers]:
    """The arms' names, and each row's arm, or −1 where it names none."""
    column = table.columns[index]
    arms: dict[str, int] = {}
    names: list[str] = []
    owners, respelled = [], {}
    for text in map(text_of, column.cells):
        owner = arms.setdefault(text.casefold(), len(arms)) if text else -1
        if owner == len(names):
            names.append(text)
        elif text and text != names[owner]:
            respelled[text] = f"{quote(text)} as {quote(names[owner])}"
        if len(names) > MAX_ARMS:
            raise InputError(f"{quote(column.name)} names more than the limit of {MAX_ARMS:,} arms")
        owners.append(owner)
    if respelled:
        notes.append(f"Ignored letter case, and read {_some(list(respelled.values()))}.")
    return names, np.array(owners, dtype=np.int16)[column.codes]


def _note_rows(table: DataTable, rows: Flags, lack: str, notes: list[str]) -> None:
    if count := int(rows.sum()):
        numbers = _some([str(number) for number in table.row_numbers[rows][:6]])
        notes.append(
            f"Left out {plural(count, 'row')} with {lack}: row{'s' * (count > 1)} {numbers}."
        )


def _some(items: Sequence[str]) -> str:
    return ", ".join(items[:5]) + (" and more" if len(items) > 5 else "")


def _resampling(name: str, rewards: Floats) -> Discrete:
    """An arm that resamples `rewards`. It has weights only if that takes fewer numbers."""
    values, weights = np.unique(rewards, return_counts=True)
    if 2 * len(values) > len(rewards):
        return Discrete(values=tuple(np.sort(rewards).tolist()), name=name)
    return Discrete(values=tuple(values.tolist()), weights=tuple(weights.tolist()), name=name)


def _reward_name(header: str) -> str:
    """The header as it would stand in a sentence, unless it says nothing."""
    name = header.replace("_", " ")
    name = name.lower() if name.isupper() or name[1:].islower() else name
    return "" if name in ("reward", "outcome") or name.startswith("column ") else name
