"""How a policy's file was read, and what else in it the user could choose."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from bandit_gui.model.errors import PolicyError, quote
from bandit_gui.model.jobs import Job, Steps
from bandit_gui.model.policies.base import Policy
from bandit_gui.model.policies.python import METHOD_KEYS, PythonPolicy
from bandit_gui.model.simulation.experiment import Experiment
from bandit_gui.model.simulation.run_simulator import RunSpec
from bandit_gui.model.user_code.adapters.shape import Understanding
from bandit_gui.model.user_code.global_state import GlobalState
from bandit_gui.model.user_code.loading.program import MODULE
from bandit_gui.model.user_code.plain_policy import PlainPolicy
from bandit_gui.model.user_code.process.child_job import in_child
from bandit_gui.model.user_code.starting import start_run
from bandit_gui.model.user_code.user_policy import UserPolicy

_TABLE_KEYS = ("kind", "file", "class", "label", "time_limit")  # no argument can be set by these


@dataclass(frozen=True)
class Outline:
    """It has an `understanding` if the policy started, and else an `error`."""

    understanding: Understanding | None = None
    error: PolicyError | None = None
    in_use: Mapping[str, str] = field(default_factory=dict)  # for "class", "select" and "update"
    offered: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # for the same keys
    arguments: Mapping[str, str] = field(default_factory=dict)  # to set; each with its default


def outline_of(settings: PythonPolicy, started: UserPolicy | PolicyError) -> Outline:
    """In the child, just after the policy has loaded or failed to."""
    module = GlobalState.current and GlobalState.current.program.modules.get(MODULE)
    namespace = vars(module) if module else {}
    name = settings.class_name if isinstance(started, PolicyError) else started.name_in_code
    code = namespace.get(name)
    offered = {"class": tuple(k for k, v in namespace.items() if k == name or _is_own(k, v))}
    if inspect.isclass(code) and not issubclass(code, Policy):
        public = (each for each in dir(code) if not each.startswith("_"))
        methods = tuple(m for m in public if inspect.isroutine(inspect.getattr_static(code, m)))
        offered |= {key: methods for key in METHOD_KEYS if key not in _defaults(code)}
    if isinstance(started, PolicyError):
        in_use = {key: str(settings.keywords.get(key, "")) for key in METHOD_KEYS}
        return Outline(None, started, in_use | {"class": name}, offered)
    in_use, arguments = {"class": name}, _defaults(code)
    if isinstance(started, PlainPolicy):
        shape = started.adapter.shape
        in_use |= {"select": shape.select.name, "update": shape.update.name if shape.update else ""}
        free = {a.name for a in (shape.constructor or shape.select).arguments if a.role is None}
        arguments = {key: default for key, default in arguments.items() if key in free}
    arguments = {key: value for key, value in arguments.items() if key.lower() not in _TABLE_KEYS}
    return Outline(started.understanding, None, in_use, offered, arguments)


def _is_own(name: str, value: Any) -> bool:
    is_code = inspect.isclass(value) or inspect.isfunction(value)
    return is_code and value.__module__ == MODULE and not name.startswith("_")


def _defaults(code: Any) -> dict[str, str]:
    try:
        parameters = inspect.signature(code).parameters.values()
    except (TypeError, ValueError):
        return {}
    named = (
        each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    )
    return {each.name: "" if each.default is each.empty else quote(each.default) for each in named}


class ReadOutline(Job):
    """Loads a policy in a child process, and plays nothing. Get consent first."""

    def __init__(self, experiment: Experiment, policy: int) -> None:
        super().__init__()
        self._spec = RunSpec(experiment.with_only(experiment.policies[policy]))
        self.outline = Outline()

    def _work(self) -> Steps[None]:
        try:
            with closing(in_child(_load, self._spec, self._seconds_left)) as answers:
                for answer in answers:
                    self.outline = answer or self.outline
                    yield
        except PolicyError as error:
            self.outline = replace(self.outline, error=error)


def _load(spec: RunSpec) -> Iterator[Outline]:
    settings = spec.experiment.policies[0]
    assert isinstance(settings, PythonPolicy)
    try:
        yield outline_of(settings, start_run(spec))
    except PolicyError as error:
        yield outline_of(settings, error)
