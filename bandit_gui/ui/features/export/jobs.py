"""Exports that take a while, done in slices between the window's frames."""

import codecs
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from io import TextIOBase
from pathlib import Path
from typing import BinaryIO, Protocol, TextIO, cast

from bandit_gui.model.formats.files import replacing


class Job(Protocol):
    """Until it is done, any old file stays as it was."""

    path: Path
    status: str
    progress: float | None  # from 0 to 1, if it is known

    def work(self, seconds: float) -> bool:
        """Go on for about that long, and return whether it is done. Raises what went wrong."""

    def cancel(self) -> None:
        """Stop, and leave nothing behind."""


class TableJob:
    """A table writes itself in one call, so it needs a thread.

    That thread moves only while `work` waits for it. Left to run, it would hold the interpreter's
    lock, and painting would wait for it at every Qt call.
    """

    def __init__(self, path: Path, write: Callable[[TextIO], None]) -> None:
        self.path, self.status = path, ""
        self.progress: float | None = None
        self._stream = _PausableStream()
        pool = ThreadPoolExecutor(1)
        self._saving = pool.submit(self._save, write)
        pool.shutdown(wait=False)

    def _save(self, write: Callable[[TextIO], None]) -> None:
        with replacing(self.path) as self._stream.file:
            self._stream.file.write(codecs.BOM_UTF8)  # without it, Excel garbles σ and ε
            write(cast(TextIO, self._stream))

    def work(self, seconds: float) -> bool:
        self._stream.flowing.set()
        done = bool(wait([self._saving], seconds).done)
        self._stream.flowing.clear()
        self.status = f"{self._stream.rows:,} rows so far"
        if done:
            self._saving.result()
        return done

    def cancel(self) -> None:
        self._stream.cancelled = True
        self._stream.flowing.set()
        wait([self._saving], 0.1)


class _PausableStream(TextIOBase):
    """A text stream that holds up its writer while it is turned off."""

    file: BinaryIO

    def __init__(self) -> None:
        self.flowing, self.cancelled, self.rows = threading.Event(), False, 0

    def write(self, text: str) -> int:
        if not self.flowing.is_set():
            self.flowing.wait()
        if self.cancelled:
            raise CancelledError
        self.rows += 1
        return self.file.write(text.encode())
