"""A user's class in the shape of a started `Policy`: timed, checked, and failing with its line."""

import copy
import dataclasses
import functools
import inspect
import math
import os
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import Any

import numpy as np

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.choice import Choice
from bandit_gui.model.errors import PolicyError, quote
from bandit_gui.model.policies.base import Policy
from bandit_gui.model.policies.picking import refuse_nan
from bandit_gui.model.policies.python import PythonPolicy
from bandit_gui.model.rng import Dice, Purpose, Streams
from bandit_gui.model.simulation.simulator import RunSpec
from bandit_gui.model.user_code import failures
from bandit_gui.model.user_code.adapters.adapter import Adapter, PullingAdapter
from bandit_gui.model.user_code.adapters.shape import Understanding
from bandit_gui.model.user_code.analysis.flow import Flow
from bandit_gui.model.user_code.analysis.own_numbers import Numbers, OwnNumbers
from bandit_gui.model.user_code.analysis.probes import Recording, attach, can_be_probed, recording
from bandit_gui.model.user_code.choice_data import AnyChoice, ChoiceData
from bandit_gui.model.user_code.failures import PolicyMisuse
from bandit_gui.model.user_code.global_state import (
    GlobalState,
    Snapshot,
    freeze,
    global_draws,
    seed_globals,
)
from bandit_gui.model.user_code.loading.loader import LoadAgain, load_code
from bandit_gui.model.user_code.loading.program import Program
from bandit_gui.model.user_code.process import child
from bandit_gui.model.user_code.process.child import Call, link
from bandit_gui.model.user_code.variables import attributes_of, describe

LOADING_SECONDS = 5.0  # however tight the limit on a call is
_SEQUENCES = (list, tuple, np.ndarray)
EXPOSED = ("scores", "lower", "upper", "probabilities")
# Code that mentions these draws its own random numbers, so it cannot play many runs at once.
_OWN_RANDOMNESS = {"random", "numpy.random", "rng", "rvs"}
CREDITS_OWN_PICK = (
    "this code credits each reward to its own pick, so it cannot take a forced arm; "
    "force only the reward, or give its update the arm"
)
_ONE_AT_A_TIME = "put `lockstep = False` in the class to play one run at a time"


class Probing(Enum):
    """Which of a plain policy's expressions have their values recorded."""

    NONE = auto()
    OWN_NUMBERS = auto()
    ALL = auto()


def load(
    settings: PythonPolicy, n_arms: int, horizon: int, dice: Dice, probing: Probing = Probing.NONE
) -> "UserPolicy":
    """Run the user's code in this process, and start its policy."""
    try:
        while True:
            with suppress(LoadAgain):
                player = _load(settings, n_arms, horizon, dice, probing)
                break
    except BaseException as error:
        raise failures.from_exception(error, 0, link.files) from None
    finally:
        link.leave()
        link.collect_output(0)
        link.status.time_limit = settings.time_limit
    if len(dice.runs) > 1 and not player.lockstep:
        return SeparateRuns(settings, n_arms, horizon, dice)
    player._set_up(n_arms, horizon, dice)
    return player


def _load(
    settings: PythonPolicy, n_arms: int, horizon: int, dice: Dice, probing: Probing
) -> "UserPolicy":
    if settings.working_folder:
        os.chdir(settings.working_folder)
    global_state = GlobalState(Program(settings.path))
    global_state.enter()
    stream = Streams(dice.seed).at(dice.runs[0], Purpose.USER_CODE)
    seed_globals(stream)
    rng = np.random.default_rng(stream.integers(2**63, size=2))
    untouched = global_draws()
    seconds = max(settings.time_limit, LOADING_SECONDS)
    link.status.time_limit = seconds + 1  # time for a file that is too slow to be stopped gently
    link.enter(Call.LOAD, 0)
    loaded = load_code(settings, global_state.program, seconds)
    keywords = copy.deepcopy(loaded.keywords)
    player: UserPolicy
    if loaded.shape is None:
        notes = loaded.prepare({})
        flow = _probed_flow(loaded.code, probing)
        policy = _construct_subclass(loaded.code, keywords)
        if not hasattr(policy, "rng"):
            policy.rng = rng
        player = SubclassPolicy(global_state, policy.start(n_arms, horizon, dice), untouched)
        player.understanding = Understanding(f"{loaded.name} extends a built-in base", tuple(notes))
    else:
        kind = PullingAdapter if loaded.shape.pulls_itself else Adapter
        adapter = kind(loaded.shape, n_arms, horizon, rng)
        adapter.notes += loaded.prepare(adapter.globals())
        flow = _probed_flow(loaded.code, probing)
        adapter.start(loaded.code, keywords, settings.defaults)
        player = PlainPolicy(global_state, adapter, loaded.code, flow)
        player.understanding = adapter.understanding()
    player.name_in_code, player.flow = loaded.name, flow
    return player


