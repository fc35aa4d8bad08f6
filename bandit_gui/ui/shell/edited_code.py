"""What autosave needs to know of a file in the code editor."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol


class EditedCode(Protocol):
    path: Path
    base_stamp: str  # of the version on disk that the edits began from

    @property
    def unsaved_text(self) -> str | None: ...

    def on_change(self, run: Callable[[], None]) -> None:
        """Call `run` whenever `unsaved_text` may be new."""
