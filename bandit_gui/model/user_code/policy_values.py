"""In the child: a policy's values in many played rounds, for a search."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from bandit_gui.model.arrays import Floats
from bandit_gui.model.choice import Choice
from bandit_gui.model.debugging.policy_values import Reader, reader_of
from bandit_gui.model.debugging.values import from_choice
from bandit_gui.model.errors import PolicyError
from bandit_gui.model.user_code.choice_data import AnyChoice
from bandit_gui.model.user_code.process.child import Call, link
from bandit_gui.model.user_code.replay import Cursor, Diverged, Replayer
from bandit_gui.model.user_code.user_policy import SubclassPolicy

Row = list[Any]  # for each name, a number an arm, or None


class ValueReader:
    """A subclass is usually explained by a fresh copy in every round, which is far too slow here.

    So one copy is set aside and asked directly. If that makes it stray from the history, as an
    `index` that changes state might, the slow way takes over for good.
    """

    def __init__(self, replayer: Replayer, arm_names: list[str]) -> None:
        self._replayer, self._arm_names = replayer, arm_names
        self._own: Cursor | None = None
        self._strayed = False

    def survey(
        self, names: Sequence[str], rounds: list[int], deadline: float
    ) -> tuple[int, dict[str, Floats]] | None:
        """How many of the rounds it got through, and each value in those, (rounds, arms)."""
        if (cursor := self._cursor_at(rounds[0], deadline)) is None:
            return None
        readers = _readers(cursor.player.user, names) if cursor is self._own else None
        rows: list[Row] = []
        while len(rows) < len(rounds) and not (rows and time.perf_counter() > deadline):
            wanted = names if cursor.played + 1 == rounds[len(rows)] else ()
            if cursor is self._own:
                row = self._ask(cursor, wanted, readers)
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
        if cursor is not None and isinstance(cursor.player, SubclassPolicy) and not self._strayed:
            self._replayer.discard(cursor)
            cursor.player.remember_numbers()
            self._own = cursor
        return cursor

    def _ask(self, cursor: Cursor, names: Sequence[str], readers: list[Reader] | None) -> Row:
        t, player, replayer = cursor.played + 1, cursor.player, self._replayer
        assert isinstance(player, SubclassPolicy)
        direct = readers is not None and not player.user.opening
        with suppress(PolicyError):
            choice = player.account_for(t, self._arm_names) if names and not direct else None
            arm = player.select(t).item() if choice is None else choice.arm
            row = (
                _read(player.user, readers, t)
                if names and readers and direct
                else _row(choice, names)
            )
            if arm == replayer.arms[t - 1] or replayer.overridden(t):
                player.update(
                    t, replayer.arms[t - 1 : t].astype(np.intp), replayer.rewards[t - 1 : t]
                )
                cursor.played = t
                return row
        self._own, self._strayed = None, True
        raise Diverged


def _readers(user: Any, names: Sequence[str]) -> list[Reader] | None:
    """The built-ins' short cuts, unless the class measures itself or lacks one of the values."""
    with suppress(TypeError):
        if type(user).measure.__module__.startswith("bandit_gui."):
            return [reader_of(user, name) for name in names]
    return None


def _read(user: Any, readers: list[Reader], t: int) -> Row:
    link.enter(Call.INSPECT, t)
    try:
        return [reader(user, t)[:, 0].tolist() for reader in readers]
    except Exception as error:
        raise PolicyError(str(error), t) from None
    finally:
        link.leave()


def _row(account: AnyChoice | None, names: Sequence[str]) -> Row:
    if account is None:
        return [None] * len(names)
    if isinstance(account, Choice):
        return [from_choice(account, name) for name in names]
    return [getattr(account, _FIELD_OF.get(name, name)) for name in names]


_FIELD_OF = {"index": "scores", "estimates": "means"}
