"""Reading and writing off the UI thread."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QEventLoop, QObject, QTimer, Signal

from bandit_gui.model.errors import InputError

T = TypeVar("T")
POLL_MS = 10


class Worker(QObject):
    """Does jobs in order. They must not touch Qt; their callbacks run on the UI thread."""

    busy_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs: deque[tuple[Future[Any], Callable[..., object], Callable[..., object]]] = (
            deque()
        )
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._deliver)

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def submit(
        self,
        job: Callable[[], T],
        done: Callable[[T], object] = lambda _: None,
        failed: Callable[[InputError], object] = lambda _: None,
    ) -> None:
        earlier = [self._jobs[-1][0]] if self._jobs else []
        future: Future[T] = Future()

        def work() -> None:
            wait(earlier)
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

        self._jobs.append((future, done, failed))
        # An executor's threads would hold up the exit until an abandoned job ended.
        threading.Thread(target=work, daemon=True).start()
        self._timer.start()
        self.busy_changed.emit()

    def abandon(self) -> None:
        self._jobs.clear()
        self._timer.stop()
        self.busy_changed.emit()

    def finish(self) -> None:
        """Wait for every job. The window goes on painting, and keys and clicks wait their turn."""
        while self._jobs:
            if not wait([self._jobs[0][0]], 0.03).done:
                QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
            self._deliver()

    def _deliver(self) -> None:
        while self._jobs and self._jobs[0][0].done():
            future, done, failed = self._jobs.popleft()
            if not self._jobs:
                self._timer.stop()
            self.busy_changed.emit()
            try:
                result = future.result()
            except InputError as error:
                failed(error)
            else:
                done(result)
