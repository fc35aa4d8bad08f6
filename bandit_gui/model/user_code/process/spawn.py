"""Starting processes, for comparisons and for users' code."""

import multiprocessing
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec

SPAWN = multiprocessing.get_context("spawn")  # a fork would copy the window's threads and locks
_STARTING = threading.Lock()


@contextmanager
def main_module_left_out() -> Iterator[None]:
    """Keep `spawn` from running the main script again in the child.

    That script may import Qt, or be a few lines with no `if __name__ == "__main__"`.
    """
    main = sys.modules["__main__"]
    with _STARTING:
        spec, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
        try:
            yield
        finally:
            main.__spec__ = spec
