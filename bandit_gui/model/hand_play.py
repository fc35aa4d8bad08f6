"""A game played by hand, and the policies that it is measured against."""

from dataclasses import dataclass

from bandit_gui.model.records import Record, parameter

MAX_ROUNDS = 500


@dataclass(frozen=True)
class PlaySettings(Record):
    rounds: int = parameter(
        "Rounds", "pulls in a game", type="integer", low=1, high=MAX_ROUNDS, default=30
    )
    shuffle: bool = parameter(
        "Shuffle", "deal the arms in a secret order", type="flag", default=True
    )
