"""Long work in slices, so that a window can drive it from a timer and stay responsive."""

import math
import time
from collections.abc import Callable, Generator
from typing import Self, TypeVar

from bandit_gui.model.run import Run

Result = TypeVar("Result")
Steps = Generator[None, None, Result]  # each `yield` is a place to pause


class Job:
    """Call `advance` until it returns True. To stop a job, drop it: it holds no thread or process.

    It shares its run, so the window may play or read the same run between calls.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self.done = False
        self.progress = 0.0  # from 0 to 1
        self._deadline = 0.0
        self._steps = self._work()

    def advance(self, seconds: float = math.inf) -> bool:
        """Work for about `seconds` at most, and return whether the job is done."""
        self._deadline = time.perf_counter() + seconds
        for _ in self._steps:
            if self._seconds_left() == 0:
                return False
        self.done, self.progress = True, 1.0
        return True

    def finish(self) -> Self:
        """Do all the work at once."""
        self.advance()
        return self

    def _work(self) -> Steps[None]:
        raise NotImplementedError

    def _seconds_left(self) -> float:
        return max(0.0, self._deadline - time.perf_counter())

    def _wait(self, work: Callable[[int, float], bool], t: int) -> Steps[None]:
        """Drive the run's `advance` or `reach` to round `t`. Use the run before yielding again."""
        while not work(t, self._seconds_left()):
            yield
