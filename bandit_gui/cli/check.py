"""`bandit-gui check`: the first round where a user's policy departs from a built-in."""

import argparse
from contextlib import closing
from pathlib import Path
from typing import Any

from bandit_gui.cli import options as shared
from bandit_gui.cli.output import printing
from bandit_gui.cli.reporting import print_columns, print_json, printable, strict_list
from bandit_gui.model.arrays import Floats
from bandit_gui.model.choice import Choice, fixed, plural
from bandit_gui.model.debugging.check import (
    CheckJob,
    CheckResult,
    Departure,
    p_value_of,
    reference_in,
    require_fit,
    verdict,
)
from bandit_gui.model.errors import InputError, PolicyError, within
from bandit_gui.model.policies import Policy
from bandit_gui.model.policies.python import PythonPolicy
from bandit_gui.model.simulation.experiment import Experiment
from bandit_gui.model.simulation.run import Run
from bandit_gui.model.simulation.simulator import RunSpec
from bandit_gui.model.user_code.dispatch import start

# A file's `runs` is sized for smooth curves. A wrong formula shows in far fewer.
DEFAULT_RUNS = 5
SHOWN_ARMS = 12
PER_ARM = ("estimates", "lower", "upper", "index", "probabilities")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", type=Path, metavar="POLICY.py", help="the policy; it will be run")
    shared.add_experiment(parser)
    parser.add_argument("--against", required=True, metavar="KIND", help="a built-in, such as ucb")
    parser.add_argument("--class", dest="name", metavar="NAME", help="if POLICY.py has several")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.epilog = (
        f"It checks the first {DEFAULT_RUNS} runs unless --runs is given, and runs no code but "
        "POLICY.py. Status: 0 no departure, 1 a departure or a failing policy, 2 bad input."
    )


def run(options: argparse.Namespace) -> int:
    experiment = shared.experiment_from(options)
    with within("--against"):
        reference, source = reference_in(experiment, options.against)
        require_fit(experiment, reference)
    runs = options.runs or min(experiment.runs, DEFAULT_RUNS)
    own = _own_policy(options, experiment)
    # With the file's policies gone, no other code that it names can run.
    alone = experiment.but(policies=[own], sweeps=(), interventions=(), breakpoints=())
    findings: list[CheckResult] = []
    for number in range(runs):
        with closing(start(RunSpec(alone, 0, number))) as played:
            findings.append(finding := CheckJob(played, reference).result())
            note = _note_on_defaults(played, finding)
        if not finding.passed:
            break
    with printing():
        if options.json:
            print_json(alone.but(runs=len(findings)), **_report(findings, source), note=note)
        else:
            _print_findings(findings, alone, source)
            if note is not None:
                print(f"\n{note}")
    return 0 if finding.passed else 1


def _own_policy(options: argparse.Namespace, experiment: Experiment) -> Policy:
    """POLICY.py, with the class, time limit and constructor's keys that FILE gives it, if any."""
    if not options.code.is_file():
        raise InputError(f"{options.code}: there is no such file")
    if options.code.suffix.lower() == ".bandit":
        raise InputError(f"{options.code} is an experiment file; name POLICY.py first")
    own = PythonPolicy(str(options.code), options.name or "").located(Path())
    for policy in experiment.policies:
        if not isinstance(policy, PythonPolicy) or policy.path != own.path:
            continue
        if own.class_name in ("", policy.class_name):
            return policy
    return own


def _note_on_defaults(played: Run, finding: CheckResult) -> str | None:
    """A correct UCB1 departs from a file's UCB with another σ, and should be told so."""
    usual = type(finding.reference)()
    if finding.departure is None or finding.reference.but(label="") == usual:
        return None
    again = CheckJob(played, usual).result()
    if not again.passed or again.evidence is not None:
        return None
    return (
        f"This run has no departure from the default settings ({usual.name}), so the policy may "
        "differ from the reference in its parameters alone."
    )


def _print_findings(
    findings: list[CheckResult], experiment: Experiment, source: int | None
) -> None:
    last, count = findings[-1], len(findings)
    origin = "the default settings" if source is None else f"as in policy {source + 1} of the file"
    runs = f"run {count}" if count == 1 or not last.passed else f"runs 1 to {count:,}"
    lines = [
        f"Reference: {last.reference.but(label='').name} ({origin})",
        f"{_outcome(last).capitalize()}: {runs}, seed {experiment.seed}, "
        f"horizon {plural(experiment.horizon, 'round')}",
        "",
        verdict(findings),
    ]
    if last.failure is not None:
        lines += [f"  {name} = {value}" for name, value in last.failure.variables.items()]
    print(*map(printable, lines), sep="\n")
    if last.departure is not None:
        print()
        _print_numbers(last.departure, experiment.names)


def _outcome(finding: CheckResult) -> str:
    return "passed" if finding.passed else "departed" if finding.departure else "failed"


def _print_numbers(departure: Departure, names: list[str]) -> None:
    """Both sides' numbers, as they stood when the arm was chosen."""
    reference, own = departure.reference, departure.own
    columns: dict[str, Floats] = {"mean": reference.means}
    columns |= {f"reference {term}": values for term, values in reference.terms.items()}
    for name in PER_ARM:
        if (values := getattr(own, name)) is not None:
            columns[f"your {name}"] = values
    first = dict.fromkeys([departure.arm, *departure.allowed, *range(len(names))])
    arms, digits = sorted(list(first)[:SHOWN_ARMS]), max(4, reference.digits)
    rows = [["arm", "pulls", *columns, ""]]
    for arm in arms:
        note = "played" if arm == departure.arm else "expected" if arm in departure.allowed else ""
        cells = (fixed(values[arm], digits) for values in columns.values())
        rows.append([names[arm], f"{reference.counts[arm]:,}", *cells, note])
    print_columns(rows)
    if len(names) > len(arms):
        print(f"and {plural(len(names) - len(arms), 'other arm')}; --json lists them all")


def _report(findings: list[CheckResult], source: int | None) -> dict[str, Any]:
    last = findings[-1]
    return {
        "result": _outcome(last),
        "verdict": verdict(findings),
        "reference": {
            "kind": last.reference.kind,
            "parameters": {
                key: getattr(last.reference, key) for key in last.reference.parameters()
            },
            "policy": None if source is None else source + 1,
            "randomised": last.evidence is not None,
        },
        "run": None if last.passed else len(findings),
        "departure": last.departure and _departure(last.departure),
        "failure": last.failure and _failure(last.failure),
        "p_value": p_value_of(findings) if last.passed else None,
    }


def _departure(departure: Departure) -> dict[str, Any]:
    return {
        "round": departure.round,
        "arm": departure.arm + 1,
        "allowed": [arm + 1 for arm in departure.allowed],
        "counts": departure.reference.counts.tolist(),
        "means": strict_list(departure.reference.means),
        "reference": _values(departure.reference),
        "own": _values(departure.own),
    }


def _values(choice: Choice) -> dict[str, Any]:
    return {name: strict_list(getattr(choice, name)) for name in PER_ARM}


def _failure(error: PolicyError) -> dict[str, Any]:
    return {key: getattr(error, key) for key in ("round", "file", "line", "message", "variables")}
