"""Finds the columns of arms, rewards and trials, by their names or as the only candidates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from bandit_gui.model.errors import quote
from bandit_gui.model.formats.tables.cells import is_missing, is_value, number_in, text_of
from bandit_gui.model.formats.tables.table import Column, DataTable, OpenQuestion
from bandit_gui.model.simulation.experiment import MAX_ARMS

_ARM = re.compile(
    r"(test |treatment |ab )?(arm|variante?|variation|treatment|group|condition|version|headline)"
    r"( name| id)?"
)
_REWARD = re.compile(r"rewards?|outcome|success(es)?")
_TRIALS = re.compile(r"(n |num |number of )?(trials|impressions|pulls|attempts)")
# These count trials in a table of totals, but could be anything beside single observations.
_MAYBE_TRIALS = re.compile(
    r"n|total|count|(sample )?size|(n |total )?(visitors|visits|users|patients|participants|views"
    r"|sessions|sent)"
)
_FREQUENCY = re.compile(r"n|count|freq|frequency")
_SERIAL = re.compile(
    r"(.* )?id|index|row|no|nr|visitor|user|patient|subject|participant|customer|session|round"
    r"|date|day|timestamp|unnamed 0"
)
_OPPOSITES = {"successes": "failures", "success": "failure"}
_SAMPLE = 200  # distinct cells that are enough to tell what a column holds


@dataclass(frozen=True)
class Roles:
    """Indices of columns. With `trials`, a row is a total and `reward` counts its successes.

    With `failures_only`, that column leaves the successes out.
    """

    arm: int
    reward: int
    trials: int | None = None
    failures_only: bool = False


@dataclass(frozen=True)
class Candidates:
    """For each role, the columns that could fill it. No `trials` means a row per observation."""

    names: Sequence[str]
    arm: Sequence[int]
    reward: Sequence[int]
    trials: Sequence[int]
    may_be_totals: bool = False  # each arm has one row, but no column is named as its trials
    failures_only: bool = False

    def decided(self) -> Roles:
        """The roles, or an `OpenQuestion` that names the candidates."""
        rewards = "successes" if self.trials or self.may_be_totals else "rewards"
        doubts = {
            role: self._doubt(noun, found)
            for role, noun, found in (("arm", "arms", self.arm), ("reward", rewards, self.reward))
            if len(found) != 1
        }
        if len(self.trials) > 1:
            doubts["trials"] = self._doubt("trials", self.trials)
        elif self.may_be_totals:
            doubts["trials"] = "each arm has one row, so one column must count its trials"
        if len(self.arm) > 1 and self.arm == self.reward:
            doubts["reward"] += (
                " (if each column is an arm, stack them into a column of names and one of rewards)"
            )
        if doubts:
            raise OpenQuestion("; ".join(doubts.values()), *doubts)
        trials = self.trials[0] if self.trials else None
        return Roles(self.arm[0], self.reward[0], trials, self.failures_only)

    def _doubt(self, noun: str, found: Sequence[int]) -> str:
        names = [quote(self.names[index]) for index in found or range(len(self.names))]
        if found:
            return f"the {noun} could be in {' or '.join(names)}"
        return f"none of {', '.join(names)} looks like the {noun}"


def candidates(
    table: DataTable,
    arm: int | None = None,
    reward: int | None = None,
    trials: int | None = None,
    failures: int | None = None,
) -> Candidates:
    """What could fill each role, given the columns that are already chosen."""
    columns = table.columns
    trials = trials if failures is None else failures
    free = [i for i, c in enumerate(columns) if i not in (arm, reward, trials) and _cells(c)]

    def named(pattern: re.Pattern[str], among: Sequence[int]) -> list[int]:
        return [i for i in among if pattern.fullmatch(_words(columns[i].name))]

    serial = named(_SERIAL, free) + [i for i in free if _counts_rows(columns[i])]
    numeric = [i for i in free if _is_numeric(columns[i])]
    few = [i for i in free if i not in serial and _could_name_arms(columns[i])]
    arms = (
        [arm]
        if arm is not None
        else named(_ARM, free) or [i for i in few if i not in numeric] or few
    )
    others = [i for i in free if [i] != arms]
    values = [i for i in others if i in numeric and i not in serial]
    one_row_each = len(arms) == 1 and len(columns[arms[0]].cells) == len(table)
    totals = [trials] if trials is not None else named(_TRIALS, others)
    counted = named(re.compile("successes"), others if reward is None else [reward])
    if not totals and (one_row_each or counted) and len(values) + (reward is not None) > 1:
        totals = named(_MAYBE_TRIALS, values)
    pair = _successes_and_failures(table)
    if pair and reward in (None, pair[0]) and totals in ([], [pair[1]]):
        return Candidates(table.names, arms, [pair[0]], [pair[1]], failures_only=True)
    values = [i for i in values if i not in totals]
    if totals:  # a rate often stands beside the counts
        values = [i for i in values if _is_whole(columns[i])] or values
    rewards = [reward] if reward is not None else named(_REWARD, others) or values
    # A column of words is no reward, but if it is the only one left its first row can say why.
    rewards = rewards or [i for i in others if i not in (*serial, *totals, *arms)]
    open_totals = one_row_each and not totals and len({*values, *rewards}) > 1
    return Candidates(table.names, arms, rewards, totals, open_totals, failures is not None)


def _successes_and_failures(table: DataTable) -> tuple[int, int] | None:
    """The one pair of columns named like "successes" and "failures", or "cured" and "not cured"."""
    names = [_words(name) for name in table.names]
    pairs = [
        (index, names.index(opposite))
        for index, name in enumerate(names)
        for opposite in (f"not {name}", f"non {name}", _OPPOSITES.get(name))
        if opposite is not None and opposite in names
    ]
    return pairs[0] if len(pairs) == 1 else None


def unused_counts(table: DataTable, roles: Roles) -> tuple[list[int], list[int]]:
    """Columns with no role that are named like a row's frequency, and like that or its trials."""
    free = [
        (index, _words(column.name))
        for index, column in enumerate(table.columns)
        if index not in (roles.arm, roles.reward, roles.trials) and _is_whole(column)
    ]
    frequencies = [index for index, name in free if _FREQUENCY.fullmatch(name)]
    return frequencies, [i for i, name in free if i in frequencies or _MAYBE_TRIALS.fullmatch(name)]


