"""Line stepping and line breakpoints, for built-in and users' policies alike.

All are `Job`s: call `advance(seconds)` from a timer until it returns True, and drop a job to stop
it. They work on copies of the policy, so the run is unaffected, except that they play it on as far
as they need. A `file` is a key of `sources`.
"""

import time
from typing import Any

import numpy as np

from bandit_gui.model.debugging.hit_marks import HitMarks
from bandit_gui.model.errors import PolicyError
from bandit_gui.model.jobs import Steps
from bandit_gui.model.policies.base import Policy
from bandit_gui.model.simulation.run import LocalRun, Run, RunJob
from bandit_gui.model.user_code.remote_run import RemoteRun, Request
from bandit_gui.model.user_code.tracing import (
    Event,
    LineDetector,
    Recorder,
    RoundTrace,
    Step,
    built_in_sources,
    has_code,
    traced,
)

__all__ = ["Event", "LineMarks", "LineSearch", "RecordRound", "RoundTrace", "has_code", "sources"]

FIRST_SPAN = 16  # rounds that a search looks at first; each further look takes twice as many
MAX_LEAD = 4_096  # rounds that a search may play past a hit


def sources(run: Run) -> dict[str, str]:
    """The text of each file that holds the policy's code, its own file first.

    For users' code it is empty until the run has loaded the file. A subclass's bases come last.
    """
    return run.sources | run.bases if isinstance(run, RemoteRun) else built_in_sources(run.policy)


class _LineJob(RunJob):
    problem: str | None = None  # why there is no result, for the user

    def _ask(self, run: RemoteRun, request: Request) -> Steps[Any]:
        while (answer := run.ask(request, self._seconds_left())) is None:
            yield
        return answer

    def _last_with_lines(self) -> int:
        """The last round played, or the one that failed."""
        failure = self.run.failure
        return len(self.run.history) if failure is None else failure.round


class RecordRound(_LineJob):
    """Round `t`'s select and update, line by line. Once done, there is a `trace` or a `problem`.

    The round in which a policy failed can be recorded too: it ends on the failing line.
    """

    def __init__(self, run: Run, t: int) -> None:
        super().__init__(run)
        self.round = t
        self.trace: RoundTrace | None = None

    def _work(self) -> Steps[None]:
        run, t = self.run, self.round
        yield from self._wait(run.advance, t)
        if not 1 <= t <= self._last_with_lines():
            self.problem = f"Round {t:,} was not played."
        elif isinstance(run, LocalRun):
            policy = run.policy_before(t).snapshot()
            recorder = Recorder(t, policy, built_in_sources(policy))
            with recorder.watching("select"):
                policy.select(t)
            with recorder.watching("update"):
                run.feed(policy, t - 1, t)
                policy.stop()
            self.trace = recorder.trace
        elif isinstance(run, RemoteRun):
            fatal = run.fatal and t > len(run.history)
            answer = yield from self._ask(run, ("record", t, fatal, None))
            if fatal and isinstance(answer, PolicyError) and answer.line:
                # The new process ended too: go only as far as that line.
                answer = yield from self._ask(run, ("record", t, True, (answer.file, answer.line)))
            if isinstance(answer, PolicyError):
                self.problem = f"The round could not be replayed. {answer}"
            else:
                self.trace = answer


