"""Results as tables, and tables as CSV. Arms, runs and rounds count from 1 in them."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

from bandit_gui.model.choice import Choice
from bandit_gui.model.comparison.results import METRICS, QUANTILES, Comparison
from bandit_gui.model.comparison.sweep_results import SweepResult
from bandit_gui.model.simulation.run import Run

Cell = str | int | float | None
Row = Sequence[Cell]

_QUANTILE_NAMES = [f"q{round(100 * q):02}" for q in QUANTILES]
_FORMULA = re.compile(r"(^|[;\t\n])([ \"]*[=+\-@])")


@dataclass(frozen=True)
class ResultTable:
    """`rows` makes the rows anew at each call, so a table of millions is never held whole."""

    header: Sequence[str]
    rows: Callable[[], Iterable[Row]]

    def write(self, stream: TextIO) -> None:
        """As CSV, with floats in full and an empty cell for what is undefined."""
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(self.header)
        writer.writerows([_safe(cell) for cell in row] for row in self.rows())

    def without(self, *names: str) -> "ResultTable":
        kept = [place for place, name in enumerate(self.header) if name not in names]
        return ResultTable(
            [self.header[place] for place in kept],
            lambda: ([row[place] for place in kept] for row in self.rows()),
        )


def _safe(cell: Cell) -> Cell:
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    if isinstance(cell, str):
        # A spreadsheet would run these as formulas. One set to split at semicolons or tabs starts
        # a cell after each, and csv leaves a bare carriage return unquoted.
        return _FORMULA.sub(r"\1'\2", cell.replace("\r", " "))
    return cell


def summary_table(comparison: Comparison) -> ResultTable:
    """A row for each policy: its final regret, and how far it is behind the best."""

    def rows() -> Iterator[Row]:
        for index, result in enumerate(comparison.results):
            estimates = (result.pseudo_regret, result.realised_regret, comparison.difference(index))
            yield [
                result.label,
                result.runs,
                *(number for each in estimates for number in (each.mean, each.stderr)),
                *result.quantiles.tolist(),
                *(
                    None if run is None else run + 1
                    for run in (result.median_run, result.worst_run)
                ),
                str(result.failure or ""),
            ]

    estimated = ("pseudo_regret", "realised_regret", "behind_best")
    columns = [f"{name}{suffix}" for name in estimated for suffix in ("", "_stderr")]
    return ResultTable(
        ["policy", "runs", *columns, *_QUANTILE_NAMES, "median_run", "worst_run", "failure"], rows
    )


def curves_table(comparison: Comparison, metrics: Sequence[str] = tuple(METRICS)) -> ResultTable:
    """A row for each policy, metric and round of the grid."""

    def rows() -> Iterator[Row]:
        for result in comparison.results:
            for metric in metrics:
                curve = result.curve(metric)
                for point, t in enumerate(curve.rounds.tolist()):
                    spread: Row = [None] * len(QUANTILES)
                    if curve.quantiles is not None:  # kept in single precision
                        spread = [float(f"{q:.7g}") for q in curve.quantiles[:, point]]
                    mean, stderr = float(curve.mean[point]), float(curve.stderr[point])
                    yield [result.label, metric, t, mean, stderr, *spread]

    return ResultTable(["policy", "metric", "round", "mean", "stderr", *_QUANTILE_NAMES], rows)


def runs_table(comparison: Comparison) -> ResultTable:
    """A row for each policy and run: its final regrets."""

    def rows() -> Iterator[Row]:
        for result in comparison.results:
            finals = (result.final_pseudo_regret.tolist(), result.final_realised_regret.tolist())
            for run, regrets in enumerate(zip(*finals, strict=True), 1):
                yield [result.label, run, *regrets]

    return ResultTable(["policy", "run", "pseudo_regret", "realised_regret"], rows)


def decomposition_table(comparison: Comparison) -> ResultTable:
    """A row for each policy and arm: Δ_i, E[T_i] and the regret that the arm accounts for."""
    names, gaps = comparison.experiment.names, comparison.gaps

    def rows() -> Iterator[Row]:
        for result in comparison.results:
            for arm, name in enumerate(names if result.runs else ()):
                gap = None if gaps is None else float(gaps[arm])
                pulls, regret = float(result.mean_pulls[arm]), float(result.regret_by_arm[arm])
                yield [result.label, arm + 1, name, gap, pulls, regret]

    return ResultTable(["policy", "arm", "name", "gap", "mean_pulls", "regret"], rows)


def sweep_table(*results: SweepResult) -> ResultTable:
    """A row for each sweep, policy and value."""

    def rows() -> Iterator[Row]:
        for number, result in enumerate(results, 1):
            for line in result.lines:
                columns = (result.values, line.mean, line.stderr, line.upper_bound)
                for numbers in zip(*(column.tolist() for column in columns), strict=True):
                    yield [number, result.title, line.label, *numbers]

    header = ["sweep", "parameter", "policy", "value", "pseudo_regret", "stderr", "upper_bound"]
    return ResultTable(header, rows)


def history_table(run: Run, rounds: int | None = None) -> ResultTable:
    """A row for each round played so far, or for the first `rounds` of them."""
    history, names = run.history, run.environment.names
    count = len(history) if rounds is None else min(rounds, len(history))

    def rows() -> Iterator[Row]:
        columns = (history.arms, history.rewards, history.pseudo_regret, history.realised_regret)
        for t, (arm, *numbers) in enumerate(zip(*(c[:count] for c in columns), strict=True), 1):
            yield [t, int(arm) + 1, names[arm], *map(float, numbers)]

    return ResultTable(["round", "arm", "name", "reward", "pseudo_regret", "realised_regret"], rows)


def terms_table(choice: Choice, names: Sequence[str]) -> ResultTable:
    """A row for each arm: the numbers behind one choice."""
    columns = (choice.counts, choice.beliefs, *choice.terms.values())
    rows = zip(range(1, len(names) + 1), names, *(c.tolist() for c in columns), strict=True)
    return ResultTable(["arm", "name", "pulls", "estimate", *choice.terms], list(rows).__iter__)


COMPARISON_TABLES: dict[str, Callable[[Comparison], ResultTable]] = {
    "summary": summary_table,
    "curves": curves_table,
    "runs": runs_table,
    "decomposition": decomposition_table,
}
