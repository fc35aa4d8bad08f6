"""`bandit-gui run`: all policies over all runs."""

import argparse
import sys
from typing import Any

from bandit_gui.cli import options as shared
from bandit_gui.cli import reporting
from bandit_gui.cli.output import printing
from bandit_gui.cli.reporting import plus_minus, strict
from bandit_gui.model.choice import fixed
from bandit_gui.model.comparison.compare import ComparisonJob
from bandit_gui.model.comparison.results import Comparison, Estimate
from bandit_gui.model.comparison.tables import COMPARISON_TABLES
from bandit_gui.model.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    reporting.add_options(parser)
    parser.add_argument(
        "--table", choices=COMPARISON_TABLES, help="which table to print as CSV (default: summary)"
    )


def run(options: argparse.Namespace) -> int:
    if options.json and options.table:
        raise InputError("--table prints CSV, so it cannot go with --json")
    experiment = shared.experiment_from(options)
    shared.require_consent(options, experiment)
    job = ComparisonJob(experiment, workers=options.workers, responsive=False)
    comparison = reporting.finish(job, "Comparing").result()
    with printing():
        if options.json:
            policies = [_entry(comparison, index) for index in range(len(comparison.results))]
            reporting.print_json(experiment, policies=policies)
        elif options.csv or options.table:
            COMPARISON_TABLES[options.table or "summary"](comparison).write(sys.stdout)
        else:
            _print_summary(comparison)
            _print_bounds(comparison)
    return reporting.report_failures(reporting.comparison_failures(comparison))


def _entry(comparison: Comparison, index: int) -> dict[str, Any]:
    result, horizon = comparison.results[index], comparison.experiment.horizon
    entry = {
        "label": result.label,
        "kind": result.policy.kind,
        "pseudo_regret": _estimate(result.pseudo_regret),
        "realised_regret": _estimate(result.realised_regret),
        "mean_pulls": [pulls if result.runs else None for pulls in result.mean_pulls.tolist()],
        "final_pseudo_regret": result.final_pseudo_regret.tolist(),
        "bounds": [
            {"name": bound.name, "side": bound.side, "value": strict(float(bound.at(horizon)))}
            for bound in comparison.bounds(index)
        ],
    }
    if failure := result.failure:
        error = failure.error
        entry["failure"] = {"run": failure.run + 1, "round": error.round, "message": error.message}
    return entry


def _estimate(estimate: Estimate) -> dict[str, float | None]:
    return {"mean": strict(estimate.mean), "stderr": strict(estimate.stderr)}


def _print_summary(comparison: Comparison) -> None:
    digits = reporting.table_digits([result.pseudo_regret.mean for result in comparison.results])
    rows = [["Policy", "Pseudo-regret", "Behind best", "5%", "Median", "95%", "Realised regret"]]
    for index, result in enumerate(comparison.results):
        if result.failure:
            rows.append([result.label, "failed", *[""] * 5])
            continue
        pseudo, behind, realised = (
            plus_minus(each.mean, each.stderr, digits)
            for each in (result.pseudo_regret, comparison.difference(index), result.realised_regret)
        )
        spread = [fixed(quantile, digits) for quantile in result.quantiles[::2]]
        behind = "best" if index == comparison.best else behind
        rows.append([result.label, pseudo, behind, *spread, realised])
    print(reporting.heading(comparison.experiment), end="\n\n")
    reporting.print_columns(rows)
    if comparison.experiment.runs > 1:
        print("\nMean ± standard error. Differences from the best are paired run by run.")


def _print_bounds(comparison: Comparison) -> None:
    bounds = [
        (f"{result.label}: {bound.name}", float(bound.at(comparison.experiment.horizon)))
        for index, result in enumerate(comparison.results)
        for bound in comparison.bounds(index)
    ]
    if bounds:
        print("\nBounds on the mean pseudo-regret at the horizon")
        digits = reporting.table_digits([value for _, value in bounds])
        reporting.print_columns([[name, fixed(value, digits)] for name, value in bounds])
