"""Reading and writing off the UI thread."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QEventLoop, QObject, Signal

from bandit_gui.model.errors import OUT_OF_MEMORY, InputError
from bandit_gui.ui.core.timer import Timer

T = TypeVar("T")
POLL_MS = 10


class ThreadWorker(QObject):
    """Runs functions in order. They must not touch Qt; their callbacks run on the UI thread."""

    busy_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._tasks: deque[tuple[Future[Any], Callable[..., object], Callable[..., object]]] = (
            deque()
        )
        self._timer = Timer(self, POLL_MS)
        self._timer.timeout.connect(self._run_callbacks)

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    def submit(
        self,
        task: Callable[[], T],
        done: Callable[[T], object] = lambda _: None,
        failed: Callable[[InputError], object] = lambda _: None,
    ) -> None:
        earlier = [self._tasks[-1][0]] if self._tasks else []
        future: Future[T] = Future()

        def work() -> None:
            wait(earlier)
            try:
                future.set_result(task())
            except MemoryError:
                future.set_exception(InputError(OUT_OF_MEMORY))
            except Exception as error:
                future.set_exception(error)

        self._tasks.append((future, done, failed))
        # An executor's threads would hold up the exit until an abandoned job ended.
        threading.Thread(target=work, daemon=True).start()
        self._timer.start()
        self.busy_changed.emit()

    def abandon(self) -> None:
        self._tasks.clear()
        self._timer.stop()
        self.busy_changed.emit()

    def finish(self) -> None:
        """Wait for every task. The window goes on painting, and keys and clicks are queued."""
        while self._tasks:
            if not wait([self._tasks[0][0]], 0.03).done:
                QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
            self._run_callbacks()

    def _run_callbacks(self) -> None:
        while self._tasks and self._tasks[0][0].done():
            future, done, failed = self._tasks.popleft()
            if not self._tasks:
                self._timer.stop()
            self.busy_changed.emit()
            try:
                result = future.result()
            except InputError as error:
                failed(error)
            else:
                done(result)
