"""Finds the columns of arms, rewards and trials, by their names or as the only candidates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bandit_gui.model.formats.tables import names
from bandit_gui.model.formats.tables.choices import EACH_COLUMN, NO_TRIALS, Choices
from bandit_gui.model.formats.tables.table import FEW_VALUES, DataTable
from bandit_gui.model.formats.tables.trial_columns import (
    certain_trials,
    is_frequency,
    possible_trials,
    successes_and_failures,
)
from bandit_gui.model.settings.environment import MAX_ARMS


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
    if (
        chosen.reward is None
        and len(holders := _columns_with_outcomes(table, free, chosen.successes)) == 1
    ):
        return candidates(table, replace(chosen, reward=holders[0]))
    arms = _arms(table, free, chosen.reward is not None) if chosen.arm is None else [chosen.arm]
    others = [i for i in free if [i] != arms]
    values = [i for i in others if table.columns[i].is_numeric and not table.columns[i].is_label]
    one_row_each = len(arms) == 1 and len(table.columns[arms[0]].cells) == len(table)
    if chosen.trials is None:
        trials = certain_trials(table, chosen.reward, others, values, one_row_each)
    else:
        trials = [chosen.trials]
    pair = successes_and_failures(table)
    if pair and chosen.reward in (None, pair[0]) and trials in ([], [pair[1]]):
        # "Ill" and "not ill" may be two kinds of case, out of a far larger population.
        if not trials and (sizes := possible_trials(table, values, pair[0])):
            return Candidates(arms, [pair[0]], sizes)
        return Candidates(arms, [pair[0]], [pair[1]], chosen.failures_only is not False)
    values = [i for i in values if i not in trials]
    rewards = [chosen.reward] if chosen.reward is not None else table.named(others, names.REWARD)
    rewards = rewards or _rewards(table, arms, others, values, trials)
    outcomes = [table.columns[i] for i in rewards]
    in_words = chosen.successes is not None or (
        bool(outcomes) and all(column.in_words for column in outcomes)
    )
    if chosen.trials is not None:
        counted = chosen.trials >= 0 and table.named(trials, names.MAYBE_FREQUENCY)
        weighted = in_words or bool(counted and all(not each.has_digits for each in outcomes))
        return Candidates(arms, rewards, trials, bool(chosen.failures_only), weighted)
    if in_words or not trials:
        if len(arms) == len(rewards) == 1 and not one_row_each:
            counts = [i for i in values if is_frequency(table, i, arms[0], rewards[0], in_words)]
            if len(counts) == 1:
                return Candidates(arms, rewards, counts, weighted=True)
        trials = [NO_TRIALS]
        if one_row_each and not in_words and any(column.is_whole for column in outcomes):
            whole = [i for i in rewards if table.columns[i].is_whole]
            trials += [i for i in values if [i] != whole and table.columns[i].is_whole]
        elif len(rewards) == 1 and not in_words and None in (chosen.arm, chosen.reward):
            # With both given, a note is enough: version 1 accepted such a command.
            trials += possible_trials(table, values, rewards[0])
    return Candidates(arms, rewards, trials, bool(chosen.failures_only))


def _arms(table: DataTable, free: Sequence[int], reward_chosen: bool) -> list[int]:
    """The first of these that there are: named as arms, a few labels, many labels, numbers."""
    totals = bool(table.named(range(len(table.columns)), names.TRIALS))
    counts = table.named(free, names.FREQUENCY)  # beside them, a code is a label too
    few: list[int] = []
    many: list[int] = []
    numbers: list[int] = []
    for index in free:
        column = table.columns[index]
        identifier = names.is_named(column.name, names.IDENTIFIER)
        if len(column.cells) < 2 or column.is_serial or index in counts:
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
    named = table.named(free, names.ARM)
    if table.named(free, "control"):  # "treatment" then heads that arm's numbers
        named = [i for i in named if i not in numbers or len(table.columns[i].cells) == 2]
    codes = [i for i in numbers if not table.named([i], names.LIKE_REWARD)]
    # Beside words like sex or site, the arms may be a dose or a coded treatment.
    spare_numbers = len(numbers) > 1 or reward_chosen
    if few and few == table.named(few, names.BACKGROUND) and spare_numbers:
        few = sorted(few + [i for i in codes if table.columns[i].repeats])
    return named or few or (many + codes if many else numbers)


def _rewards(
    table: DataTable, arms: list[int], others: list[int], values: list[int], trials: list[int]
) -> list[int]:
    """The columns of numbers, and those of words that could be outcomes."""
    if values and trials not in ([], [NO_TRIALS]):  # a rate often stands beside the counts
        return [i for i in values if table.columns[i].is_whole] or values
    numbers = [i for i in values if not names.is_named(table.names[i], names.FREQUENCY)]
    if len(numbers) == 1 and table.named(numbers, names.LIKE_REWARD):
        return numbers
    rest = [i for i in others if i not in (*values, *trials) and not table.columns[i].is_label]
    words = [
        i
        for i in rest
        if 2 <= len(table.columns[i].outcomes) <= min(FEW_VALUES, len(table) - 1)
        and not names.is_named(table.names[i], f"{names.BACKGROUND}|{names.ARM}")
        # A second name for each arm is no outcome.
        and (len(arms) != 1 or table.count_distinct([*arms, i]) > table.count_distinct(arms))
    ]
    return sorted(numbers + words) or rest or values


def _columns_with_outcomes(
    table: DataTable, free: Sequence[int], words: Sequence[str] | None
) -> list[int]:
    wanted = {word.casefold() for word in words or ()}
    return [
        i
        for i in free
        if wanted
        and wanted & table.columns[i].outcomes.keys()
        and not names.is_named(table.names[i], names.ARM)
    ]


def arm_columns(table: DataTable, chosen: Choices) -> list[int]:
    """The columns that are arms, if the user says that each is one or their names do."""
    columns = {
        i: column
        for i, column in enumerate(table.columns)
        if column.sample and not column.is_label and not names.is_named(column.name, names.TOTAL)
    }
    if chosen.arm == EACH_COLUMN and chosen.columns is not None:
        return list(chosen.columns)
    if chosen.arm == EACH_COLUMN:
        numeric = [i for i, column in columns.items() if column.is_numeric]
        return numeric if len(numeric) > 1 and chosen.successes is None else list(columns)
    stems = {re.sub(r"\d+", "0", names.words(column.name)) for column in columns.values()}
    numbered = len({column.name for column in columns.values()}) > 1 and len(stems) == 1
    unchosen = chosen.arm is None and chosen.reward is None and chosen.trials is None
    return list(columns) if numbered and unchosen and stems != {"column 0"} else []
