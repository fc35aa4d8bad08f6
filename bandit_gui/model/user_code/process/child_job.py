"""Running a generator in a guarded child, and passing on what it yields."""

import queue
import traceback
from collections.abc import Callable, Generator, Iterator
from typing import Any, TypeVar

from bandit_gui.model.user_code.process.child import link
from bandit_gui.model.user_code.process.guard import Guard
from bandit_gui.model.user_code.process.spawn import SPAWN, Context

Item = TypeVar("Item")
_LONGEST_WAIT = 0.2  # seconds; on Windows, Ctrl+C cannot interrupt a wait


def in_child(
    work: Callable[[Any], Iterator[Item | None]],
    argument: Any,
    seconds: Callable[[], float],
    context: Context = SPAWN,
) -> Generator[Item | None, None, None]:
    """The items of `work(argument)`, and None after each wait of `seconds()` for one.

    Raises `PolicyError` if the child is lost. Closing the generator kills the child.
    """
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    guard = Guard(_serve, inbox.put, context)
    try:
        guard.send(work, argument)
        while True:
            try:
                word, *values = inbox.get(timeout=min(seconds(), _LONGEST_WAIT))
            except queue.Empty:
                yield None
                continue
            if word == "item":
                yield values[0]
            elif word == "finished":
                return
            elif word in ("error", "died"):
                raise values[0] if word == "error" else values[0].error
    finally:
        guard.close()


def _serve() -> None:
    work, argument = link.connection.recv()
    try:
        for item in work(argument):
            if item is not None:
                link.send("item", item)
        link.send("finished")
    except Exception as error:
        error.add_note(traceback.format_exc())  # a traceback does not survive the pipe
        link.send("error", error)
    link.connection.recv()  # until the parent closes it
