"""Calling a plain class or function in its own shape, as `select(t)` and `update(arm, reward)`."""

import collections
import copy
import inspect
import sys
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from greenlet import getcurrent, greenlet

from bandit_gui.model.arrays import Floats
from bandit_gui.model.errors import PolicyError, quote
from bandit_gui.model.policies.feedback import NEEDS_OFFERED
from bandit_gui.model.settings.contexts import Contexts
from bandit_gui.model.settings.problem import Problem
from bandit_gui.model.user_code.adapters.arguments import GIVEN
from bandit_gui.model.user_code.adapters.bandit import HandedBandit
from bandit_gui.model.user_code.adapters.shape import (
    Argument,
    Shape,
    Signature,
    Understanding,
    from_setting,
)
from bandit_gui.model.user_code.analysis.names import Role, means_parameter, names_for
from bandit_gui.model.user_code.failures import PolicyMisuse


class Adapter:
    """For code that returns its arm. `user` is the instance, or None for a function."""

    def __init__(
        self,
        shape: Shape,
        n_arms: int,
        horizon: int,
        rng: np.random.Generator,
        problem: Problem,
        contexts: Contexts | None,
    ) -> None:
        self.problem, self.contexts = problem, contexts
        self.shape, self.n_arms, self.horizon, self.rng = shape, n_arms, horizon, rng
        self.pulls, self.sums = [0] * n_arms, [0.0] * n_arms
        self.user: Any = None
        self.notes: list[str] = []
        self._settings: dict[str, dict[str, Any]] = {}  # by method
        self._round, self._arm, self._reward = 1, 0, 0.0
        self._offered: Floats | None = None
        self._bandit: HandedBandit | None = None

    def globals(self) -> dict[str, Any]:
        return {
            name: self._value(Argument(name, role)) for name, role in self.shape.globals.items()
        }

    def start(self, code: Any, keywords: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
        """`keywords` must all be taken. `defaults` serve only arguments that need a value."""
        self._code = code
        self._settle(dict(keywords), defaults)
        self._build()

    def restarted(self, rng: np.random.Generator) -> Self:
        """A new instance of the same code, before its first round."""
        fresh = type(self)(self.shape, self.n_arms, self.horizon, rng, self.problem, self.contexts)
        fresh._code, fresh._settings = self._code, copy.deepcopy(self._settings)
        if self.shape.globals:
            fresh._namespace.update(fresh.globals())
        fresh._build()
        return fresh

    @property
    def _namespace(self) -> dict[str, Any]:
        function = self._code.__init__ if inspect.isclass(self._code) else self._code
        return getattr(function, "__globals__", {})

    def understanding(self) -> Understanding:
        given = self.shape.given()
        notes = [f"Given: {'; '.join(given)}."] * bool(given) + self.notes
        if self.problem.seeks_best_arm:
            notes.append(self._ending())
        summary, own_pick = self.shape.summary(), self.shape.credits_own_pick
        return Understanding(summary, tuple(notes), own_pick, self.stops_itself)

    def _ending(self) -> str:
        usual = "the budget" if self.problem.delta is None else "the setting's evidence"
        ends, names = (self._method_for(each) for each in ("stop", "recommend"))
        answer = f"{names}()" if names else "the best sample mean"
        return f"A run ends by {f'{ends}()' if ends else usual}, and its answer is {answer}."

    def _method_for(self, ending: str) -> str:
        """The name of its "stop" or its "recommend", a method or a property; else empty."""
        for name in names_for(ending, dir(type(self.user))):
            found = inspect.getattr_static(self.user, name)
            if isinstance(found, property):
                return name
            if inspect.isfunction(found) and name != self.shape.select.name:
                unknown = set(_required(found)[1:]) - self._known.keys()
                if len(unknown) <= 1 or name == ending:
                    return name
        return ""

    @property
    def _known(self) -> dict[str, object]:
        return {"n_arms": self.n_arms, "horizon": self.horizon, "delta": self.problem.delta}

    @cached_property
    def _stop_name(self) -> str:
        return self._method_for("stop")

    def _ask(self, name: str) -> Any:
        """An argument gets what it names. One other may stand for the round."""
        if isinstance(inspect.getattr_static(self.user, name), property):
            return getattr(self.user, name)
        method, known = getattr(self.user, name), self._known
        if len(unknown := [key for key in _required(method) if key not in known]) > 1:
            raise PolicyMisuse(
                f"{name} needs {' and '.join(unknown)}, but can be given only the round, "
                f"{', '.join(known)}"
            )
        return method(*(known.get(key, self._round) for key in _required(method)))

    @property
    def stops_itself(self) -> bool:
        return self.problem.seeks_best_arm and bool(self._stop_name)

    @property
    def can_stop(self) -> bool:
        """Whether `stop` decides in this round."""
        return self.stops_itself

    @property
    def chooses_early(self) -> bool:
        """Whether `update` also runs the lines that choose the next arm."""
        return False

    def stop(self) -> Any:
        return self._ask(self._stop_name)

    def recommend(self) -> Any:
        return self._ask(name) if (name := self._method_for("recommend")) else None

    def select(self, t: int) -> Any:
        self._round = t
        if self.shape.constructor is None and self.shape.globals:
            self._namespace.update(self.globals())
        return self._call(self.shape.select)

    def update(self, arm: int, reward: float, offered: Floats | None = None) -> None:
        self._arm, self._reward, self._offered = arm, reward, offered
        self.pulls[arm] += 1
        self.sums[arm] += reward
        self._learn()

    def _learn(self) -> None:
        if self.shape.update is not None:
            self._call(self.shape.update)

    def _build(self) -> None:
        if self.shape.constructor is not None:
            self.user = self._call(self.shape.constructor)
        if self.shape.setup is not None:
            self._call(self.shape.setup)

    def _settle(self, keywords: dict[str, Any], defaults: Mapping[str, Any]) -> None:
        """Share out the user's settings, and find a value for each argument that lacks one."""
        shape, unused = self.shape, set(keywords)
        first = shape.constructor or shape.select
        parameters = inspect.signature(self._code).parameters.values()
        for signature in filter(None, (shape.constructor, shape.setup, shape.select)):
            settings = self._settings[signature.name] = {}
            for argument in signature.arguments:
                name = argument.name
                if name in keywords and (signature is first or argument.role is None):
                    settings[name] = keywords[name]
                    unused.discard(name)
                elif name in self.problem.arguments and argument.role not in GIVEN:
                    settings[name] = self.problem.arguments[name]
                    self.notes.append(from_setting(name, settings[name]))
                elif argument.role is None and argument.required:
                    settings[name] = self._default(name, defaults)
        if any(each.kind is each.VAR_KEYWORD for each in parameters):
            offered = {"n_arms": self.n_arms, "horizon": self.horizon, "rng": self.rng}
            named = {argument.name for argument in first.arguments}
            extra = offered if (shape.select.name, first.name) == ("select", "") else {}
            extra = {key: value for key, value in extra.items() if key not in named}
            self._settings[first.name] |= extra | {key: keywords[key] for key in unused}
        elif unused:
            takes = ", ".join(argument.name for argument in first.arguments) or "nothing"
            raise PolicyMisuse(
                f"{shape.name} has no setting {quote(min(unused))}; it takes {takes}"
            )

    def _default(self, name: str, defaults: Mapping[str, Any]) -> Any:
        values = {key: value for key, value in defaults.items() if means_parameter(name, key)}
        if name.lower() in ("temperature", "tau", "temp") and defaults.get("eta"):
            values = {"eta": 1 / defaults["eta"]}
        for value in values.values():
            self.notes.append(f"{name} = {value:g} comes from the reference.")
            return value
        raise PolicyError(
            f"{self.shape.name} needs {quote(name)}; give it a value, like {name} = 0.1", key=name
        )

    def _call(self, signature: Signature) -> Any:
        function = getattr(self.user, signature.name) if signature.name else self._code
        settings = self._settings.get(signature.name)
        values, named = [], dict(settings) if settings else {}
        for argument in signature.arguments:
            if argument.by_position:
                values.append(
                    named.pop(argument.name) if argument.name in named else self._value(argument)
                )
            elif argument.role is not None and argument.name not in named:
                named[argument.name] = self._value(argument)
        return function(*values, **named)

    def _value(self, argument: Argument) -> Any:
        match argument.role:
            case Role.ROUND:
                return self._round
            case Role.ARM | Role.UNREAD_ARM:
                return self._arm
            case Role.REWARD:
                return self._reward
            case Role.LOSS:
                return 1 - self._reward
            case Role.PULLS_SO_FAR:
                return self._round - 1
            case Role.N_ARMS:
                return self.n_arms
            case Role.ARM_LIST:
                return list(range(self.n_arms))
            case Role.HORIZON:
                return self.horizon
            case Role.RUNS:
                return 1
            case Role.RNG:
                return self.rng
            case Role.SEED:
                return int(self.rng.integers(2**31))
            case Role.BANDIT:
                return self._handed_bandit()
            case Role.NONE | None:
                return None
            case Role.OFFERED | Role.OFFERED_LOSSES if self._offered is None:
                if argument.required:
                    raise PolicyMisuse(f"{quote(argument.name)} {NEEDS_OFFERED}")
                return None
        values = self._statistic(argument.role)
        if argument.role in GIVEN:
            return values
        if argument.container == "dict":
            return dict(enumerate(values.tolist()))
        return values.tolist() if argument.container == "list" else values

    def _input(self, role: Role) -> Any:
        """Always a copy, since code often reshapes or scales it in place."""
        if role is Role.DIMENSION:
            return self.problem.dimension
        if (features := self.problem.features) is not None:
            return (features if role is Role.FEATURES else features[self._arm]).copy()
        assert self.contexts is not None
        context = self.contexts.at(self._context_round)[0]
        return context.copy() if role is Role.CONTEXT else np.tile(context, (self.n_arms, 1))

    @property
    def _context_round(self) -> int:
        return self._round

    def _statistic(self, role: Role) -> Any:
        if role in GIVEN:
            return self._input(role)
        if self._offered is not None and role in (Role.OFFERED, Role.OFFERED_LOSSES):
            return self._offered.copy() if role is Role.OFFERED else 1 - self._offered
        pulls, sums = np.array(self.pulls), np.array(self.sums)
        return {
            Role.COUNTS: pulls,
            Role.SUMS: sums,
            Role.MEANS: sums / np.maximum(pulls, 1),
            Role.FAILURES: pulls - sums,
            Role.PRIOR: np.ones(self.n_arms),
            Role.ALPHAS: 1 + sums,
            Role.BETAS: 1 + pulls - sums,
        }[role]

    def _handed_bandit(self) -> HandedBandit:
        if self._bandit is None:
            self._bandit = HandedBandit(
                self.shape.bandit,
                self.n_arms,
                self.horizon,
                self._pull,
                self._statistic,
                self.problem,
            )
        if hasattr(self, "_code") and (name := self.shape.bandit.class_name):
            self._bandit.class_ = self._namespace.get(name, HandedBandit)
        return self._bandit

    def _pull(self, arm: Any) -> float:
        raise PolicyMisuse(
            f"it pulled an arm itself, though {self.shape.select.name} should return one"
        )


class PullingAdapter(Adapter):
    """For code that pulls for itself. It runs as a coroutine, which pauses inside each pull."""

    def _build(self) -> None:
        self._coroutine = greenlet(self._play)  # even the constructor may pull
        self._pulled = 0
        self._in_step = False  # past the constructor and the set-up
        self._early: list[Any] = []  # a pull that came before it was asked for
        self._returned: Any = None

    def select(self, t: int) -> Any:
        self._round = t
        arm = self._resume()
        while arm is _ROUND_ENDED:
            arm = self._resume()
        if self._coroutine.dead:
            raise self._ended()
        return arm

    @property
    def chooses_early(self) -> bool:
        """Only by going on can a loop show whether it returns, which is how it stops."""
        return self.shape.loops and self.problem.seeks_best_arm

    @property
    def stops_itself(self) -> bool:
        """A loop that is given the horizon and no δ is taken to be a regret policy."""
        if not self.shape.loops:
            return super().stops_itself
        parts = filter(None, (self.shape.constructor, self.shape.setup, self.shape.select))
        roles = {a.name: a.role for each in parts for a in each.arguments} | {**self.shape.globals}
        return "delta" in roles or Role.HORIZON not in roles.values()

    @property
    def can_stop(self) -> bool:
        return self.stops_itself or self._coroutine.dead

    def _ending(self) -> str:
        if not self.shape.loops:
            return super()._ending()
        early = not self.stops_itself and self.problem.delta is not None
        return (
            f"A run ends when the loop returns{', or by the evidence of the setting' * early}. "
            "Its answer is the arm that is returned, or else the best sample mean."
        )

    def stop(self) -> Any:
        return self._coroutine.dead if self.shape.loops else super().stop()

    def recommend(self) -> Any:
        """A loop may return its arm alone, in a list of one, in a record or first in a tuple."""
        value = self._returned
        fields = value if isinstance(value, dict) else getattr(value, "__dict__", {})
        if named := names_for("recommend", map(str, fields)):
            value = fields[named[0]]
        if isinstance(value, tuple) and value:
            value = value[0]
        value = value.tolist() if isinstance(value, np.ndarray) else value
        if isinstance(value, list | set) and len(value) == 1:
            [value] = value
        is_arm = isinstance(value, int | np.integer) and 0 <= value < self.n_arms
        return value if is_arm and not isinstance(value, bool) else super().recommend()

    @property
    def _context_round(self) -> int:
        return self._pulled + 1

    def _learn(self) -> None:
        # Code that plays a round a call learns at once. A loop learns on its way to the next pull.
        at_once = self.chooses_early or (not self.shape.loops and self._in_step)
        if at_once and (arm := self._resume()) is not _ROUND_ENDED:
            self._early.append(arm)

    def _resume(self) -> Any:
        if self._early:
            return self._early.pop()
        if self._coroutine.dead:
            raise self._ended()
        self._coroutine.parent = getcurrent()
        return self._coroutine.switch()

    def _play(self) -> None:
        super()._build()
        self._in_step = True
        while True:
            before = self._pulled
            if inspect.isgenerator(rounds := self._call(self.shape.select)):
                collections.deque(rounds, maxlen=0)
            if self.chooses_early:
                self._returned = rounds
                return
            if self.shape.loops or self._pulled == before:
                raise self._ended()
            self._pause(_ROUND_ENDED)

    def _ended(self) -> PolicyError:
        name = self.shape.select.name or self.shape.name
        return PolicyError(
            f"{name} returned after {self._pulled:,} of {self.horizon:,} pulls; "
            "let its loop run to the horizon, or shorten the horizon",
            key="horizon",
        )

    def _pull(self, arm: Any) -> float:
        self._pulled += 1
        self._pause(arm)
        return self._reward

    def _pause(self, message: Any) -> None:
        assert self._coroutine.parent is not None
        self._coroutine.parent.switch(message)
        tracer: Any = sys.gettrace()
        if tracer is not None:  # a tracer sees only the calls that start under it
            sys.settrace(tracer)
            frames = [sys._getframe()]
            while frames[-1].f_back is not None:
                frames.append(frames[-1].f_back)
            for frame in reversed(frames):
                frame.f_trace, frame.f_trace_lines = tracer(frame, "call", None), True


def _required(function: Any) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [
        p.name for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD
    ]


_ROUND_ENDED = object()
