"""What a table leaves open, for the user to settle."""

from collections.abc import Iterable
from dataclasses import dataclass

from bandit_gui.model.errors import InputError, quote


@dataclass(frozen=True)
class Question:
    option: str  # what settles it: a field of `Choices`, or an argument of `read_table`
    text: str
    given: str = ""  # the answer to another question that raises this one


class OpenQuestion(InputError):
    """The data can be read in several ways."""

    def __init__(self, *questions: Question) -> None:
        super().__init__("; ".join(each.text for each in questions if not each.given))
        self.questions = questions


def listed(names: Iterable[str], last: str = "and", most: int = 12) -> str:
    """Like 'a', 'b' and 'c'."""
    items = [quote(name) for name in names]
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1:,} others"]
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
