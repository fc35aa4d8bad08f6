"""Running a user's file and finding the policy in it. This happens only in a child."""

import importlib.abc
import importlib.util
import inspect
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from bandit_gui.model.errors import PolicyError, quote, unknown
from bandit_gui.model.policies.base import Policy
from bandit_gui.model.user_code.failures import PolicyMisuse
from bandit_gui.model.user_code.migration import drop_released_shortcut
from bandit_gui.model.user_code.process.child import link

MODULE = "user_policy"
MAX_SOURCE_BYTES = 5_000_000

# Texts to use in place of what is on disk: a run replays the code that it played, not a later save.
pinned: dict[str, str] | None = None


class Program(importlib.abc.MetaPathFinder):
    """One execution of a user's file and of the modules beside it that it imports.

    Every run has its own, so globals and class attributes never leak from run to run.
    """

    def __init__(self, file: str) -> None:
        self.file = file
        self.modules: dict[str, ModuleType] = {}
        self.names: set[str] = set()  # every global and attribute that the code mentions

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        sys.modules.update(self.modules)

    def uninstall(self) -> None:
        sys.meta_path.remove(self)
        for name in self.modules:
            sys.modules.pop(name, None)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        root = name.partition(".")[0]
        if root in sys.stdlib_module_names or (path is not None and root not in self.modules):
            return None
        spec = PathFinder.find_spec(name, path or [str(Path(self.file).parent)])
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        spec.loader = _FromSource(self, name, spec.loader.path)
        return spec

    def policy_class(self, name: str) -> type:
        """Run the file, and return the class called `name` or else its only policy."""
        loader = _FromSource(self, MODULE, self.file)
        spec = importlib.util.spec_from_file_location(MODULE, self.file, loader=loader)
        assert spec is not None
        module = sys.modules[MODULE] = importlib.util.module_from_spec(spec)
        loader.exec_module(module)
        classes = {key: value for key, value in vars(module).items() if inspect.isclass(value)}
        own = {value.__name__: value for value in classes.values() if value.__module__ == MODULE}
        shown = Path(self.file).name
        if name:
            if name not in classes:
                if own:
                    raise unknown("class", name, own)
                raise PolicyMisuse(f"{shown} has no class {quote(name)}")
            own = {name: classes[name]}
        policies = [key for key, value in own.items() if not _missing_methods(value)]
        policies = [key for key in policies if not key.startswith("_")] or policies
        if len(policies) > 1:
            raise PolicyError(
                f"{shown} has several policies ({', '.join(policies)}); "
                f'choose one with class = "{policies[-1]}"',
                key="class",
                candidates=tuple(policies),
            )
        if policies:
            return own[policies[0]]
        if not own:
            raise PolicyMisuse(f"{shown} has no class with select and update methods")
        nearest = min(own.values(), key=lambda value: len(_missing_methods(value)))
        missing = " or ".join(_missing_methods(nearest))
        raise PolicyMisuse(f"class {nearest.__name__} in {shown} has no {missing} method")


def _missing_methods(candidate: type) -> list[str]:
    return [name for name in ("select", "update") if not callable(getattr(candidate, name, None))]


class _FromSource(SourceFileLoader):
    """Never uses cached bytecode, whose time stamp cannot tell two saves in a second apart."""

    def __init__(self, program: Program, name: str, path: str) -> None:
        super().__init__(name, path)
        self._program = program

    def exec_module(self, module: ModuleType) -> None:
        self._program.modules[module.__name__] = module
        text = _read(self.path)
        link.add_file(self.path, text)
        code = compile(text, self.path, "exec", dont_inherit=True)
        self._program.names.update(name for part in parts_of(code) for name in part.co_names)
        exec(code, vars(module))
        drop_released_shortcut(module, text)


def _read(file: str) -> str:
    if pinned is not None and file in pinned:
        return pinned[file]
    try:
        if Path(file).stat().st_size > MAX_SOURCE_BYTES:
            raise PolicyMisuse(f"{file} is over the limit of {MAX_SOURCE_BYTES // 10**6} MB")
        text = importlib.util.decode_source(Path(file).read_bytes())
    except OSError as error:
        raise PolicyMisuse(f"{file} cannot be read: {error.strerror}") from None
    except (UnicodeDecodeError, SyntaxError):
        raise PolicyMisuse(f"{file} is not UTF-8 text; save the file as UTF-8") from None
    if pinned is not None:
        pinned[file] = text
    return text


def parts_of(code: CodeType) -> list[CodeType]:
    """A code object and all that are nested in it."""
    nested = (parts_of(item) for item in code.co_consts if isinstance(item, CodeType))
    return [code, *(part for parts in nested for part in parts)]


def construct(cls: type, offered: dict[str, Any], keywords: dict[str, Any]) -> Any:
    """An instance, given the experiment's `keywords` and whichever of `offered` it asks for."""
    signature = inspect.signature(cls)
    parameters = signature.parameters
    takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    if issubclass(cls, Policy):
        offered = {}  # a subclass gets them when it is started
    arguments = {k: v for k, v in offered.items() if takes_all or k in parameters} | keywords
    for key in keywords:
        if not takes_all and key not in parameters:
            takes = ", ".join(parameters) or "nothing"
            raise PolicyMisuse(f"{cls.__name__} has no setting {quote(key)}; it takes {takes}")
    for key, about in parameters.items():
        starred = about.kind in (about.VAR_KEYWORD, about.VAR_POSITIONAL)
        if about.default is about.empty and not starred and key not in arguments:
            raise PolicyMisuse(
                f"{cls.__name__} needs {quote(key)}, but a policy is given only n_arms, horizon "
                "and rng, by those names, and the other keys of its [[policy]] table"
            )
    return cls(**arguments)
