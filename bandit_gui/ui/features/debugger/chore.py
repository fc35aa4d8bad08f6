"""Background work in slices between frames."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from bandit_gui.model.jobs import Job
from bandit_gui.ui.core.playback import Playback

SLICE_SECONDS = 0.008


class Chore(QObject):
    """Drives one job at a time, and calls `report` after each slice. The cursor goes first."""

    def __init__(self, playback: Playback, report: Callable[[], None], parent: QObject) -> None:
        super().__init__(parent)
        self._playback, self._report = playback, report
        self._job: Job | None = None
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)
        playback.run_changed.connect(self.stop)

    def start(self, job: Job, *, at_once: bool = False) -> None:
        self._job = job
        if not self._timer.isActive():
            self._timer.start(1)
        if at_once:
            self._tick()

    def stop(self) -> None:
        self._job = None
        self._timer.stop()

    def _tick(self) -> None:
        self._timer.setInterval(25 if self._playback.busy else 1)
        if self._job is not None and not self._playback.seeking:
            if self._job.advance(SLICE_SECONDS):
                self.stop()
            self._report()
