"""What happened in a run: compact, append-only columns, and summaries for charts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.display.charts import (
    ARM_COLOURS,
    MOST_ARMS,
    MOST_POINTS,
    Chart,
    Line,
    line_chart,
)
from bandit_gui.model.display.tables import MOST_ROWS, Fields, Tabular, rows_html, rows_of
from bandit_gui.model.errors import unknown

_TOTALS_EVERY = 8_192  # rounds
_REGRETS = {"pseudo_regret": "Pseudo-regret", "realised_regret": "Realised regret"}
_REGRET_COLOURS = ("#1a2233", "#8b94a6")


@dataclass(frozen=True)
class Rounds:
    """Consecutive rounds. The regrets are cumulative, after each round."""

    arms: Integers
    rewards: Floats
    pseudo_regret: Floats
    realised_regret: Floats


class BinnedPulls:
    """Pulls and pseudo-regret by arm, in bins of `width` rounds."""

    def __init__(self, n_arms: int, width: int, bins: int) -> None:
        self.width = width
        self.rounds = 0
        self.pulls = np.zeros((bins, n_arms), dtype=np.int32)
        self.regret = np.zeros((bins, n_arms))

    def catch_up(self, history: "History") -> None:
        stop = min(len(history), self.width * len(self.pulls))
        while self.rounds < stop:
            index = self.rounds // self.width
            end = min(stop, (index + 1) * self.width)
            pulls, regret = history.by_arm(self.rounds, end)
            self.pulls[index] += pulls
            self.regret[index] += regret
            self.rounds = end


class History(Tabular):
    """Round t is item t − 1 of each column. A round takes 26 bytes."""

    def __init__(self, n_arms: int, horizon: int, names: Sequence[str] = ()) -> None:
        self.n_arms, self._names = n_arms, names or [f"Arm {n + 1}" for n in range(n_arms)]
        self._length = 0
        # The system commits these pages only as they are written.
        self._arms = np.zeros(horizon, dtype=np.int16)
        self._rewards = np.zeros(horizon)
        self._pseudo = np.zeros(horizon + 1)
        self._realised = np.zeros(horizon + 1)
        self._totals: list[tuple[Integers, Floats]]  # after each multiple of _TOTALS_EVERY rounds
        self._totals = [(np.zeros(n_arms, dtype=np.int64), np.zeros(n_arms))]
        self._binned = lru_cache(maxsize=4)(lambda width, bins: BinnedPulls(n_arms, width, bins))

    def __len__(self) -> int:
        return self._length

    def extend(self, rounds: Rounds) -> None:
        start, stop = self._length, self._length + len(rounds.arms)
        self._arms[start:stop] = rounds.arms
        self._rewards[start:stop] = rounds.rewards
        self._pseudo[start + 1 : stop + 1] = rounds.pseudo_regret
        self._realised[start + 1 : stop + 1] = rounds.realised_regret
        self._length = stop

    @property
    def arms(self) -> Integers:
        return self._arms[: self._length]

    @property
    def rewards(self) -> Floats:
        return self._rewards[: self._length]

    @property
    def pseudo_regret(self) -> Floats:
        """The sum of the gaps of the arms played. It never falls."""
        return self._pseudo[1 : self._length + 1]

    @property
    def realised_regret(self) -> Floats:
        """The shortfall against the best arm in hindsight. It can fall, and be negative."""
        return self._realised[1 : self._length + 1]

    @property
    def regret_per_round(self) -> Floats:
        return self.pseudo_regret / np.arange(1, self._length + 1)

    def regrets_after(self, rounds: int | Integers) -> tuple[Floats, Floats]:
        """Pseudo- and realised regret after that many rounds, 0 included."""
        return self._pseudo[rounds], self._realised[rounds]

    def by_arm(self, start: int = 0, stop: int | None = None) -> tuple[Integers, Floats]:
        """Each arm's pulls T_i and regret Δ_i·T_i over the rounds after `start` up to `stop`."""
        stop = self._length if stop is None else min(stop, self._length)
        start = min(start, stop)
        arms = self._arms[start:stop].astype(np.intp)
        gaps = self._pseudo[start + 1 : stop + 1] - self._pseudo[start:stop]
        regret: Floats = np.bincount(arms, gaps, self.n_arms).astype(float)
        return np.bincount(arms, minlength=self.n_arms), regret

    def totals(self, rounds: int) -> tuple[Integers, Floats]:
        """Each arm's pulls and total reward in the first `rounds`."""
        index = rounds // _TOTALS_EVERY
        while len(self._totals) <= index:
            last = len(self._totals) - 1
            self._totals.append(self._totals_from(last, (last + 1) * _TOTALS_EVERY))
        return self._totals_from(index, rounds)

    def _totals_from(self, index: int, stop: int) -> tuple[Integers, Floats]:
        (counts, sums), start = self._totals[index], index * _TOTALS_EVERY
        arms, sums = self._arms[start:stop].astype(np.intp), sums.copy()
        np.add.at(sums, arms, self._rewards[start:stop])  # in order, as a policy adds
        return counts + np.bincount(arms, minlength=self.n_arms), sums

    def binned(self, span: int, bins: int) -> BinnedPulls:
        """The first `span` rounds in at most `bins` bins. Asking again costs only what is new."""
        width = -(-span // bins)
        binned = self._binned(width, -(-span // width))
        binned.catch_up(self)
        return binned

    def __iter__(self) -> Iterator[Fields]:
        """A row for each round."""
        return self._rows(0, self._length)

    def _rows(self, start: int, stop: int) -> Iterator[Fields]:
        arms = self.arms[start:stop]
        columns: Fields = {"round": np.arange(start, stop) + 1, "arm": arms}
        columns["name"] = np.array(self._names, dtype=object)[arms]
        columns["reward"] = self.rewards[start:stop]
        return rows_of(columns | {key: getattr(self, key)[start:stop] for key in _REGRETS})

    def _repr_html_(self) -> str:
        if self._length <= MOST_ROWS:
            return super()._repr_html_()
        return rows_html([*self._rows(0, 10), {}, *self._rows(self._length - 5, self._length)])

    def chart(self, what: str = "regret") -> Chart:
        """Against the round: "regret", or the "pulls" of the most pulled arms."""
        rounds = np.unique(np.linspace(0, self._length, MOST_POINTS).round().astype(np.intp))
        if what == "regret":
            regrets = zip(_REGRETS.values(), self.regrets_after(rounds), strict=True)
            lines = [Line(label, rounds, values) for label, values in regrets]
            return line_chart("Regret in one run", "Round", "Regret", lines, _REGRET_COLOURS)
        if what != "pulls":
            raise unknown("chart", what, ("regret", "pulls"))
        counts = np.array([self.totals(t)[0] for t in rounds.tolist()]).T
        arms = sorted(np.argsort(-counts[:, -1], kind="stable")[:MOST_ARMS].tolist())
        lines = [Line(self._names[arm], rounds, counts[arm]) for arm in arms]
        title = "Pulls of " + (
            f"the top {len(arms)} arms" if len(arms) < self.n_arms else "each arm"
        )
        colours = [ARM_COLOURS[arm % len(ARM_COLOURS)] for arm in arms]
        return line_chart(title, "Round", "Pulls so far", lines, colours)
