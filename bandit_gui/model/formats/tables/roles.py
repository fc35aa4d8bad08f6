"""Finds the columns of arms, rewards and trials, by their names or as the only candidates."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bandit_gui.model.formats.tables import names
from bandit_gui.model.formats.tables.cells import Mark, number_in
from bandit_gui.model.formats.tables.table import Column, DataTable
from bandit_gui.model.simulation.experiment import MAX_ARMS

EACH_COLUMN = -1  # in place of a column of arms
NO_TRIALS = -2  # in place of a column of trials: each row is one observation

_OPPOSITES = {"successes": "failures", "success": "failure", "yes": "no"}
_FEW_OUTCOMES = 10


@dataclass(frozen=True)
class Choices:
    """What the user has settled. Columns are indices, and None leaves a choice to the table."""

    arm: int | None = None
    reward: int | None = None
    trials: int | None = None
    failures_only: bool | None = None  # the column of trials leaves the successes out
    successes: tuple[str, ...] | None = None  # the outcomes that are 1
    top: int | None = None
    decimal: Mark | None = None


@dataclass(frozen=True)
class Candidates:
    """For each role, the columns that could fill it.

    With a column of trials a row is a total, whose reward counts its successes. If `weighted`,
    that column tells how often the row's outcome occurred.
    """

    arm: Sequence[int]
    reward: Sequence[int]
    trials: Sequence[int]
    failures_only: bool = False
    weighted: bool = False


def candidates(table: DataTable, chosen: Choices) -> Candidates:
    """What could fill each role, given what is already chosen."""
    taken = (chosen.arm, chosen.reward, chosen.trials)
    free = [i for i, column in enumerate(table.columns) if i not in taken and column.sample]
    if chosen.reward is None and len(holders := _holding(table, free, chosen.successes)) == 1:
        return candidates(table, replace(chosen, reward=holders[0]))
    arms = _arms(table, free) if chosen.arm is None else [chosen.arm]
    others = [i for i in free if [i] != arms]
    values = [i for i in others if table.columns[i].is_numeric and not _is_label(table.columns[i])]
    one_row_each = len(arms) == 1 and len(table.columns[arms[0]].cells) == len(table)
    trials = _trials(table, chosen, others, values, one_row_each)
    pair = _successes_and_failures(table)
    if pair and chosen.reward in (None, pair[0]) and trials in ([], [pair[1]]):
        return Candidates(arms, [pair[0]], [pair[1]], chosen.failures_only is not False)
    values = [i for i in values if i not in trials]
    rewards = [chosen.reward] if chosen.reward is not None else _named(table, others, names.REWARD)
    rewards = rewards or _rewards(table, arms, others, values, trials)
    outcomes = [table.columns[i] for i in rewards]
    in_words = chosen.successes is not None or (
        bool(outcomes) and all(column.in_words for column in outcomes)
    )
    if chosen.trials is not None:
        counted = chosen.trials >= 0 and _named(table, trials, names.MAYBE_FREQUENCY)
        weighted = in_words or bool(counted and all(not each.has_digits for each in outcomes))
        return Candidates(arms, rewards, trials, bool(chosen.failures_only), weighted)
    if in_words or not trials:
        if len(arms) == len(rewards) == 1 and not one_row_each:
            counts = [i for i in values if _is_frequency(table, i, arms[0], rewards[0], in_words)]
            if len(counts) == 1:
                return Candidates(arms, rewards, counts, weighted=True)
        unsure = one_row_each and not in_words and len({*values, *rewards}) > 1
        trials = [NO_TRIALS, *(i for i in values if [i] != rewards)] if unsure else [NO_TRIALS]
    return Candidates(arms, rewards, trials, bool(chosen.failures_only))


def _arms(table: DataTable, free: Sequence[int]) -> list[int]:
    """The first of these that there are: named as arms, a few labels, many labels, numbers."""
    totals = bool(_named(table, range(len(table.columns)), names.TRIALS))
    counts = _named(table, free, names.FREQUENCY)  # beside them, a code is a label too
    few: list[int] = []
    many: list[int] = []
    numbers: list[int] = []
    for index in free:
        column = table.columns[index]
        identifier = names.is_named(column.name, names.IDENTIFIER)
        if len(column.cells) < 2 or _is_serial(column) or index in counts:
            continue
        if identifier and not (column.repeats or totals):
            continue
        if names.is_named(column.name, f"{names.REWARD}|result|response|{names.TRIALS}"):
            continue
        is_label = identifier or not column.is_numeric or bool(counts and column.repeats)
        if len(column.cells) <= 2 * MAX_ARMS:  # a name may have two spellings
            (few if is_label else numbers).append(index)
        elif is_label and column.repeats:
            many.append(index)
    named = _named(table, free, names.ARM)
    if _named(table, free, "control"):  # "treatment" then heads that arm's numbers
        named = [i for i in named if i not in numbers or len(table.columns[i].cells) == 2]
    if many:
        numbers = [i for i in numbers if not names.is_named(table.names[i], names.LIKE_REWARD)]
    return named or few or many + numbers


def _trials(
    table: DataTable, chosen: Choices, others: list[int], values: list[int], one_row_each: bool
) -> list[int]:
    if chosen.trials is not None:
        return [chosen.trials]
    given = [] if chosen.reward is None else [chosen.reward]
    counted = _named(table, given or others, "successes")
    if given and not counted and not table.columns[given[0]].is_whole:
        return []  # a rate or a sum of money counts no successes
    totals = (one_row_each or counted) and len(values + given) > 1
    return _named(table, others, names.TRIALS) or (
        _named(table, values, names.MAYBE_TRIALS) if totals else []
    )


def _rewards(
    table: DataTable, arms: list[int], others: list[int], values: list[int], trials: list[int]
) -> list[int]:
    """The columns of numbers, and those of words that could be outcomes."""
    if values and trials not in ([], [NO_TRIALS]):  # a rate often stands beside the counts
        return [i for i in values if table.columns[i].is_whole] or values
    numbers = [i for i in values if not names.is_named(table.names[i], names.FREQUENCY)]
    if len(numbers) == 1 and _named(table, numbers, names.LIKE_REWARD):
        return numbers
    rest = [i for i in others if i not in (*values, *trials) and not _is_label(table.columns[i])]
    words = [
        i
        for i in rest
        if 2 <= len(table.columns[i].outcomes) <= min(_FEW_OUTCOMES, len(table) - 1)
        and not names.is_named(table.names[i], names.BACKGROUND)
        # A second name for each arm is no outcome.
        and (len(arms) != 1 or _combinations(table, [*arms, i]) > _combinations(table, arms))
    ]
    return sorted(numbers + words) or rest or values


def _holding(table: DataTable, free: Sequence[int], words: Sequence[str] | None) -> list[int]:
    wanted = {word.casefold() for word in words or ()}
    return [
        i
        for i in free
        if wanted
        and wanted & table.columns[i].outcomes.keys()
        and not names.is_named(table.names[i], names.ARM)
    ]


def _is_frequency(table: DataTable, index: int, arm: int, reward: int, in_words: bool) -> bool:
    """Whether the column counts cases, in a table that has one row for each combination."""
    binary = in_words or all(number_in(c, "point") in (0, 1) for c in table.columns[reward].sample)
    pattern = names.MAYBE_FREQUENCY if binary else names.FREQUENCY
    column = table.columns[index]
    if index == reward or not column.is_whole:
        return False
    if not names.is_named(column.name, pattern):
        # If every arm has every outcome just once, only a count can tell the arms apart.
        crossed = len(table.columns[arm].cells) * len(table.columns[reward].cells)
        return in_words and crossed == len(table) == _combinations(table, (arm, reward))
    factors = [
        i for i, c in enumerate(table.columns) if c.repeats and not (c.is_numeric and c.has_digits)
    ]
    return _combinations(table, {arm, reward, *factors}) == len(table)


def _combinations(table: DataTable, columns: Iterable[int]) -> int:
    """How many different rows these columns make."""
    kinds = np.zeros(len(table), dtype=np.int64)
    for index in columns:
        column = table.columns[index]
        kinds = np.unique(kinds * len(column.cells) + column.codes, return_inverse=True)[1]
    return int(kinds.max()) + 1


def _successes_and_failures(table: DataTable) -> tuple[int, int] | None:
    """The one pair of columns named like "successes" and "failures", or "cured" and "not cured"."""
    words = [names.words(name) for name in table.names]
    pairs = [
        (index, words.index(opposite))
        for index, name in enumerate(words)
        for opposite in (f"not {name}", f"non {name}", _OPPOSITES.get(name))
        if opposite is not None and opposite in words
    ]
    return pairs[0] if len(pairs) == 1 else None


def like_trials(table: DataTable, arm: int, reward: int) -> list[str]:
    """Other columns of counts that are named like trials, or that no count of rewards exceeds."""
    rewards = table.columns[reward]
    counts = rewards.is_numeric and rewards.is_whole and len(rewards.sample) > 2
    return [
        column.name
        for index, column in enumerate(table.columns)
        if index not in (arm, reward) and column.sample and column.has_digits
        if column.is_whole and not _is_label(column)
        if names.is_named(column.name, names.LIKE_TRIALS) or (counts and _covers(column, rewards))
    ]


def _covers(trials: Column, successes: Column) -> bool:
    rows = range(min(100, len(trials.codes)))
    pairs = ([number_in(c.text(row), "point") or 0 for c in (successes, trials)] for row in rows)
    return not any(part < 0 or part > whole for part, whole in pairs)


def arm_columns(table: DataTable, chosen: Choices) -> list[int]:
    """The columns that are arms, if the user says that each is one or their names do."""
    columns = {
        i: column
        for i, column in enumerate(table.columns)
        if column.sample and not _is_label(column) and not names.is_named(column.name, names.TOTAL)
    }
    if chosen.arm == EACH_COLUMN:
        numeric = [i for i, column in columns.items() if column.is_numeric]
        return numeric if len(numeric) > 1 and chosen.successes is None else list(columns)
    stems = {re.sub(r"\d+", "0", names.words(column.name)) for column in columns.values()}
    numbered = len({column.name for column in columns.values()}) > 1 and len(stems) == 1
    unchosen = chosen.arm is None and chosen.reward is None and chosen.trials is None
    return list(columns) if numbered and unchosen and stems != {"column 0"} else []


def _named(table: DataTable, among: Iterable[int], pattern: str) -> list[int]:
    return [i for i in among if names.is_named(table.columns[i].name, pattern)]


def _is_serial(column: Column) -> bool:
    """Whether it tells who was observed or when, and so is neither the arm nor the reward."""
    row_names = column.name == "rownames" and column.is_numeric  # as R writes them
    return (
        row_names
        or column.counts_rows
        or column.is_date
        or names.is_named(column.name, names.SERIAL)
    )


def _is_label(column: Column) -> bool:
    return _is_serial(column) or names.is_named(column.name, names.IDENTIFIER)
