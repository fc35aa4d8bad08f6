"""Autosaved work. Each running copy of the app has one draft, which it keeps locked.

A draft is NAME.bandit, an ordinary experiment file, and NAME.json, with the place in the run and
the file it came from. Stepping rewrites only the second. The history is replayed from the seed.
"""

import secrets
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from PySide6.QtCore import QLockFile

from bandit_gui.model.errors import InputError
from bandit_gui.model.formats.saving import Bookmark, Work, fitted, open_work, save_work
from bandit_gui.model.simulation.experiment import Experiment
from bandit_gui.ui.shell.folders import make_folder, read_json, write_json


class Draft:
    def __init__(self, path: Path) -> None:
        self.path, self._json_path = path, path.with_suffix(".json")
        self._lock = QLockFile(str(path.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # stale when its process is gone, never by age
        self._written: Experiment | None = None

    @classmethod
    def new(cls, folder: Path) -> Self:
        return cls(folder / f"{secrets.token_hex(6)}.bandit")

    @classmethod
    def orphans(cls, folder: Path) -> list[Self]:
        """The drafts that no running copy has locked, newest first."""
        found = []
        with suppress(OSError):
            for stem in {file.stem for file in folder.glob("[!.]*")}:
                if (draft := cls(folder / f"{stem}.bandit")).try_lock():
                    if draft.path.exists():
                        found.append(draft)
                    else:
                        draft.delete()
                    draft.unlock()
        return sorted(found, key=lambda draft: -draft.time)

    @property
    def time(self) -> float:
        for path in (self._json_path, self.path):
            with suppress(OSError):
                return path.stat().st_mtime
        return 0.0

    def try_lock(self) -> bool:
        return self._lock.isLocked() or self._lock.tryLock(0)

    def unlock(self) -> None:
        self._lock.unlock()

    def metadata(self) -> dict[str, str]:
        return {k: v for k, v in read_json(self._json_path).items() if isinstance(v, str)}

    def read(self) -> Work:
        work, place = open_work(self.path), read_json(self._json_path).get("bookmark")
        with suppress(InputError):
            if isinstance(place, dict):
                return replace(work, bookmark=fitted(Bookmark.from_table(place), work.experiment))
        return work

    def write(self, work: Work, about: dict[str, Any]) -> None:
        make_folder(self.path.parent)
        if not self.try_lock():
            raise InputError(f"{self.path.parent} is full or read-only")
        if work.experiment is not self._written or not self.path.exists():
            save_work(self.path, replace(work, recording=None))
            self._written = work.experiment
        write_json(self._json_path, about | {"bookmark": work.bookmark.to_table()})

    def delete(self) -> None:
        for path in (self.path, self._json_path):
            with suppress(OSError):
                path.unlink()
        self.unlock()
