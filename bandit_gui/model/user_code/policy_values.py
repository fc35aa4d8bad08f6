"""In the child: a policy's values in many played rounds, for a search."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from bandit_gui.model.arrays import Floats
from bandit_gui.model.choice import Choice
from bandit_gui.model.errors import PolicyError
from bandit_gui.model.policies.base import ValueGetter
from bandit_gui.model.user_code.choice_data import AnyChoice
from bandit_gui.model.user_code.process.child import Call, link
from bandit_gui.model.user_code.replay import Cursor, Diverged, Replayer
from bandit_gui.model.user_code.subclass_policy import SubclassPolicy

Row = list[Any]  # for each name, a number an arm, or None


class ValueReader:
    """A subclass is usually explained by a fresh copy in every round, which is far too slow here.

    So one copy is set aside and asked directly. If that makes it differ from the history, as an
    `index` that changes state might, the slow way takes over for good.
    """

    def __init__(self, replayer: Replayer, arm_names: list[str]) -> None:
        self._replayer, self._arm_names = replayer, arm_names
        self._own: Cursor | None = None
        self._diverged = False

    def read(
        self, names: Sequence[str], rounds: list[int], deadline: float
    ) -> tuple[int, dict[str, Floats]] | None:
        """How many of the rounds it got through, and each value in those, (rounds, arms)."""
        if (cursor := self._cursor_at(rounds[0], deadline)) is None:
            return None
        getters = cursor.player.user.getters_of(names) if cursor is self._own else None
        rows: list[Row] = []
        while len(rows) < len(rounds) and not (rows and time.perf_counter() > deadline):
            wanted = names if cursor.played + 1 == rounds[len(rows)] else ()
            if cursor is self._own:
                row = self._ask(cursor, wanted, getters)
            else:
                row = _row(
                    self._replayer.replay(cursor, self._arm_names if wanted else None), wanted
                )
            if wanted:
                rows.append(row)
        missing = [np.nan] * len(self._arm_names)
        columns = ([missing if v is None else v for v in each] for each in zip(*rows, strict=True))
        return len(rows), {n: np.array(c, dtype=float) for n, c in zip(names, columns, strict=True)}

    def _cursor_at(self, t: int, deadline: float) -> Cursor | None:
        if self._own is not None and self._own.played == t - 1:
            return self._own
        cursor = self._replayer.seek(t, deadline)
        if cursor is not None and isinstance(cursor.player, SubclassPolicy) and not self._diverged:
            self._replayer.discard(cursor)
            cursor.player.cache_numbers()
            self._own = cursor
        return cursor

    def _ask(self, cursor: Cursor, names: Sequence[str], getters: list[ValueGetter] | None) -> Row:
        t, player, replayer = cursor.played + 1, cursor.player, self._replayer
        assert isinstance(player, SubclassPolicy)
        direct = getters is not None and not player.user.opening
        with suppress(PolicyError):
            choice = player.explain_safely(t, self._arm_names) if names and not direct else None
            arm = player.select(t).item() if choice is None else choice.arm
            row = _read(getters, t) if names and getters and direct else _row(choice, names)
            if arm == replayer.arms[t - 1] or replayer.overridden(t):
                replayer.feed(player, t)
                cursor.played = t
                return row
        self._own, self._diverged = None, True
        raise Diverged


def _read(getters: list[ValueGetter], t: int) -> Row:
    link.enter(Call.INSPECT, t)
    try:
        return [getter(t)[:, 0].tolist() for getter in getters]
    except Exception as error:
        raise PolicyError(str(error), t) from None
    finally:
        link.leave()


def _row(stored: AnyChoice | None, names: Sequence[str]) -> Row:
    if stored is None:
        return [None] * len(names)
    choice = stored if isinstance(stored, Choice) else stored.choice([""] * len(stored.counts))
    return [choice.value(name) for name in names]
