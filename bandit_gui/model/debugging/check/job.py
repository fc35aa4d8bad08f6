"""A check from start to end: playing the runs, judging them, and explaining a departure."""

import re
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from bandit_gui.model.arrays import Flags, Floats, Integers
from bandit_gui.model.choice import Choice
from bandit_gui.model.debugging.check.diagnosis import diagnose
from bandit_gui.model.debugging.check.ending import judge_ending
from bandit_gui.model.debugging.check.judge import Judge
from bandit_gui.model.debugging.check.matching import (
    FEWEST_ROUNDS_AN_ARM,
    best_match,
    candidates_for,
    likeliest_reference,
    out_of_place,
)
from bandit_gui.model.debugging.check.repair import only_computes
from bandit_gui.model.debugging.check.result import CheckResult, Departure, Diagnosis
from bandit_gui.model.errors import InputError, PolicyError
from bandit_gui.model.jobs import Job, Steps
from bandit_gui.model.policies import POLICY_KINDS, Policy
from bandit_gui.model.policies.feedback import feed
from bandit_gui.model.policies.python import PythonPolicy
from bandit_gui.model.policies.reference_check import Pulls
from bandit_gui.model.records import is_built_in
from bandit_gui.model.rng import Dice
from bandit_gui.model.settings.stopping import Verdict
from bandit_gui.model.simulation.experiment import MAX_POLICIES, Experiment
from bandit_gui.model.simulation.run_simulator import RunSimulator, RunSpec
from bandit_gui.model.user_code.analysis.flow import called_name
from bandit_gui.model.user_code.analysis.own_numbers import guard_in
from bandit_gui.model.user_code.analysis.probes import Recording, recording
from bandit_gui.model.user_code.plain_policy import PlainPolicy
from bandit_gui.model.user_code.process.child import link
from bandit_gui.model.user_code.process.child_job import in_child
from bandit_gui.model.user_code.process.spawn import SPAWN, Context
from bandit_gui.model.user_code.starting import Probing, start_run
from bandit_gui.model.user_code.twin import start_twin
from bandit_gui.model.user_code.user_policy import UserPolicy

DEFAULT_RUNS = 5  # a file's `runs` is sized for smooth curves; a wrong formula shows in far fewer
STUDIED_ROUNDS = 1_000  # of a run that departs, to see what it does fit
_STRIDE = 32  # rounds between pauses
_DRAWS = re.compile(r"rand|choice|uniform|beta|normal|gauss|nomial|sample|integers|gumbel|rvs")
_SEEDS_ITSELF = re.compile(r"seed\s*\(|default_rng|RandomState|Random\s*\(")


@dataclass(frozen=True)
class CheckPlan:
    """The runs start at `spec.run`. With no `reference`, the likeliest one is used."""

    spec: RunSpec
    reference: Policy | None
    runs: int = 1
    strict: bool = False
    with_regret: bool = False  # play every run to the horizon, even after a departure


def plan_check(
    experiment: Experiment,
    policy: Policy,
    reference: Policy | None,
    runs: int | None = None,
    *,
    strict: bool = False,
) -> CheckPlan:
    """The first runs of a policy on an experiment's arms. No other code that it names can run."""
    runs = min(experiment.runs, DEFAULT_RUNS) if runs is None else experiment.but(runs=runs).runs
    built_in = [
        each for each in experiment.policies if is_built_in(type(each)) and not each.is_user_code
    ]
    alone = experiment.with_only(policy, *built_in[: MAX_POLICIES - 1])
    return CheckPlan(RunSpec(alone), reference, runs, strict)


