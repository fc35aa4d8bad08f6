"""Checking a run against a built-in, which is fed that run's own pulls and rewards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandit_gui.model.choice import Choice, listed, plural
from bandit_gui.model.debugging.evidence import SIGNIFICANCE, Evidence, p_value
from bandit_gui.model.errors import InputError, PolicyError, unknown
from bandit_gui.model.jobs import Steps
from bandit_gui.model.policies import POLICY_KINDS, Policy
from bandit_gui.model.rng import Dice
from bandit_gui.model.simulation.experiment import Experiment
from bandit_gui.model.simulation.run import Run, RunJob

MAX_LEAD = 4096  # rounds that the run is played ahead of the check


def reference_kinds() -> list[str]:
    return [kind for kind, policy in POLICY_KINDS.items() if not policy.is_user_code]


def reference_in(experiment: Experiment, kind: str) -> tuple[Policy, int | None]:
    """The experiment's first policy of a kind and its index, or else that kind's defaults."""
    wanted = kind.strip().lower()
    if wanted not in reference_kinds():
        raise unknown("built-in policy", kind, reference_kinds())
    for index, policy in enumerate(experiment.policies):
        if policy.kind == wanted:
            return policy, index
    return POLICY_KINDS[wanted](), None


def require_fit(experiment: Experiment, reference: Policy) -> None:
    """Refuse a reference that cannot play these arms."""
    if reference.is_user_code:
        raise InputError("the reference must be a built-in policy")
    experiment.require_fit(reference)


@dataclass(frozen=True)
class Departure:
    """A choice that the reference could not have made."""

    round: int
    arm: int  # what the policy played
    allowed: tuple[int, ...]  # what the reference could have played
    reference: Choice  # the reference's numbers, on the same history
    own: Choice  # the policy's: `index`, `lower` and so on are None unless it exposes them
    message: str


@dataclass(frozen=True)
class CheckResult:
    """How one run fared. At most one of `departure` and `failure` is set."""

    reference: Policy
    rounds: int  # that the reference could have played too
    skipped: int  # forced rounds
    departure: Departure | None
    failure: PolicyError | None
    evidence: Evidence | None  # None if the reference leaves nothing but ties to chance

    @property
    def passed(self) -> bool:
        return self.departure is None and self.failure is None

    @property
    def verdict(self) -> str:
        """Plain sentences for the user."""
        return verdict([self])


class CheckJob(RunJob):
    """Finds the first departure in the first `rounds` (default: all), playing the run as needed.

    Any tie rule, any order of opening pulls and rounding are allowed; forced rounds are learnt
    from but not judged. `round` is the last one passed so far, and `finding` is set once done.
    Raises `InputError` at once if the reference cannot play these arms.
    """

    def __init__(self, run: Run, reference: Policy, rounds: int | None = None) -> None:
        super().__init__(run)
        experiment = run.experiment
        require_fit(experiment, reference)
        for t, reward in run.forced_rewards.items():
            if reference.unit_rewards and not 0 <= reward <= 1:
                raise InputError(
                    f"{reference.kind} needs rewards in [0, 1], but round {t:,} is forced to pay "
                    f"{reward:g}"
                )
        self.reference = reference
        self.round = 0
        self.finding: CheckResult | None = None
        self._last = experiment.horizon if rounds is None else min(rounds, experiment.horizon)
        dice = Dice(experiment.seed, [run.spec.run])
        self._rule = reference.start(run.history.n_arms, experiment.horizon, dice).reference_check()

    def result(self) -> CheckResult:
        """Do all the work at once."""
        self.advance()
        assert self.finding is not None
        return self.finding

    def _work(self) -> Steps[None]:
        run, history, rule = self.run, self.run.history, self._rule
        evidence = Evidence(history.n_arms) if rule.randomised else None
        departure, failure, skipped = None, None, 0
        for t in range(1, self._last + 1):
            if t > len(history):
                yield from self._wait(run.advance, min(self._last, 2 * t + 16, t + MAX_LEAD))
                if t > len(history):
                    failure = run.failure
                    break
            arm, forced = int(history.arms[t - 1]), t in run.forced_arms
            if forced:
                skipped += 1
            elif not rule.allowed(t)[arm]:
                yield from self._wait(run.reach, t)
                departure = self._departure(t, arm)
                break
            elif evidence is not None and (chances := rule.chances(t, arm)) is not None:
                evidence.add(chances, arm, rule.policy.means[:, 0])
            rule.learn(t, arm, float(history.rewards[t - 1]), forced)
            self.round, self.progress = t, t / self._last
            yield
        rounds = self.round - skipped
        self.finding = CheckResult(self.reference, rounds, skipped, departure, failure, evidence)

    def _departure(self, t: int, arm: int) -> Departure:
        rule, names = self._rule, self.run.environment.names
        allowed = tuple(np.flatnonzero(rule.allowed(t)).tolist())
        choice = rule.policy.explain(t, names)
        others = names[allowed[0]] if len(allowed) == 1 else f"one of {listed(allowed, names)}"
        message = (
            f"Round {t:,}: the policy played {names[arm]}, where {self.reference.title} would play "
            f"{others}. {rule.objection(choice, arm, names)}"
        )
        return Departure(t, arm, allowed, choice, self.run.choice(t), message)


def p_value_of(findings: Sequence[CheckResult]) -> float | None:
    """How surprising the pulls are under a randomised reference; None where that is not known."""
    return p_value([finding.evidence for finding in findings if finding.evidence is not None])


def verdict(findings: Sequence[CheckResult]) -> str:
    """What can be concluded from runs against one reference, of which only the last may fail."""
    last = findings[-1]
    if last.departure is not None:
        return last.departure.message
    if last.failure is not None:
        return str(last.failure)
    title = last.reference.title
    rounds = plural(sum(finding.rounds for finding in findings), "round")
    text = f"No departure in {rounds}: {title} could have made every choice."
    if skipped := sum(finding.skipped for finding in findings):
        text += f" Not judged: {plural(skipped, 'forced round')}."
    if last.evidence is None:
        return f"{text} Other arms or seeds may still tell them apart."
    text += f" That proves little: {title} chooses at random, so almost any choice is possible."
    p = p_value_of(findings)
    if p is None:
        return f"{text} Its chances are not known in these rounds, so they were not tested."
    judged = plural(sum(f.evidence.rounds for f in findings if f.evidence is not None), "draw")
    if p < SIGNIFICANCE:
        return (
            f"{text} The policy is very probably wrong, though: its {judged} do not fit those "
            f"chances. A correct one fits this badly with probability at most {max(p, 1e-12):.1g}."
        )
    return (
        f"{text} A test of its {judged} against those chances found no clear misfit "
        f"(p = {p:.2g}; under {SIGNIFICANCE:g} would count). A small error can escape that test."
    )
