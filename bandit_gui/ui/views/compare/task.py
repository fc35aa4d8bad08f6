"""Driving a long job between frames."""

import time
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

SLICE_SECONDS = 0.015  # work between two looks at the keyboard
AT_ONCE_SECONDS = 0.05  # work before the first picture, so that a small edit never blinks
PICTURE_SECONDS = 0.12  # between two pictures of unfinished work
NOTICEABLE_SECONDS = 0.5  # shorter work shows no progress


class Task(QObject):
    """One job at a time. It rests while suspended, and then carries on where it was."""

    advanced = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.job: Any | None = None
        self.seconds = 0.0  # spent on this job, not counting rests
        self._clock = self._pictured = 0.0
        self._marks: list[tuple[float, float]] = []  # seconds and progress, at the last doublings
        self._timer = QTimer(self, interval=2)
        self._timer.timeout.connect(self._tick)

    @property
    def running(self) -> bool:
        return self.job is not None and not self.job.done

    @property
    def cancelled(self) -> bool:
        return self.job is not None and self.job.cancelled

    @property
    def finished(self) -> bool:
        return self.job is not None and self.job.done and not self.job.cancelled

    @property
    def seconds_left(self) -> float | None:
        """At its recent pace: the start is slow, and no guide."""
        if self.job is None or self.seconds < 2 * NOTICEABLE_SECONDS:
            return None
        (then, share), now = self._marks[0], self.job.progress
        return (self.seconds - then) * (1 - now) / (now - share) if now > share else None

    def start(self, job: Any) -> None:
        self.drop()
        self.job, self.seconds = job, 0.0
        job.advance(AT_ONCE_SECONDS)
        self._marks = [(0.0, job.progress)] * 2

    def resume(self) -> None:
        if self.running and not self._timer.isActive():
            self._clock = self._pictured = time.perf_counter()
            self._timer.start()

    def suspend(self) -> None:
        self._timer.stop()

    def cancel(self) -> None:
        """Stop, and keep what is known so far."""
        if self.job is not None and self.running:
            self.suspend()
            self.job.close()
            self.advanced.emit()

    def drop(self) -> None:
        self.suspend()
        if self.job is not None:
            self.job.close()
        self.job = None

    def settle(self) -> None:
        if self.job is not None and self.running:
            self.suspend()
            self.job.finish()
            self.advanced.emit()

    def _tick(self) -> None:
        assert self.job is not None
        try:
            done = self.job.advance(SLICE_SECONDS)
        except Exception:
            self.cancel()  # or it would be raised again at every tick
            raise
        now = time.perf_counter()
        self.seconds, self._clock = self.seconds + now - self._clock, now
        if self.seconds >= 2 * self._marks[1][0]:
            self._marks = [self._marks[1], (self.seconds, self.job.progress)]
        if done:
            self.suspend()
        if done or now - self._pictured >= PICTURE_SECONDS:
            self.advanced.emit()
            self._pictured = time.perf_counter()
