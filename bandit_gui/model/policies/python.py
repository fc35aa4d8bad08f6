"""A user's own policy: the settings that name it. Its code runs in `model.user_code`."""

import dataclasses
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from bandit_gui.model.errors import InputError, quote
from bandit_gui.model.policies.base import Policy
from bandit_gui.model.records import Parameter, fold_keys, parameter
from bandit_gui.model.rng import Dice

_OWN_KEYS = ("file", "class", "label", "time_limit")


@dataclass
class PythonPolicy(Policy):
    """Making, reading or saving one never runs or needs its file. Ask before starting a run."""

    kind = "python"
    title = "Your own policy"
    group = "Your own"
    idea = "A Python class that you write."
    is_user_code = True
    lockstep = False  # only the code can tell; see the started policy's `lockstep`

    file: str = parameter("File", "the Python file that holds the class", type="text")
    class_name: str = parameter(
        "Class", "which class, if the file has several", type="text", default=""
    )
    time_limit: float = parameter(
        "Time limit", "seconds that one call may take", default=5.0, low=0.1, high=86_400
    )
    keywords: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # for its constructor

    def __post_init__(self) -> None:
        if isinstance(self.file, os.PathLike):
            self.file = os.fspath(self.file)
        super().__post_init__()
        if not self.file.strip() or "\0" in self.file:
            raise InputError(f'file must name a Python file like "mine.py", not {quote(self.file)}')
        for key, value in self.keywords.items():
            _check_keyword(key, value)

    @property
    def name(self) -> str:
        settings = (f"{key} = {quote(value)}" for key, value in self.keywords.items())
        return self.label or ", ".join([self.class_name or Path(self.file).name, *settings])

    @property
    def path(self) -> str:
        """The file's full path, as errors and line recordings give it."""
        return os.path.abspath(self.file)  # noqa: PTH100 (`resolve` would follow links)

    def located(self, folder: Path) -> Self:
        # A file saved on Windows may be opened anywhere.
        return self.but(file=self.but(file=folder / self.file.replace("\\", "/")).path)

    def relative_to(self, folder: Path) -> Self:
        try:
            return self.but(file=Path(os.path.relpath(self.file, folder)).as_posix())
        except ValueError:  # on another drive
            return self

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> Self:
        own = fold_keys({key: value for key, value in table.items() if key.lower() in _OWN_KEYS})
        keywords = {key: value for key, value in table.items() if key.lower() not in _OWN_KEYS}
        own["class_name"] = Parameter("", "", "text").check("class", own.pop("class", ""))
        return cls(**cls.arguments(own), keywords=keywords)

    def to_table(self) -> dict[str, Any]:
        table = super().to_table()
        return {k.removesuffix("_name"): value for k, value in table.items()} | dict(self.keywords)

    def described_settings(self) -> dict[str, tuple[Parameter, Any]]:
        """The numbers that the file gives to its constructor."""
        return {
            key.lower(): (Parameter(key, "an argument of its constructor"), value)
            for key, value in self.keywords.items()
            if type(value) in (int, float)
        }

    def _with_argument(self, name: str, value: float) -> Self:
        return self.but(keywords={**self.keywords, name: value})

    def start(self, n_arms: int, horizon: int, dice: Dice) -> Policy:
        raise TypeError("a user's file runs only in a child process, through `user_code`")


def _check_keyword(key: str, value: object) -> None:
    if isinstance(value, Mapping):
        raise InputError(f"{key} must be a number, text, true, false or a list, not a table")
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{key} must be a finite number, not {value}")
    if isinstance(value, list | tuple):
        for item in value:
            _check_keyword(key, item)
