"""A lesson's text: paragraphs, lists, **bold**, $formulas$ and $$displays$$, and nothing else."""

import re
from dataclasses import dataclass
from typing import Literal

from bandit_gui.model.errors import InputError, quote

MAX_CHARACTERS = 3_000  # of one text
MAX_FORMULA = 400

_MARKS = re.compile(
    r"(?P<dollar>\\\$)|\$\$(?P<display>.+?)\$\$|\$(?P<formula>[^$]+)\$|(?P<bold>\*\*)|(?P<open>\$)",
    re.DOTALL,
)
_ITEM = re.compile(r"[ \t]*(?:-|(?P<number>[0-9]{1,2}[.)])) ")


@dataclass(frozen=True)
class Span:
    text: str
    style: Literal["plain", "bold", "formula"] = "plain"


@dataclass(frozen=True)
class Paragraph:
    """The spans of a display are its lines."""

    spans: tuple[Span, ...]
    style: Literal["text", "bullet", "display", "question"] = "text"
    number: str = ""  # of an item in a numbered list, like "2."

    @property
    def plain(self) -> str:
        """For a screen reader."""
        words = (" " if self.style == "display" else "").join(span.text for span in self.spans)
        return f"{self.number} {words}" if self.number else words


def paragraphs(key: str, text: object) -> list[Paragraph]:
    """The value of a `text` or a `question` key."""
    if not isinstance(text, str):
        raise InputError(f"{key} must be text in quotes, not {quote(text)}")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{key} is over the limit of {MAX_CHARACTERS:,} characters")
    parts = _split(text.replace("\r\n", "\n"))
    return [each for part in parts for each in _read(part.strip(), key == "question")]


def _split(text: str) -> list[str]:
    """Paragraphs and items. Only 1 starts a list in a paragraph: "30." may end a sentence."""
    parts = [""]
    for line in text.split("\n"):
        item = _ITEM.match(line)
        starts = item and (item["number"] in (None, "1.", "1)") or _ITEM.match(parts[-1]))
        if starts or not line.strip():
            parts.append("")
        parts[-1] += f"{line}\n" if line.strip() else ""
    return parts


def _read(text: str, asking: bool) -> list[Paragraph]:
    """One paragraph, or several where displays interrupt it."""
    found: list[Paragraph] = []
    spans: list[Span] = []
    item = _ITEM.match(text)
    bold, end = False, item.end() if item else 0

    def add(words: str) -> None:
        words = re.sub(r"[\x00-\x20]+", " ", words)
        if words := words if spans else words.lstrip():
            spans.append(Span(words, "bold" if bold else "plain"))

    def close() -> None:
        if spans:
            style: Literal["text", "bullet"] = "bullet" if item and not found else "text"
            number = item["number"] if item and not found else None
            found.append(Paragraph(tuple(spans), "question" if asking else style, number or ""))
            spans.clear()

    for mark in _MARKS.finditer(text):
        add(text[end : mark.start()])
        end = mark.end()
        match mark.lastgroup:
            case "dollar":
                add("$")
            case "bold":
                bold = not bold
            case "formula":
                spans.append(_formula(mark["formula"]))
            case "display":
                close()
                found.append(Paragraph(tuple(map(_formula, _lines(mark["display"]))), "display"))
            case _:
                rest = quote(text[mark.start() :])
                raise InputError(f"the formula at {rest} is not closed; write a dollar as \\$")
    add(text[end:])
    close()
    if bold:
        raise InputError(f"the ** in {quote(text)} is not closed")
    return found


def _lines(display: str) -> list[str]:
    """In an environment, such as cases, a double backslash ends a row instead."""
    return [display] if r"\begin" in display else display.split(r"\\")


def _formula(latex: str) -> Span:
    # In TOML's double quotes, \frac, \beta, \theta and \rho begin with a control character.
    if re.search(r"[\b\f\t\r][a-z]", latex):
        raise InputError(f"a backslash was lost in {quote(latex)}; put the text in ''' quotes")
    if not latex.strip():
        raise InputError("a formula, or a line of one, is empty")
    if len(latex) > MAX_FORMULA:
        raise InputError(f"{quote(latex)} is over the limit of {MAX_FORMULA} characters")
    return Span(" ".join(latex.split()), "formula")
