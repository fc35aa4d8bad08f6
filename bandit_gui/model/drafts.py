"""Writing a file too long to hold in memory, without risk to the one that it replaces."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bandit_gui.model.errors import InputError, quote
from bandit_gui.model.files import _REASONS, _inherit_rights


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A draft that takes the place of `path` if the block ends well, and vanishes if not."""
    target, reason = Path(os.path.realpath(path)), ""
    try:
        old = target.stat() if target.exists() else None
        if old is not None and not target.is_file():
            reason = f"{quote(target.name)} is a folder or a device, not a file"
        elif old is not None and not (old.st_mode & 0o222 and os.access(target, os.W_OK)):
            reason = "the file is read-only"
        else:
            draft = target.with_name(f".bandit-{secrets.token_hex(6)}.tmp")
            try:
                with draft.open("xb") as file:
                    if old is not None:
                        _inherit_rights(draft, old)
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(target)
            finally:
                with suppress(OSError):
                    draft.unlink()
    except OSError as error:
        reason = _REASONS.get(error.errno or 0, error.strerror or str(error))
    if reason:
        raise InputError(f"{path}: cannot be saved: {reason}")