class CheckJob(Job):
    """`result` holds what is known so far. Raises `InputError` if the reference does not fit.

    A user's file is checked in a child process of its own, which `close` ends.
    """

    def __init__(self, plan: CheckPlan, context: Context = SPAWN) -> None:
        super().__init__()
        self._context = context
        experiment, reference = plan.spec.experiment, plan.reference
        policy = experiment.policies[plan.spec.policy]
        if reference is not None:
            reference = reference.with_defaults_of(experiment.setting.problem)
            _require_fit(plan.spec, reference)
            if isinstance(policy, PythonPolicy):
                dice = Dice(experiment.seed, [0])
                started = experiment.start(reference, dice)
                policy = policy.but(defaults=started.reference_check().settings())
                experiment = experiment.with_policy(plan.spec.policy, policy)
        self.plan = replace(
            plan, spec=replace(plan.spec, experiment=experiment), reference=reference
        )
        self.result = CheckResult(reference or POLICY_KINDS["ucb"]())

    def _work(self) -> Steps[None]:
        spec = self.plan.spec
        here = not spec.experiment.policies[spec.policy].is_user_code
        steps = (
            _check(self.plan)
            if here
            else in_child(_check, self.plan, self._seconds_left, self._context)
        )
        try:
            for news in steps:
                if news is not None:
                    self.result = news
                    self.progress = news.rounds / (self.plan.runs * spec.experiment.horizon)
                yield
        except PolicyError as error:  # its process was lost; after a departure, that still stands
            if self.result.passed:
                self.result = _failed(self.result, error)
        finally:
            steps.close()


def _require_fit(spec: RunSpec, reference: Policy) -> None:
    if reference.is_user_code:
        raise InputError("the reference must be a built-in policy")
    spec.experiment.require_fit(reference)
    for t, reward in spec.forced()[1].items():
        if reference.unit_rewards and not 0 <= reward <= 1:
            raise InputError(
                f"{reference.kind} needs rewards in [0, 1], but round {t:,} is forced to pay "
                f"{reward:g}"
            )


def _failed(result: CheckResult, error: PolicyError) -> CheckResult:
    found = Diagnosis(error.message, error.file, error.line, error.round or None)
    return replace(result, failure=error, diagnosis=found, runs=max(1, result.runs), p_value=None)