class _LineScan(_LineJob):
    """With a `condition`, typed Python must hold at the line too, and line 0 means any line."""

    def __init__(self, run: Run, file: str, line: int, condition: str = "") -> None:
        super().__init__(run)
        self.place, self.condition = (file, line), condition
        self.steps: dict[int, Step] = {}  # where the condition first held, in the latest hits
        self.error: str | None = ""  # why it has never had a value; None once it has had one

    def _find(self, first: int, last: int, *, every: bool) -> Steps[list[int]]:
        """The rounds among these in which the line runs: `every` one, or at least the first."""
        run = self.run
        found: list[int] = []
        policy = run.policy_before(first).snapshot() if isinstance(run, LocalRun) else None
        while first <= last and (every or not found):
            if policy is not None:
                reached, hits = self._scan_here(policy, first, last, every)
            else:
                assert isinstance(run, RemoteRun)
                reached, hits = yield from self._scan_there(run, first, last)
            found += hits
            first = reached + 1
            yield
        return [] if self.problem else found

    def _scan_here(
        self, policy: Policy, first: int, last: int, every: bool
    ) -> tuple[int, list[int]]:
        detector, hits = LineDetector(self.place), []
        with traced(detector.on_call):
            for t in range(first, last + 1):
                detector.ran = False
                policy.select(t)
                self.run.feed(policy, t - 1, t)
                policy.stop()
                if detector.ran:
                    hits.append(t)
                if (hits and not every) or time.perf_counter() > self._deadline:
                    break
        return t, hits

    def _scan_there(self, run: RemoteRun, first: int, last: int) -> Steps[tuple[int, list[int]]]:
        if run.fatal and run.failure is not None and last == run.failure.round:
            if first == last:  # playing it again would only lose another process
                here = self.place == (run.failure.file, run.failure.line)
                return last, [last] * (here and not self.condition)
            last -= 1
        if self.condition:
            return (yield from self._test(run, first, last))
        answer = yield from self._ask(run, ("scan", self.place, first, last))
        if isinstance(answer, PolicyError):
            self.problem = f"The run could not be replayed. {answer}"
            return run.experiment.horizon, []
        reached, hits = answer
        return reached, hits

    def _test(self, run: RemoteRun, first: int, last: int) -> Steps[tuple[int, list[int]]]:
        request, answer = ("test", self.condition, self.place, first, last), None
        while answer is None and self.condition not in run.inspector.stopped:
            answer = run.inspector.ask(request, self._seconds_left())
            yield
        if answer is None or isinstance(answer, PolicyError):
            self.problem = answer.message if answer else run.inspector.stopped[self.condition]
            return run.experiment.horizon, []
        reached, steps, error = answer
        self.steps = steps or self.steps
        self.error = None if None in (error, self.error) else error or self.error
        return reached, list(steps)


class LineSearch(_LineScan):
    """The nearest round after `start` (0 at the beginning), or before it, in which a line runs.

    Once done, `hit` is that round, or None if there is none or there is a `problem`. Meanwhile
    `round` is how far it has found nothing, which is where to pause if the user stops it.
    """

    def __init__(
        self,
        run: Run,
        file: str,
        line: int,
        start: int,
        *,
        backwards: bool = False,
        condition: str = "",
    ) -> None:
        super().__init__(run, file, line, condition)
        self.backwards = backwards
        self.round = start
        self.hit: int | None = None

    def _work(self) -> Steps[None]:
        run, span = self.run, FIRST_SPAN
        if self.backwards:
            yield from self._wait(run.advance, self.round - 1)
            self.round = min(self.round, self._last_with_lines() + 1)
        start, end = self.round, 1 if self.backwards else run.experiment.horizon
        yield from self._wait(run.advance, 1)  # which loads users' files
        text = sources(run).get(self.place[0])
        if text is not None and self.place[1] and not has_code(text, self.place[1]):
            self.problem = f"Line {self.place[1]} has no code that runs during a round."
        while self.hit is None and self.problem is None:
            if self.backwards:
                first, last = max(1, self.round - span), self.round - 1
            else:
                first, last = self.round + 1, self.round + min(span, MAX_LEAD)
                yield from self._wait(run.advance, last)
                last = min(last, self._last_with_lines())
            if first > last:
                return
            # Replays run forwards, whichever way we search.
            hits = yield from self._find(first, last, every=self.backwards)
            self.hit = hits[-self.backwards] if hits else None
            self.round, span = self.hit or (first if self.backwards else last), 2 * span
            self.progress = (self.round - start) / (end - start)
            yield


class LineMarks(_LineScan, HitMarks):
    """Every played round in which a line runs, as `Marks` finds for other breakpoints."""

    def __init__(self, run: Run, file: str, line: int, condition: str = "") -> None:
        super().__init__(run, file, line, condition)
        self.count = 0

    def _work(self) -> Steps[None]:
        while self.scanned < (played := len(self.run.history)):
            last = min(played, self.scanned + MAX_LEAD)
            hits = yield from self._find(self.scanned + 1, last, every=True)
            self._marked[np.array(hits, dtype=np.intp) - 1] = True
            self.scanned, self.count, self.progress = last, self.count + len(hits), last / played
