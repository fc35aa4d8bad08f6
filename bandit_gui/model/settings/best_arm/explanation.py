"""The leader, its closest rival, and why a run stopped. None of it uses the true means."""

import numpy as np

from bandit_gui.model.choice import Choice, brief, fixed, latex, listed, plural
from bandit_gui.model.settings.evidence import evidence_against, threshold
from bandit_gui.model.settings.problem import Problem
from bandit_gui.model.settings.stopping import Verdict


def _evidence(choice: Choice, problem: Problem) -> list[float]:
    counts, means = choice.counts[:, None].astype(float), choice.means[:, None]
    evidence: list[float] = evidence_against(counts, means, problem.sigma)[:, 0].tolist()
    return evidence


def mark_leaders(choice: Choice, problem: Problem) -> None:
    """The rival is the arm that the evidence rules out least, or under a budget the runner-up."""
    if choice.leader is not None or not choice.counts.all():
        return
    live = np.ones(len(choice.means), bool) if choice.dropped is None else ~choice.dropped
    choice.leader = int(np.where(live, choice.means, -np.inf).argmax())
    live[choice.leader] = False
    distance = -choice.means if problem.delta is None else _evidence(choice, problem)
    choice.rival = int(np.where(live, distance, np.inf).argmin()) if live.any() else None


def explain_verdict(choice: Choice, verdict: Verdict, problem: Problem) -> tuple[str, str]:
    """A reason and its working. `choice` holds what was known after the last pull."""
    name, pulls = choice.names[verdict.arm], plural(verdict.round, "pull")
    leaders = np.flatnonzero(choice.means == np.nanmax(choice.means)).tolist()
    answer = f"{name} has the best estimate ({choice.show(choice.means[verdict.arm])})."
    if verdict.own:
        answer = f"The policy names {name}."
    elif len(leaders) > 1:
        answer = f"{listed(leaders, choice.names)} tie, and a random draw picked {name}."
    if verdict.cause == "budget":
        return f"The budget of {pulls} is spent. {answer}", ""
    if verdict.cause == "cap":
        return f"The cap of {pulls} came before the stopping rule was met. {answer}", ""
    if verdict.cause == "policy":
        return f"The policy's own rule stopped it. {answer}", ""
    assert problem.delta is not None
    evidence, beta = _evidence(choice, problem), float(threshold(verdict.round, problem.delta))
    rival, leader = int(np.argmin(evidence)), choice.names[leaders[0]]
    digits = next((d for d in range(2, 8) if fixed(evidence[rival], d) != fixed(beta, d)), 8)
    reason = (
        f"The evidence that {leader} beats its closest rival, {choice.names[rival]}, "
        f"passed the threshold for δ\xa0=\xa0{brief(problem.delta)}. "
        "That threshold is usual, but not proved."
    )
    working = (
        rf"\text{{evidence}} = {fixed(evidence[rival], digits)} > \beta"
        "\n"
        rf"\beta = \ln\frac{{\ln {verdict.round} + 1}}{{{latex(brief(problem.delta))}}}"
        f" = {fixed(beta, digits)}"
    )
    return reason + f" {answer}" * (verdict.arm != leaders[0]), working