class _Watched(Policy):
    """The policy as the simulator sees it. Each choice is judged before the policy learns."""

    def __init__(self, spec: RunSpec) -> None:
        settings = spec.experiment.policies[spec.policy]
        self.own = (
            start_run(spec, Probing.OWN_NUMBERS) if settings.is_user_code else spec.start_policy()
        )
        self.judge: Judge | None = None
        self.departure: Departure | None = None
        self.first_choice: Choice | None = None  # with features, for proposing a reference
        self.arms: list[int] = []
        self.rewards: list[float] = []
        self._offered: list[Floats] = []
        self.experiment, self._run, self._forced = spec.experiment, spec.run, spec.forced()[0]
        self._recorded: Recording = {}
        self.simulator = RunSimulator(spec, self, start_twin(spec))
        self.regret = 0.0
        self.verdict: Verdict | None = None

    def select(self, t: int) -> Integers:
        with recording() as self._recorded:
            return self.own.select(t)

    def update(
        self, t: int, arms: Integers, rewards: Floats, offered: Floats | None = None
    ) -> None:
        arm, reward = arms.item(), rewards.item()
        seen = None if offered is None else offered[:, 0]
        if t == 1 and self.judge is None and self.experiment.setting.problem.dimension:
            self.first_choice = self._own_choice(t, arm)
        judging = self.judge is not None and self.departure is None
        if (
            judging
            and self.judge
            and (found := self.judge.judge(t, arm, reward, t in self._forced, seen))
        ):
            own = self._own_choice(t, arm)
            self.departure = Departure(
                t, arm, found.allowed, found.reference, own, found.message, found.by_chance
            )
        self.arms.append(arm)
        self.rewards.append(reward)
        self._offered += [seen] if seen is not None and t <= STUDIED_ROUNDS else []
        feed(self.own, t, arms, rewards, offered)

    def stop(self) -> Flags | None:
        return self.own.stop()

    def recommend(self) -> Integers | None:
        return self.own.recommend()

    def _own_choice(self, t: int, arm: int) -> Choice:
        names = self.experiment.names
        if isinstance(self.own, UserPolicy):
            return self.own.last_choice(t, arm, self._recorded, names)
        return self.own.explain(t, names)

    def play(self, rounds: int, *, until_departure: bool = False) -> Steps[None]:
        while self.simulator.played < rounds and not self.simulator.finished:
            if until_departure and self.departure:
                return
            self.simulator.play(min(_STRIDE, rounds - self.simulator.played))
            played = self.simulator.collect()
            self.regret, self.verdict = float(played.outcomes[0][-1]), played.recording.verdict
            yield

    @property
    def pulls(self) -> Pulls:
        experiment, count = self.experiment, STUDIED_ROUNDS
        return Pulls(
            np.array(self.arms[:count], dtype=np.intp),
            np.array(self.rewards[:count]),
            experiment.n_arms,
            frozenset(self._forced),
            Dice(experiment.seed, [self._run]),
            np.array(self._offered) if self._offered else None,
        )

    @property
    def name(self) -> str:
        own = self.own
        return own.name_in_code if isinstance(own, UserPolicy) and own.flow else own.title

    @property
    def words(self) -> str:
        """Every name in its code."""
        flow = getattr(self.own, "flow", None)
        return " ".join(
            getattr(node, "id", "") or getattr(node, "attr", "") or getattr(node, "name", "") or ""
            for node in (flow.nodes if flow else ())
        )

    @property
    def may_draw(self) -> bool:
        """False for code that plainly uses no random numbers."""
        flow = getattr(self.own, "flow", None)
        if flow is None or not isinstance(self.own, PlainPolicy) or not only_computes(flow):
            return True
        return any(_DRAWS.search(called_name(node)) for node in flow.nodes)

    @property
    def guard(self) -> float:
        flow = getattr(self.own, "flow", None)
        return 0.0 if flow is None else guard_in(flow)


def _check(plan: CheckPlan) -> Generator[CheckResult | None, None, None]:
    """Yields what is known so far, or None at a mere pause."""
    first, experiment = plan.spec, plan.spec.experiment
    specs = [
        first,
        *(replace(first, run=first.run + n, recording=None) for n in range(1, plan.runs)),
    ]
    result = CheckResult(plan.reference or POLICY_KINDS["ucb"]())
    judge: Judge | None = None
    regrets: list[float] = []
    try:
        if plan.reference is None:
            result = CheckResult((yield from _proposed(first)))
        for number, spec in enumerate(specs, 1):
            yield (result := replace(result, runs=number, run=spec.run))
            run = _Watched(spec)
            run.judge = judge = judge or Judge(
                experiment,
                result.reference,
                runs=plan.runs,
                strict=plan.strict,
                guard=run.guard,
                independent=not _may_seed_itself(run.own),
            )
            judge.start_run(spec.run)
            result = replace(result, understanding=getattr(run.own, "understanding", None))
            try:
                for _ in run.play(experiment.horizon, until_departure=True):
                    yield replace(result, rounds=judge.rounds, departure=run.departure)
            except PolicyError as error:
                long_enough = len(run.arms) >= FEWEST_ROUNDS_AN_ARM * experiment.n_arms
                if error.key == "horizon" and long_enough:
                    result = replace(result, stopped_after=len(run.arms))
                elif run.departure is None:
                    raise
            finally:
                result = _with_verdict(result, judge, run.departure)
            if run.departure is not None:
                break
            if run.verdict is not None:
                yield from judge_ending(spec, result.reference, run.arms, run.rewards, run.verdict)
            regrets.append(run.regret)
    except PolicyError as error:
        yield _failed(result, error)
        return
    yield result
    assert judge is not None
    if run.departure is not None:
        # The policy may yet hang or crash, so each finding is handed over at once.
        with suppress(PolicyError):
            yield from run.play(STUDIED_ROUNDS)
        if plan.reference is None and (cause := out_of_place(experiment, run.name)):
            yield (result := replace(result, diagnosis=Diagnosis(cause)))
        else:
            result = yield from _departure_explained(result, spec, judge, run)
    elif result.randomised:
        result = yield from _explained(result, spec, judge, run)
    if plan.with_regret and result.stopped_after is None:
        with suppress(PolicyError):
            for spec in specs[len(regrets) :]:
                yield from (run := _Watched(spec)).play(experiment.horizon)
                regrets.append(run.regret)
            yield replace(result, regret=float(np.mean(regrets)))