def _probed_flow(code: Any, probing: Probing) -> Flow | None:
    if probing is Probing.NONE:
        return None
    flow = Flow(code)
    nodes = flow.nodes if probing is Probing.ALL else OwnNumbers(flow).nodes
    attach(flow, [n for n in nodes if can_be_probed(n, flow) and flow.file_of(n) in link.files])
    return flow


def _construct_subclass(cls: type, keywords: dict[str, Any]) -> Any:
    parameters = inspect.signature(cls).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        for key in keywords.keys() - parameters.keys():
            takes = ", ".join(parameters) or "nothing"
            raise PolicyMisuse(f"{cls.__name__} has no setting {quote(key)}; it takes {takes}")
    return cls(**keywords)


def start_run(spec: RunSpec, probing: Probing = Probing.NONE) -> "UserPolicy":
    """`load` for one run of an experiment."""
    experiment = spec.experiment
    settings = experiment.policies[spec.policy]
    assert isinstance(settings, PythonPolicy)
    return load(
        settings,
        len(experiment.arms),
        experiment.horizon,
        Dice(experiment.seed, [spec.run]),
        probing,
    )


class UserPolicy(Policy):
    """What plain classes and subclasses have in common. Ask for each round once, in order."""

    is_user_code = True
    lockstep = False
    opens = False

    understanding: Understanding
    name_in_code: str
    flow: Flow | None  # if any of its expressions are probed
    user: Any  # the user's own object

    def __init__(self, global_state: GlobalState) -> None:
        self.global_state = global_state

    def select(self, t: int) -> Integers:
        if GlobalState.current is not self.global_state:
            self.global_state.enter()
        link.enter(Call.SELECT, t)
        try:
            return self._select(t)
        except BaseException as error:
            raise self._failure(error, t, "select") from None
        finally:
            link.leave()

    def update(self, t: int, arms: Integers, rewards: Floats) -> None:
        if GlobalState.current is not self.global_state:
            self.global_state.enter()
        link.enter(Call.UPDATE, t)
        try:
            self._update(t, arms, rewards)
            if link.collect_output(t) > child.OUTPUT_LIMIT:
                raise PolicyError(child.TOO_MUCH_OUTPUT, t)
        except BaseException as error:
            raise self._failure(error, t, "update") from None
        finally:
            link.leave()

    def decide(self, t: int, names: Sequence[str]) -> AnyChoice:
        """`select`, with the numbers behind it. The run goes on exactly as after `select`."""
        raise NotImplementedError

    def last_choice(self, t: int, arm: int, recorded: Recording, names: Sequence[str]) -> Choice:
        """The numbers behind the `select` that has just run. This may disturb the policy."""
        raise NotImplementedError

    def freeze(self, t: int) -> Snapshot | None:
        """A copy of the policy and its global state, or None if they cannot be copied."""
        self.global_state.enter()
        self.global_state.save()
        link.enter(Call.INSPECT, t)
        try:
            return freeze(self)
        except Exception:
            return None
        finally:
            link.leave()

    @staticmethod
    def thaw(frozen: Snapshot, t: int) -> "UserPolicy | None":
        link.enter(Call.INSPECT, t)
        try:
            player: UserPolicy = frozen.thaw()
        except Exception:
            return None
        finally:
            link.leave()
        return player

    def _select(self, t: int) -> Integers:
        raise NotImplementedError

    def _update(self, t: int, arms: Integers, rewards: Floats) -> None:
        raise NotImplementedError

    def _failure(self, error: BaseException, t: int, method: str) -> PolicyError:
        failure = failures.from_exception(error, t, link.files)
        if failure.line is None:  # none of the user's lines was running: point at the method
            failure.variables = attributes_of(self.user)
            for function in self._functions_for(method):
                code = getattr(function, "__code__", None)
                if code is not None and code.co_filename in link.files and not failure.line:
                    failure.file, failure.line = code.co_filename, code.co_firstlineno
        link.collect_output(t)
        return dataclasses.replace(failure, round=t)

    def _functions_for(self, method: str) -> list[Any]:
        """The user's functions that may do the work of "select" or "update", likeliest first."""
        names = (method, "choose", "index", "bonus", "probabilities")
        return [vars(cls).get(name) for name in names for cls in type(self.user).__mro__]

    def _bad_arm(self, value: object, verb: str = "select returned") -> PolicyMisuse:
        hint = "; does every path end in a return?" if value is None else ""
        return PolicyMisuse(
            f"{verb} {describe(value)}, which is not an arm: "
            f"it must be a whole number from 0 to {self.n_arms - 1}{hint}"
        )


