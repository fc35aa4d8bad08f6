"""The child's side of the guard: where its output goes, and how the parent sees what it does."""

import ctypes
import faulthandler
import io
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from bandit_gui.model.rng import BLOCK
from bandit_gui.model.user_code.failures import PolicyMisuse, located

OUTPUT_LIMIT = 2_000_000  # bytes in one round; more stops the policy
OUTPUT_KEPT = 10_000  # bytes of one round
TOO_MUCH_OUTPUT = f"the policy printed over {OUTPUT_LIMIT // 10**6} MB in one round and was stopped"
IMPORT_SECONDS = 120.0  # for installed packages, in all; they do not count against a time limit
_TICK = 0.05
_PR_SET_PDEATHSIG = 1


class Call(IntEnum):
    """What users' code is busy with."""

    NONE = 0
    LOAD = 1
    SELECT = 2
    UPDATE = 3
    INSPECT = 4
    EVALUATE = 5


class Status(ctypes.Structure):
    """Memory shared with the parent, which can read it even after a crash."""

    _fields_ = (
        ("round", ctypes.c_int64),
        ("call", ctypes.c_int64),
        ("calls", ctypes.c_int64),  # how many have begun
        ("time_limit", ctypes.c_double),
        ("replaying", ctypes.c_bool),
        ("stop", ctypes.c_bool),  # set by the parent: say where you are, you will be killed
        ("played", ctypes.c_int64),
        ("updating", ctypes.c_bool),  # in the round after those, with the latest pull and:
        ("reward", ctypes.c_double),
        ("arms", ctypes.c_uint16 * BLOCK),  # the latest pulls, round t at (t − 1) mod BLOCK
        ("twin_arms", ctypes.c_uint16 * BLOCK),  # the same for its twin's picks
    )


class Link:
    """This process's connection to its guard. Outside a child process it does nothing."""

    def __init__(self) -> None:
        self.status = Status()
        self.files: dict[str, str] = {}  # the text of users' source files
        self.on_output: Callable[[int, str], None] = lambda t, text: None
        self.connection: Any = None
        self.tracer: Any = None  # set only around calls, since it slows all that it sees
        self._output: io.FileIO | None = None
        self._sending = threading.Lock()

    def send(self, *message: Any) -> None:
        with self._sending:
            self.connection.send(message)

    def add_file(self, file: str, text: str) -> None:
        if file not in self.files and self.connection is not None:
            self.send("source", file, text)
        self.files[file] = text

    def enter(self, call: Call, t: int) -> None:
        """Start the clock on a call into users' code."""
        status = self.status
        status.round = t
        status.calls += 1
        status.call = call
        if self.tracer is not None:
            sys.settrace(self.tracer)

    def leave(self) -> None:
        if self.tracer is not None:
            sys.settrace(None)
        self.status.call = 0

    def collect_output(self, t: int) -> int:
        """Hand what has been printed to `on_output`, as round `t`'s. Returns its size."""
        output = self._output
        if output is None:
            return 0
        self._text.flush()
        if size := output.tell():
            text = read_output(output)
            output.seek(0)
            output.truncate()
            self.on_output(t, text)
        return size

    def capture_output(self, path: Path) -> None:
        """Send Python's and C's output to one file, which keeps their order and outlives us."""
        self._output = io.FileIO(path, "r+")
        for descriptor in (1, 2):
            os.dup2(self._output.fileno(), descriptor)
        self._text = _Console(
            io.BufferedWriter(io.FileIO(1, "w", closefd=False)),
            encoding="utf-8",
            errors="backslashreplace",
            line_buffering=True,
        )
        sys.stdout = sys.stderr = self._text
        sys.stdin = _NoInput()


link = Link()


def read_output(output: io.FileIO) -> str:
    output.seek(0)
    data = output.read(OUTPUT_KEPT + 1)
    text = data[:OUTPUT_KEPT].decode("utf-8", "replace").replace("\r\n", "\n")
    return text + "\n[the rest of this round's output is left out]\n" * (len(data) > OUTPUT_KEPT)


class _Console(io.TextIOWrapper):
    def close(self) -> None:
        """Later rounds still need it."""


class _NoInput(io.StringIO):
    def read(self, size: int | None = -1) -> NoReturn:
        raise PolicyMisuse("the policy asked for input, but there is no keyboard to read from")

    readline = read


def main(connection: Any, status: Status, output: Path, stack: Path, serve: Any) -> None:
    """Where a guarded child starts. `serve()` then answers the parent until the pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    link.connection, link.status = connection, status
    link.capture_output(output)
    os.environ["MPLBACKEND"] = "Agg"  # a script's plt.show() must not open a window and wait
    with stack.open("w") as dump:
        faulthandler.enable(dump, all_threads=False)
        if sys.platform != "win32":
            faulthandler.register(signal.SIGUSR1, dump, all_threads=False)
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        threading.Thread(target=_watch, args=(dump,), daemon=True).start()
        link.send("ready")
        try:
            serve()
        except (EOFError, ConnectionError):
            os._exit(0)


def _watch(dump: Any) -> None:
    """Exit with the parent, stop its clock during imports, and report the line when it asks."""
    parent, status = multiprocessing.parent_process(), link.status
    assert parent is not None
    told, importing = False, 0.0
    while parent.is_alive():
        if sys.platform != "linux" or os.getppid() != parent.pid:  # no signal comes at its death
            # Inside one long C call this thread never runs, but this timer does.
            faulthandler.dump_traceback_later(status.time_limit + 60, file=dump, exit=True)
        parent.join(_TICK)
        if status.call and importing < IMPORT_SECONDS and _imports_a_package():
            importing += _TICK
            status.calls += 1  # as if a new call had begun
        if status.stop and not told:
            told = True
            link.send("where", located("", 0, _stack(), link.files))
    os._exit(0)


def _stack() -> list[tuple[FrameType, int]]:
    """The main thread's frames, innermost first."""
    return list(traceback.walk_stack(sys._current_frames()[threading.main_thread().ident or 0]))


def _imports_a_package() -> bool:
    """On a cold disk, SciPy or pandas alone can take longer than a policy's time limit."""
    codes = [frame.f_code for frame, _ in _stack()]
    running = next((code.co_filename for code in codes if code.co_name == "<module>"), None)
    return running not in link.files and any(code.co_name == "_find_and_load" for code in codes)