def names_a_role(name: str) -> bool:
    return any(pattern.fullmatch(_words(name)) for pattern in (_ARM, _REWARD, _TRIALS))


def _words(name: str) -> str:
    """`user_id`, `User ID` and `userId` alike, and without a unit in brackets."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|\(.*\)", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def _cells(column: Column) -> list[object]:
    return [cell for cell in column.cells[:_SAMPLE] if not is_missing(cell)]


def _is_numeric(column: Column) -> bool:
    """Whether most cells are numbers. A stray word is then reported with its row."""
    cells = _cells(column)
    values = [text_of(cell) for cell in cells if is_value(cell)]
    telling = [text for text in values if not (len(text) == 1 and text.isalpha())]  # x and y
    return len(values) == len(cells) or 2 * len(telling) >= len(cells)


def _is_whole(column: Column) -> bool:
    readings = ((number_in(cell, "point"), number_in(cell, "comma")) for cell in _cells(column))
    return all(any(n is not None and n.is_integer() for n in pair) for pair in readings)


def _could_name_arms(column: Column) -> bool:
    dated = all(re.match(r"\d+[-/.]\d+[-/.]\d+", text_of(cell)) for cell in _cells(column))
    return 2 <= len(column.cells) <= 2 * MAX_ARMS and not dated  # a name may have two spellings


def _counts_rows(column: Column) -> bool:
    """Whether it runs 1, 2, 3… down the table."""
    numbers = [number_in(cell, "point") for cell in _cells(column) if is_value(cell)]
    if len(numbers) < 5 or len(column.cells) < 0.9 * len(column.codes):
        return False
    return all(a is not None and b == a + 1 for a, b in pairwise(numbers))