class PlainPolicy(UserPolicy):
    """A plain class or function, called through its adapter."""

    def __init__(
        self, global_state: GlobalState, adapter: Adapter, code: Any, flow: Flow | None
    ) -> None:
        super().__init__(global_state)
        self.adapter, self._code = adapter, code
        self._exposed: list[Any] = []
        self._picked = 0
        self._own_numbers = None if flow is None else OwnNumbers(flow)

    @property
    def user(self) -> Any:
        return self.adapter.user

    def _functions_for(self, method: str) -> list[Any]:
        shape = self.adapter.shape
        name = ((shape.update if method == "update" else None) or shape.select).name
        return [getattr(self._code, name) if name else self._code]

    def _select(self, t: int) -> Integers:
        arm = self.adapter.select(t)
        user = self.adapter.user
        # Read in every round, shown or not, since a property may have effects.
        self._exposed = [getattr(user, name, None) for name in EXPOSED]
        if self._exposed[0] is not None:
            self._check_scores(self._exposed[0])
        whole = type(arm) is int or isinstance(arm, np.integer)
        if not whole and isinstance(arm, np.ndarray) and arm.size == 1 and arm.dtype.kind in "iu":
            arm, whole = arm.item(), True
        if not (whole and 0 <= arm < self.n_arms):
            shape = self.adapter.shape
            verb = "pulled" if shape.pulls_itself else "returned"
            raise self._bad_arm(arm, f"{shape.select.name or shape.name} {verb}")
        self._picked = arm
        return np.array([arm], dtype=np.intp)

    def _check_scores(self, scores: Any) -> None:
        values = self._numbers(scores)
        if values is not None and math.isnan(values[values.argmax()]):  # argmax finds any NaN
            refuse_nan("score", np.array([0.0 if s is None else s for s in scores], dtype=float), 0)

    def _numbers(self, values: Any) -> Floats | None:
        """One number an arm, or None for an attribute that merely has such a name."""
        if not isinstance(values, _SEQUENCES):
            return None
        try:
            return np.array(values, dtype=float).reshape(self.n_arms)
        except (TypeError, ValueError, OverflowError):
            return None

    def _update(self, t: int, arms: Integers, rewards: Floats) -> None:
        arm, reward = arms.item(), rewards.item()
        self._exposed = []
        if arm != self._picked and self.adapter.shape.credits_own_pick:
            raise PolicyMisuse(CREDITS_OWN_PICK)
        self.adapter.update(arm, reward)

    def decide(self, t: int, names: Sequence[str]) -> AnyChoice:
        with recording() as recorded:
            arm = self.select(t).item()
        return self._data(t, arm, recorded)

    def last_choice(self, t: int, arm: int, recorded: Recording, names: Sequence[str]) -> Choice:
        return self._data(t, arm, recorded).choice(names)

    def _data(self, t: int, arm: int, recorded: Recording) -> ChoiceData:
        """Just after `select`. The attributes that it exposes come before what was recorded."""
        adapter, found = self.adapter, Numbers()
        if self._own_numbers is not None:
            found = self._own_numbers.read(recorded, arm, adapter.pulls, adapter.user)
        scores, lower, upper, chances = map(self._numbers, self._exposed)
        if scores is not None and not np.array_equal(scores, found.scores):  # type: ignore[arg-type]
            found.bonus = None
        columns = (
            found.scores if scores is None else scores,
            lower,
            upper,
            found.probabilities if chances is None else chances,
            found.estimates,
            found.bonus,
        )
        lists = (None if each is None else each.tolist() for each in columns)
        return ChoiceData(t, arm, adapter.pulls.copy(), adapter.sums.copy(), *lists)


