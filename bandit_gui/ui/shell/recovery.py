"""Autosaves unsaved work, and offers to restore it after a crash."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from bandit_gui.model.errors import InputError
from bandit_gui.model.formats.saving import Work, clear_leftovers
from bandit_gui.ui.core.thread_worker import ThreadWorker
from bandit_gui.ui.shell.drafts import Draft
from bandit_gui.ui.shell.main_window import MainWindow

EDIT_MS = 250  # the longest that an edit waits to be written
MOVE_MS = 1_000
MOST_OFFERS = 3  # at a time; the next appears when one is answered


class Recovery(QObject):
    def __init__(self, window: MainWindow, folder: Path) -> None:
        super().__init__(window)
        self._folder, self._files = folder, window.files
        self._document, self._playback = window.workspace.document, window.workspace.playback
        self._notices = window.workspace.notices
        self._draft = Draft.new(folder)
        self._on_disk = self._warned = self._offered = self._closed = False
        self.keep_at_close = False  # the user was not asked
        self._worker, self._timer = ThreadWorker(self), QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._autosave_when_free)
        self._document.changed.connect(self._edited)
        self._document.file_changed.connect(self._edited)
        self._files.saving_changed.connect(self._saving_changed)
        self._playback.moved.connect(self._moved)
        window.closing.connect(self._close)

    # Autosaving

    def _edited(self) -> None:
        self._due_within(EDIT_MS)

    def _moved(self) -> None:
        if self._on_disk:
            self._due_within(MOVE_MS)

    def _saving_changed(self) -> None:
        self._due_within(0)

    def _due_within(self, milliseconds: int) -> None:
        if not self._timer.isActive() or self._timer.remainingTime() > milliseconds:
            self._timer.start(milliseconds)

    def _autosave_when_free(self) -> None:
        if self._worker.busy:  # writes must not pile up on a slow disk
            self._timer.start(EDIT_MS)
        elif not self._closed:
            self._autosave()

    def _autosave(self) -> None:
        self._timer.stop()
        files = self._files
        if self._document.modified or files.saving:
            about = {
                "name": files.name,
                "file": str(self._document.path or ""),
                "stamp": files.stamp,
                "saving": str(files.saving or ""),
            }
            work = replace(self._playback.work(), recording=None)
            self._on_disk = True
            self._worker.submit(partial(self._draft.write, work, about), failed=self._warn)
        elif self._on_disk:
            self._on_disk = False
            self._worker.submit(self._draft.delete)

    def _warn(self, error: InputError) -> None:
        if not self._warned:
            self._warned = True
            text = f"Autosave is not working, so a crash would lose unsaved changes ({error})."
            self._notices.post("autosave", text)

    def _close(self) -> None:
        self._closed = True
        if self.keep_at_close:
            self._autosave()
        self._worker.submit(self._draft.unlock if self.keep_at_close else self._draft.delete)
        self._worker.finish()

    # Offering

    def offer(self) -> None:
        """A draft stays until it is restored or discarded, however often its offer is ignored."""
        clear_leftovers(self._folder)
        for draft in Draft.orphans(self._folder)[:MOST_OFFERS]:
            about = draft.metadata()
            when = time.strftime("%d %b at %H:%M", time.localtime(draft.time)).lstrip("0")
            text = f"Unsaved work on “{about.get('name', 'an experiment')}” was kept from {when}."
            if saving := about.get("saving"):
                text += f" The app stopped while saving {Path(saving).name}; that file is unharmed."
                if not self._offered:
                    self._worker.submit(partial(clear_leftovers, Path(saving).parent, 0))
            answers = {
                "Restore": partial(self._restore, draft),
                "Discard": partial(self._discard, draft),
            }
            self._notices.post(_topic(draft), text, answers)
        self._offered = True

    def _restore(self, draft: Draft) -> None:
        # The click dismissed the offer, which must stand if the user backs out.
        self.offer()
        self._files.read(draft.path, draft.read, partial(self._take_over, draft))

    def _take_over(self, draft: Draft, work: Work) -> None:
        self._notices.dismiss(_topic(draft))
        if not draft.try_lock():
            self._notices.post(_topic(draft), "Another window has already restored that work.")
            return
        about = draft.metadata()
        self._worker.submit(self._draft.delete)
        self._draft, self._on_disk = draft, True  # so the work is on disk at all times
        self._files.show(work, Path(about["file"]) if about.get("file") else None)
        self._files.stamp = about.get("stamp", "")
        self._document.mark_unsaved()
        self.offer()

    def _discard(self, draft: Draft) -> None:
        if draft.try_lock():
            draft.delete()
        self.offer()


def _topic(draft: Draft) -> str:
    return f"recovery-{draft.path.stem}"
