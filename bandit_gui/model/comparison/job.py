"""Long work that a window can drive without waiting for it."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, wait
from typing import Generic, Self, TypeVar

from bandit_gui.model.comparison.schedule import Contest, Schedule
from bandit_gui.model.comparison.user_schedule import UserSchedule
from bandit_gui.model.comparison.workers import MAX_WORKERS, available_cores
from bandit_gui.model.records import Parameter

Result = TypeVar("Result")
_WORKERS = Parameter("Workers", "the most tasks at a time", "integer", low=1, high=10_000)


class Job(Generic[Result]):
    """Call `poll` until it returns true, and `result` whenever there is something to draw.

    No thread plays: small NumPy calls would hold the interpreter's lock and starve the window.
    """

    def __init__(
        self,
        contests: Sequence[Contest],
        workers: int | None,
        executor: Executor | None,
        responsive: bool,
    ) -> None:
        workers = available_cores() if workers is None else _WORKERS.check("workers", workers)
        if executor is None:
            workers = min(workers, MAX_WORKERS)
        self.cancelled = False
        self._parts: tuple[Schedule | UserSchedule, ...] = (
            Schedule(contests, workers, executor, responsive),
            UserSchedule(contests, min(workers, available_cores())),
        )

    @property
    def done(self) -> bool:
        """Finished or cancelled."""
        return self.cancelled or all(part.done for part in self._parts)

    @property
    def progress(self) -> float:
        """The share of all pulls that is played, from 0 to 1."""
        return sum(part.pulls for part in self._parts) / sum(part.total for part in self._parts)

    def poll(self, seconds: float = 0.01) -> bool:
        """Move the work on for about `seconds` at most, and return `done`. It never waits."""
        deadline = time.perf_counter() + seconds
        while not self.done:
            for part in self._parts:
                if not part.done:
                    part.work(deadline - time.perf_counter())
                if part.done:
                    part.close()
            if self._all_elsewhere() or time.perf_counter() >= deadline:
                break
        return self.done

    def result(self) -> Result:
        """What is known so far. It stays available after `close`."""
        raise NotImplementedError

    def finish(self, progress: Callable[[float], object] | None = None) -> Result:
        """Wait for the end, telling `progress` the share done now and then."""
        with self:
            while True:
                done = self.poll(0.1)
                if progress:
                    progress(self.progress)
                if done:
                    return self.result()
                if self._all_elsewhere():
                    futures = [future for part in self._parts for future in part.futures]
                    wait(futures, timeout=0.2, return_when=FIRST_COMPLETED)

    def close(self) -> None:
        """Stop, at once. Worker processes end within their current turn."""
        self.cancelled = self.cancelled or not self.done
        for part in self._parts:
            part.close()

    cancel = close

    def _all_elsewhere(self) -> bool:
        return all(part.done or part.futures for part in self._parts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
