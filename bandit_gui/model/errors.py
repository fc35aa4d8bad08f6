"""Errors whose message is meant for the user."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from datetime import date, time

OUT_OF_MEMORY = "the computer ran out of memory; close other programs, or try a smaller experiment"
_QUESTIONS = {
    "class": "The file has several policies. Which one should play?",
    "select": "Which method chooses the arm?",
    "update": "Which method learns from the reward?",
}


class InputError(ValueError):
    """A file, argument or field value that cannot be used.

    Its message is `reason`, after the places that `within` has added.
    """

    places: tuple[str, ...] = ()

    @property
    def reason(self) -> str:
        return super().__str__()

    def __str__(self) -> str:
        return ": ".join([*self.places, self.reason])


class UnknownKey(InputError):
    """A table has a key that its record does not take."""


@dataclass
class PolicyError(Exception):
    """A user's policy failed. `round` is 0 if it did so before the first round."""

    message: str
    round: int = 0
    file: str | None = None
    line: int | None = None
    variables: dict[str, str] = field(default_factory=dict)
    key: str | None = None  # the key of the policy's table that can mend it, such as "time_limit"
    candidates: tuple[str, ...] = ()  # the values to choose from for that key

    def __post_init__(self) -> None:
        self.args = tuple(getattr(self, each.name) for each in fields(self))

    @property
    def question(self) -> str | None:
        """What to ask the user, if the code waits only for one of the candidates or for a value."""
        if self.candidates:
            return _QUESTIONS[self.key or ""]
        waits = self.round == 0 and self.key not in (None, "time_limit", "horizon")
        return f"The code needs a value for {self.key}." if waits else None

    def __str__(self) -> str:
        when = f"Round {self.round}" if self.round else "Before round 1"
        return f"{when}{f', line {self.line}' if self.line else ''}: {self.message}"


@contextmanager
def within(place: str) -> Iterator[None]:
    """Say where an `InputError` raised in the block stands."""
    try:
        yield
    except InputError as error:
        error.places = (place, *error.places)
        raise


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
        "follow-the-leader": "ftl",
        "hedge": "weighted-majority exponential-weights multiplicative-weights",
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
    return (UnknownKey if what == "key" else InputError)(f"unknown {what} {quote(name)}; {hint}")