def _departure_explained(
    result: CheckResult, spec: RunSpec, judge: Judge, run: _Watched
) -> Generator[CheckResult | None, None, CheckResult]:
    """What the run does fit, and then where its code goes wrong."""
    assert run.departure is not None
    reference, experiment, pulls = result.reference, run.experiment, run.pulls
    # Many parameters can give the same pulls, so the policy's own scores come first.
    settings = judge.rule.settings_behind(run.departure.own, run.departure.reference)
    among = [reference.but(label="", **settings)] if settings else candidates_for(experiment, pulls)
    if settings == {}:  # no parameters give those scores
        among = (each for each in among if each.kind != reference.kind)
    other = yield from best_match(
        experiment, pulls, run.guard, among, reference, randomised=run.may_draw
    )
    yield (result := replace(result, matches=other))
    if other is not None and settings:
        yield (result := replace(result, diagnosis=Diagnosis(f"It is {other.name}.")))
        return result
    # No line is wrong in code that is meant as another built-in, and is one.
    differs = other is not None and other.kind != reference.kind
    meant = bool(other and differs and (yield from _likeliest(run)).kind == other.kind)
    return (yield from _explained(result, spec, judge, run, in_code=not meant))


def _explained(
    result: CheckResult, spec: RunSpec, judge: Judge, run: _Watched, *, in_code: bool = True
) -> Generator[CheckResult | None, None, CheckResult]:
    """A diagnosis reads whatever code users write. Code that defeats it still gets its verdict."""
    with suppress(Exception):
        for found in diagnose(spec, judge, run.departure, run.pulls, in_code=in_code):
            yield None if found is None else (result := replace(result, diagnosis=found))
    return result


def _with_verdict(result: CheckResult, judge: Judge, departure: Departure | None) -> CheckResult:
    impossible = departure is not None and not departure.by_chance
    return replace(
        result,
        rounds=judge.rounds,
        skipped=judge.skipped,
        randomised=judge.rule.randomised,
        draws=judge.draws,
        p_value=None if impossible else judge.p_value,
        conventions=tuple(judge.conventions),
        departure=departure,
    )


def _may_seed_itself(policy: Policy) -> bool:
    """Such code repeats its draws in every run."""
    texts = link.files.values()
    return policy.is_user_code and (not texts or any(map(_SEEDS_ITSELF.search, texts)))


def _proposed(spec: RunSpec) -> Steps[Policy]:
    run = _Watched(spec)
    with suppress(PolicyError):  # the check itself will meet it again
        yield from run.play(STUDIED_ROUNDS // 2)
    meant = (yield from _likeliest(run)).with_defaults_of(spec.experiment.setting.problem)
    if run.first_choice is None or "log" in run.words:
        return meant
    # With no logarithm a radius cannot grow, so the first round shows it whole.
    rule = spec.experiment.start(meant, spec.dice).reference_check()
    first = rule.policy.explain(1, spec.experiment.names)
    return meant.but(**rule.settings_behind(run.first_choice, first) or {})


def _likeliest(run: _Watched) -> Steps[Policy]:
    return likeliest_reference(run.experiment, run.pulls, run.guard, run.name, run.words)
