"""Reading and writing whole files, with failures in plain words."""

import errno
import os
import secrets
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bandit_gui.model.errors import InputError, quote, within


class WrongEncoding(InputError):
    """A file's bytes are not text in the encoding that was asked for."""


def check_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"the file is over the limit of {limit // 10**6} MB")


@contextmanager
def reading(path: Path, limit: int) -> Iterator[None]:
    """Guard a block that reads `path`. A pipe or a device might never end, so it is refused."""
    try:
        about = path.stat()
        if not stat.S_ISREG(about.st_mode):
            what = "folder" if stat.S_ISDIR(about.st_mode) else "pipe or a device"
            raise InputError(f"this is a {what}, not a file")
        check_bytes(about.st_size, limit)
        yield
    except FileNotFoundError:
        raise InputError("there is no such file") from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from None


def read_text(
    path: Path, limit: int, encoding: str = "utf-8-sig", advice: str = "save the file as UTF-8"
) -> str:
    with reading(path, limit):
        try:
            return path.read_text(encoding)
        except UnicodeError as error:
            line = 1
            if isinstance(error, UnicodeDecodeError):
                line += error.object.count(b"\n", 0, error.start)
            name = encoding.upper().removesuffix("-SIG")
            raise WrongEncoding(f"line {line:,} is not {name} text; {advice}") from None
        except LookupError:
            raise InputError(f"unknown encoding {quote(encoding)}") from None


def write_atomically(path: str | Path, data: bytes) -> None:
    """Whatever happens, the file holds either its old content or all of `data`."""
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A draft that takes the place of `path` if the block ends well, and vanishes if not."""
    try:
        yield from _drafted(Path(os.path.realpath(path)))  # a link stays a link
    except OSError as error:
        reason = _REASONS.get(error.errno or 0, error.strerror or error)
        with within(f"{path}: cannot be saved"):
            raise InputError(str(reason)) from None


def _drafted(target: Path) -> Iterator[BinaryIO]:
    old = target.stat() if target.exists() else None
    if old is not None and not stat.S_ISREG(old.st_mode):
        raise OSError(f"{quote(target.name)} is a folder or a device, not a file")
    # Renaming over a file needs no right to write to it, so that has to be asked.
    if old is not None and not (old.st_mode & 0o222 and os.access(target, os.W_OK)):
        raise OSError("the file is read-only")
    draft = target.with_name(f".bandit-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as file:
            if old is not None:
                _inherit_rights(draft, old)
            yield file
            file.flush()
            os.fsync(file.fileno())
        _rename(draft, target)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
    with suppress(OSError):  # Windows and some network drives cannot sync a folder
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _rename(draft: Path, target: Path) -> None:
    """On Windows it fails while a virus scanner or a sync client has either file open."""
    for seconds in _WAITS if os.name == "nt" else ():
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(seconds)
    draft.replace(target)


def _inherit_rights(draft: Path, old: os.stat_result) -> None:
    """As far as the user and the drive allow: a memory stick has no permissions."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(draft, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
    with suppress(OSError):
        draft.chmod(stat.S_IMODE(old.st_mode))


_WAITS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
_REASONS = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "your disk quota is used up",
    errno.EFBIG: "the file is larger than the drive allows",
    errno.EROFS: "the drive is read-only",
    errno.EACCES: "the folder is read-only, or another program has the file open",
    errno.ENOENT: "the folder does not exist",
}