class SubclassPolicy(UserPolicy):
    """A subclass of one of our bases."""

    def __init__(self, global_state: GlobalState, user: Any, untouched: Any) -> None:
        super().__init__(global_state)
        self.user = user
        own_randomness = global_state.program.names & _OWN_RANDOMNESS
        self.lockstep = getattr(user, "lockstep", True) and not own_randomness  # type: ignore[misc]
        self._caches = False
        self._untouched = untouched if len(user.dice.runs) > 1 else None

    def _select(self, t: int) -> Integers:
        returned = self.user.select(t)
        arms = np.atleast_1d(returned)
        if arms.dtype.kind not in "iu" or arms.ndim > 1 or not arms.size:
            raise self._bad_arm(returned)
        if len(arms) != self.n_runs:
            raise PolicyMisuse(
                f"select must return one arm for each of {self.n_runs} runs, not "
                f"{describe(returned)}; or {_ONE_AT_A_TIME}"
            )
        low, high = (arms[0], arms[0]) if self.n_runs == 1 else (arms.min(), arms.max())
        if low < 0 or high >= self.n_arms:
            raise self._bad_arm(low if low < 0 else high)
        return arms.astype(np.intp, copy=False)

    def _update(self, t: int, arms: Integers, rewards: Floats) -> None:
        # Copies, because the simulator reuses these arrays and reads them again for the regret.
        self.user.update(t, arms.copy(), rewards.copy())
        self.counts, self.sums, self.means = self.user.counts, self.user.sums, self.user.means
        if t == self.horizon and self._untouched not in (None, global_draws()):
            raise PolicyMisuse(f"the policy draws from a global generator; {_ONE_AT_A_TIME}")

    def decide(self, t: int, names: Sequence[str]) -> AnyChoice:
        # A user's `index` may change state or draw numbers, so only a copy is asked to explain.
        frozen = self.freeze(t)
        twin = None if frozen is None else self.thaw(frozen, t)
        arm = int(self.select(t)[0])
        choice = twin.explain_safely(t, names) if isinstance(twin, SubclassPolicy) else None
        return self._history_only(t, arm) if choice is None or choice.arm != arm else choice

    def last_choice(self, t: int, arm: int, recorded: Recording, names: Sequence[str]) -> Choice:
        return self.explain_safely(t, names) or self._history_only(t, arm).choice(names)

    def _history_only(self, t: int, arm: int) -> ChoiceData:
        return ChoiceData(t, arm, self.counts[:, 0].astype(int).tolist(), self.sums[:, 0].tolist())

    def cache_numbers(self) -> None:
        """Work each number out once a round, so that those shown are those that decided."""
        if not self._caches:
            self._caches = True
            for name in ("index", "bonus", "probabilities"):
                if callable(method := getattr(self.user, name, None)):
                    setattr(self.user, name, _once_a_round(method))

    def explain_safely(self, t: int, names: Sequence[str]) -> Choice | None:
        """`select` with its numbers, for a copy that the run does not depend on."""
        link.collect_output(t)
        self.global_state.enter()
        on_output, link.on_output = link.on_output, lambda t, text: None
        link.enter(Call.INSPECT, t)
        try:
            self.cache_numbers()
            choice: Choice = self.user.explain(t, names)
        except BaseException:  # such as an index that cannot be worked out during the opening
            return None
        finally:
            link.leave()
            link.collect_output(t)
            link.on_output = on_output
        return choice


class SeparateRuns(UserPolicy):
    """Many runs of a policy that plays one at a time. Correct, but slower than one by one."""

    def __init__(self, settings: PythonPolicy, n_arms: int, horizon: int, dice: Dice) -> None:
        self._players = [load(settings, n_arms, horizon, Dice(dice.seed, [r])) for r in dice.runs]
        self._set_up(n_arms, horizon, dice)

    def select(self, t: int) -> Integers:
        return np.concatenate([player.select(t) for player in self._players])

    def update(self, t: int, arms: Integers, rewards: Floats) -> None:
        for run, player in enumerate(self._players):
            player.update(t, arms[run : run + 1], rewards[run : run + 1])


def _once_a_round(method: Any) -> Any:
    cached = functools.lru_cache(maxsize=1)(method)
    return lambda *args: cached(*args) if [type(a) for a in args] == [int] else method(*args)
