"""Standard output, which may be a pipe that closes early or a disk that fills up."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from bandit_gui.model.errors import InputError


@contextmanager
def printing() -> Iterator[None]:
    """A block that ends quietly if its reader leaves, as `| head` does.

    The code after it still runs, so the exit status does not depend on who was listening.
    """
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        _discard_the_rest()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        _discard_the_rest()
        raise InputError(f"the output is cut short: {error.strerror}") from None


def _discard_the_rest() -> None:
    """Python would complain again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
