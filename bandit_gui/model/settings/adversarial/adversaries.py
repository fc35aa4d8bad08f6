"""The adversaries that need no arms: a table fixed in advance, and the spoiler."""

from collections.abc import Sequence

import numpy as np

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.rng import BLOCK, Streams
from bandit_gui.model.settings.environment import Environment


class TableAdversary(Environment):
    """Pays the rows of `table`, (rounds, arms), and then starts again."""

    def __init__(self, table: Floats, names: Sequence[str]) -> None:
        super().__init__(names or [""] * table.shape[1])
        self.table = table
        self.pays_coins = bool(np.isin(table, (0, 1)).all())

    def rewards(self, streams: Streams, runs: Sequence[int], block: int, out: Floats) -> None:
        rows = np.arange(block * BLOCK, (block + 1) * BLOCK) % len(self.table)
        out[:] = self.table[rows].T


class Spoiler(Environment):
    """Pays 0 on the arm that the policy's twin picks, and 1 on the rest."""

    watches_twin = True

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self.pays_coins = True

    def rewards(self, streams: Streams, runs: Sequence[int], block: int, out: Floats) -> None:
        out[:] = 1

    def respond(self, offered: Floats, twin_arms: Integers) -> None:
        offered[twin_arms, np.arange(len(twin_arms))] = 0
