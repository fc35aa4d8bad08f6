"""Errors whose message is meant for the user."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, time


class InputError(ValueError):
    """A file, argument or field value that cannot be used."""


@dataclass
class PolicyError(Exception):
    """A user's policy failed. `round` is 0 if it did so before the first round."""

    message: str
    round: int = 0
    file: str | None = None
    line: int | None = None
    variables: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.args = (self.message, self.round, self.file, self.line, self.variables)

    def __str__(self) -> str:
        when = f"Round {self.round}" if self.round else "Before round 1"
        return f"{when}{f', line {self.line}' if self.line else ''}: {self.message}"


@contextmanager
def within(place: str) -> Iterator[None]:
    """Say where an `InputError` raised in the block stands."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def quote(value: object) -> str:
    """A value as a message cites it: short, and on one line."""
    text = str(value).lower() if isinstance(value, bool | date | time) else repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


# Other books' words for ours. By spelling alone, "normal" is nearest to "uniform".
_OTHER_WORDS = {
    word: ours
    for ours, words in {
        "gaussian": "normal",
        "bernoulli": "binary binomial coin",
        "discrete": "constant categorical",
        "uniform": "random",
        "etc": "explore-then-commit explore-first",
        "softmax": "boltzmann",
        "thompson": "ts",
        "horizon": "rounds steps n t",
        "runs": "repetitions simulations",
        "p": "mean prob probability",
        "mean": "mu",
        "kind": "type",
        "sd sigma": "sd sigma std stdev",
        "label name title": "label name title",
    }.items()
    for word in words.split()
}


def unknown(what: str, name: str, valid: Iterable[str]) -> InputError:
    names = list(valid)
    word = name[:100].lower()
    nearest = [meant for meant in _OTHER_WORDS.get(word, "").split() if meant in names]
    nearest += difflib.get_close_matches(word, names, n=1, cutoff=0.5)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"use one of: {', '.join(names)}"
    return InputError(f"unknown {what} {quote(name)}; {hint}")
