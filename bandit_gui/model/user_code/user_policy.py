"""A user's class in the shape of a started `Policy`: timed, checked, and failing with its line."""

import copy
import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.choice import Choice
from bandit_gui.model.errors import PolicyError
from bandit_gui.model.policies.base import Policy
from bandit_gui.model.policies.picking import refuse_nan
from bandit_gui.model.policies.python import PythonPolicy
from bandit_gui.model.rng import Dice, Purpose, Streams
from bandit_gui.model.simulation.simulator import RunSpec
from bandit_gui.model.user_code import failures
from bandit_gui.model.user_code.choice_data import AnyChoice, ChoiceData
from bandit_gui.model.user_code.failures import PolicyMisuse
from bandit_gui.model.user_code.global_state import (
    GlobalState,
    Snapshot,
    freeze,
    global_draws,
    seed_globals,
)
from bandit_gui.model.user_code.loading import Program, construct
from bandit_gui.model.user_code.process import child
from bandit_gui.model.user_code.process.child import Call, link
from bandit_gui.model.user_code.variables import attributes_of, describe

LOADING_SECONDS = 5.0  # imports are slow, however tight the limit on a call is
_SEQUENCES = (list, tuple, np.ndarray)
EXPOSED = ("scores", "lower", "upper", "probabilities")
# Code that mentions these draws its own random numbers, so it cannot play many runs at once.
_OWN_RANDOMNESS = {"random", "numpy.random", "rng", "rvs"}
_ONE_AT_A_TIME = "put `lockstep = False` in the class to play one run at a time"


def load(settings: PythonPolicy, n_arms: int, horizon: int, dice: Dice) -> "UserPolicy":
    """Run the user's file in this process, and start its policy."""
    global_state = GlobalState(Program(settings.path))
    global_state.enter()
    luck = Streams(dice.seed).at(dice.runs[0], Purpose.USER_CODE)
    seed_globals(luck)
    rng = np.random.default_rng(luck.integers(2**63, size=2))
    untouched = global_draws()
    link.status.time_limit = max(settings.time_limit, LOADING_SECONDS)
    link.enter(Call.LOAD, 0)
    try:
        cls = global_state.program.policy_class(settings.class_name)
        offered = {"n_arms": n_arms, "horizon": horizon, "rng": rng}
        keywords = copy.deepcopy(dict(settings.keywords))
        player: UserPolicy
        if issubclass(cls, Policy):
            policy = construct(cls, offered, keywords)
            if not hasattr(policy, "rng"):
                policy.rng = rng
            player = SubclassPolicy(global_state, policy.start(n_arms, horizon, dice), untouched)
        else:
            player = PlainPolicy(global_state, construct(cls, offered, keywords))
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


def start_run(spec: RunSpec) -> "UserPolicy":
    """`load` for one run of an experiment."""
    experiment = spec.experiment
    settings = experiment.policies[spec.policy]
    assert isinstance(settings, PythonPolicy)
    return load(
        settings, len(experiment.arms), experiment.horizon, Dice(experiment.seed, [spec.run])
    )


class UserPolicy(Policy):
    """What plain classes and subclasses have in common. Ask for each round once, in order."""

    is_user_code = True
    lockstep = False
    opens = False

    def __init__(self, global_state: GlobalState, user: Any) -> None:
        self.global_state, self.user = global_state, user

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
            for name in (method, "choose", "index", "bonus", "probabilities"):
                for cls in type(self.user).__mro__:
                    code = getattr(vars(cls).get(name), "__code__", None)
                    if code is not None and code.co_filename in link.files and not failure.line:
                        failure.file, failure.line = code.co_filename, code.co_firstlineno
        link.collect_output(t)
        return dataclasses.replace(failure, round=t)

    def _bad_arm(self, value: object) -> PolicyMisuse:
        hint = "; does every path end in a return?" if value is None else ""
        return PolicyMisuse(
            f"select returned {describe(value)}, which is not an arm: "
            f"it must be a whole number from 0 to {self.n_arms - 1}{hint}"
        )


class PlainPolicy(UserPolicy):
    """A class with `select(t)` and `update(arm, reward)`."""

    def reset(self) -> None:
        self._pulls, self._totals = [0] * self.n_arms, [0.0] * self.n_arms
        self._exposed: list[Any] = []

    def _select(self, t: int) -> Integers:
        user = self.user
        arm = user.select(t)
        # Read in every round, shown or not, since a property may have effects.
        self._exposed = [getattr(user, name, None) for name in EXPOSED]
        if self._exposed[0] is not None:
            self._check_scores(self._exposed[0])
        whole = type(arm) is int or isinstance(arm, np.integer)
        if not whole and isinstance(arm, np.ndarray) and arm.size == 1 and arm.dtype.kind in "iu":
            arm, whole = arm.item(), True
        if not (whole and 0 <= arm < self.n_arms):
            raise self._bad_arm(arm)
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
        self.user.update(arm, reward)
        self._pulls[arm] += 1
        self._totals[arm] += reward

    def decide(self, t: int, names: Sequence[str]) -> AnyChoice:
        arm = self.select(t).item()
        exposed = (None if (v := self._numbers(e)) is None else v.tolist() for e in self._exposed)
        return ChoiceData(t, arm, self._pulls.copy(), self._totals.copy(), *exposed)


class SubclassPolicy(UserPolicy):
    """A subclass of one of our bases."""

    def __init__(self, global_state: GlobalState, user: Any, untouched: Any) -> None:
        super().__init__(global_state, user)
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
        if choice is None or choice.arm != arm:
            counts = self.counts[:, 0].astype(int)
            return ChoiceData(t, arm, counts.tolist(), self.sums[:, 0].tolist())
        return choice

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
