"""The one clock: a cursor over the current run, and its movement.

Runs are played in slices of a few milliseconds between frames. A thread would be worse: its
small NumPy calls hold the GIL, and painting would wait for it at every Qt call.
"""

import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from bandit_gui.model.choice import Choice
from bandit_gui.model.formats.saving import Bookmark, Work
from bandit_gui.model.jobs import Job
from bandit_gui.model.simulation.run import Run
from bandit_gui.model.simulation.simulator import Recording, RunSpec
from bandit_gui.model.user_code.dispatch import start
from bandit_gui.ui.core.document import Document
from bandit_gui.ui.core.frame import Frame, Phase

SPEEDS = (0.5, 1, 2, 4, 10, 30, 100, 300, 1_000, 10_000, math.inf)  # rounds a second
FASTEST_ANIMATED = 4
PHASE_SHARES = (0.26, 0.34, 0.40)  # of a round's time, by Phase
STEP_SECONDS = 0.9
FRAME_SECONDS = 0.016
SLICE_SECONDS = 0.03  # work between two frames, when running ahead
AT_ONCE_SECONDS = 0.06  # work before the first frame, so that most edits never show progress
FLAT_OUT_ROUNDS = 4_000  # a frame, over rounds that are already played
PATIENCE_SECONDS = 0.2  # waits for users' code are common, so only longer ones show progress


def position(t: int, phase: Phase = Phase.CHOOSE) -> int:
    return 3 * (t - 1) + phase


class WithheldRun(Run):
    """Stands in for users' code that has no consent to run."""

    @property
    def last_round(self) -> int:
        return 1

    def advance(self, rounds: int, seconds: float = math.inf) -> bool:
        return True

    def _explain(self, t: int) -> Choice:
        n_arms = self.history.n_arms
        reason = "This policy is Python code, which has not been allowed to run."
        return Choice(t, None, np.zeros(n_arms, dtype=int), np.full(n_arms, np.nan), reason=reason)


class Playback(QObject):
    moved = Signal()  # `frame` is new
    animated = Signal()  # `blend` is new
    state_changed = Signal()  # `playing`, `progress` or `speed` is new
    run_changed = Signal()

    def __init__(self, document: Document, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._document = document
        self.speed: float = 2
        self.playing = False
        self.animate = True
        self.blend = 1.0  # how far the transition into this phase has come
        self.conceals: Callable[[Run, int], bool] = lambda run, t: False
        self.gate: Callable[[int], int] = lambda t: t  # how far Play may go towards a round
        self.run: Run = WithheldRun(RunSpec(document.experiment))
        self.ghost: Run | None = None
        self.frame = Frame.of(self.run, 1)
        self._identity: object = None
        self._saved: tuple[object, Recording | None] | None = None  # an identity and its history
        self._goal = 0  # the position that it is heading for
        self._seeking = False  # jumping there, rather than stepping
        self._owed = 0.0  # rounds due at a speed too high to animate
        self._errand: tuple[Job, Callable[[], None]] | None = None
        self._waiting_since: float | None = None  # for the run to reach a round
        self._interrupted = False
        self._replaying = False  # the goal was set before this run began
        self._clock = time.perf_counter()
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        document.opened.connect(self._opened)
        document.changed.connect(self._follow_document)
        self._follow_document()

    # Where it stands

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    @property
    def progress(self) -> float | None:
        """The share done of the way to a round that is not played yet, or of a search."""
        if self._errand is not None:
            return self._errand[0].progress
        if not self._seeking or (self.run.policy.is_user_code and not self._kept_waiting):
            return None
        return min(1.0, len(self.run.history) / (self._goal // 3 + 1))

    @property
    def seeking(self) -> bool:
        """Whether `frame` is about to give way to another, so that other work should wait."""
        return self._seeking or self._errand is not None

    @property
    def at_start(self) -> bool:
        return min(self._goal, self._end) == 0

    @property
    def at_end(self) -> bool:
        return self._goal >= self._end

    def work(self) -> Work:
        """The document, the place in it and the run's history, ready to be saved."""
        subject, history = self._document.subject, self.run.history
        phase = Phase(self._goal % 3).name.lower()
        bookmark = Bookmark(subject.policy, subject.run, self._goal // 3 + 1, phase)
        recording = self.run.spec.recording
        if recording is None or len(recording.arms) < len(history):
            recording = Recording(history.arms, history.rewards)
        return Work(subject.experiment, bookmark, recording)

    # Moving

    def step_round(self) -> None:
        """Play out this round, and stop at the next choice."""
        self._step(lambda here: position(here // 3 + 2))

    def step_phase(self) -> None:
        self._step(lambda here: here + 1)

    def back_round(self) -> None:
        self._halt()
        self._seek((min(self._goal, self._end) - 1) // 3 * 3, stepped=True)

    def back_phase(self) -> None:
        self._halt()
        self._seek(min(self._goal, self._end) - 1, stepped=True)

    def go_to(self, t: int, phase: Phase = Phase.CHOOSE) -> None:
        self.playing, self._replaying = False, False
        self._seek(position(int(t), phase))

    def restart(self) -> None:
        self.go_to(1)

    def run_to_end(self) -> None:
        self.go_to(self.run.experiment.horizon, Phase.UPDATE)

    def play(self) -> None:
        if self.at_end:
            self.restart()
        self.playing, self._owed, self._errand = True, 0.0, None
        self._wake()

    def pause(self) -> None:
        """Stop playing, running ahead or searching, and break out of an endless loop."""
        errand, self._errand = self._errand, None
        interrupt = getattr(self.run, "interrupt", None)  # only a run in a child process can be
        if interrupt and (self._kept_waiting or errand is not None) and self.run.failure is None:
            interrupt()
            self._interrupted = True
        self._halt()
        if errand is not None:
            errand[1]()
        self._interrupted &= self._seeking

    def search(self, job: Job, ended: Callable[[], None]) -> None:
        """Drive a job, showing its progress. Any move drops it.

        `ended` is called once the job is done, or when `pause` stops it.
        """
        self._halt()
        self._errand = job, ended
        self._run_errand(AT_ONCE_SECONDS / 2)
        self._wake()

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self.state_changed.emit()

    def refresh(self) -> None:
        """Show the same moment again, after `conceals` has changed its mind."""
        if self._seeking:
            return
        if self._reach(self._position, 0.01):
            self._show(self._position, stepped=True)
        else:
            self._seek(self._position, stepped=True)

    def reload(self) -> None:
        """Play the run anew, as far as the same round; for users' code that was edited."""
        self._identity = self._saved = None
        self._follow_document()

    def settle(self) -> None:
        """Finish the current movement without the event loop; for pictures and tests."""
        self.playing = False
        while self._errand is not None:
            self._run_errand(SLICE_SECONDS)
        self._seek(self._goal)
        while self._seeking:
            self._pursue(SLICE_SECONDS)
        self._rest()

    def close(self) -> None:
        self._timer.stop()
        self._errand, self._waiting_since, self._interrupted = None, None, False
        for run in (self.run, self.ghost):
            if run is not None:
                run.close()

    # Following the document

    def _opened(self, work: Work) -> None:
        spec = RunSpec(work.experiment, work.bookmark.policy, work.bookmark.run)
        self.playing, self._identity, self._saved = False, None, (_identity(spec), work.recording)
        self._goal = position(work.bookmark.round, Phase[work.bookmark.phase.upper()])

    def _follow_document(self) -> None:
        subject, allowed = self._document.subject, self._document.may_run(self._document.policy)
        spec = RunSpec(subject.experiment, subject.policy, subject.run)
        identity = _identity(spec)
        if (identity, allowed) == self._identity:
            return
        self._identity = identity, allowed
        if self._saved is not None and self._saved[0] == identity:
            spec = replace(spec, recording=self._saved[1])
        forced = subject.experiment.interventions_in(subject.policy, subject.run)
        self.close()
        self.run = start(spec) if allowed else WithheldRun(spec)
        self.ghost = (
            start(replace(spec, what_if=False, recording=None)) if forced and allowed else None
        )
        self._replaying = True
        self.run_changed.emit()
        self._seek(self._goal)

    # The clock

    @property
    def _position(self) -> int:
        return position(self.frame.round, self.frame.phase)

    @property
    def _end(self) -> int:
        last = self.run.last_round
        complete = self.run.failure is None and not isinstance(self.run, WithheldRun)
        return position(last, Phase.UPDATE if complete else Phase.CHOOSE)

    @property
    def _kept_waiting(self) -> bool:
        since = self._waiting_since
        return since is not None and time.perf_counter() - since > PATIENCE_SECONDS

    def _halt(self) -> None:
        was_playing, self.playing, self._errand = self.playing, False, None
        if self._seeking:
            self._seek(min(self._goal, position(max(1, len(self.run.history)))))
        elif was_playing:
            self._goal = self._position
        self.state_changed.emit()

    def _step(self, following: Callable[[int], int]) -> None:
        if self.playing:  # a step during play pauses
            self.pause()
            return
        self._errand = None
        if self._seeking or not self.animate:
            self._seek(following(self._goal), stepped=True)
            return
        if self._position != self._goal:  # a quick second press cuts the animation short
            self._seek(self._goal, stepped=True)
        self._goal = min(following(self._goal), self._end)
        if not self._seeking:
            self.blend = 1.0
            self._animate(0.0)
        self._wake()

    def _seek(self, goal: int, *, stepped: bool = False) -> None:
        horizon = position(self.run.experiment.horizon, Phase.UPDATE)
        self._goal, self._seeking, self._errand = max(0, min(goal, horizon)), True, None
        # A child process works by itself, so waiting for it would only freeze the window.
        self._pursue(0.01 if self.run.policy.is_user_code else AT_ONCE_SECONDS, stepped, roll=False)
        self._wake()

    def _wake(self) -> None:
        self._clock = time.perf_counter()
        self._timer.start(0 if self.seeking else round(FRAME_SECONDS * 1000))
        self._rest()

    def _rest(self) -> None:
        if self.playing and not self._seeking and self._position >= self._end:
            self.playing = False
        moving = self.seeking or self.blend < 1 or self._position < min(self._goal, self._end)
        if not (moving or self.playing):
            self._timer.stop()
        self.state_changed.emit()

    def _tick(self) -> None:
        now = time.perf_counter()
        elapsed, self._clock = min(now - self._clock, 0.25), now
        if self._seeking:
            self._pursue(SLICE_SECONDS)
        elif self._errand is not None:
            self._run_errand(SLICE_SECONDS)
        elif self.playing and (self.speed > FASTEST_ANIMATED or not self.animate):
            self._race(elapsed)
        else:
            self._animate(elapsed)
        hurried = self.seeking or (self.playing and self.speed == math.inf)
        self._timer.setInterval(1 if hurried else round(FRAME_SECONDS * 1000))
        self._rest()

    def _run_errand(self, seconds: float) -> None:
        assert self._errand is not None
        job, ended = self._errand
        if job.advance(seconds):
            self._errand = None
            ended()

    def _reach(self, goal: int, seconds: float) -> bool:
        t, began = goal // 3 + 1, time.perf_counter()
        if self.ghost is None:
            reached = self.run.reach(t, seconds)
        else:
            reached = self.run.reach(t, seconds / 2) & self.ghost.advance(t, seconds / 2)
        self._waiting_since = None if reached else self._waiting_since or began
        return reached

    def _pursue(self, seconds: float, stepped: bool = False, roll: bool = True) -> None:
        if self._reach(self._goal, seconds):
            if self._interrupted and self.run.failure is not None:
                self._goal, self._interrupted = self._end, False  # show where it was stuck
                return
            self._seeking, self._interrupted, self.blend = False, False, 1.0
            # The goal outlives a failure in a replay, so that mended code returns to that round.
            if not self._replaying:
                self._goal = min(self._goal, self._end)
            self._show(min(self._goal, self._end), stepped)
        elif roll and not self.run.policy.is_user_code:
            self.blend = 1.0
            self._show(min(self._goal, position(len(self.run.history) + 1), self._end - 2), False)

    def _race(self, elapsed: float) -> None:
        """Drop frames rather than fall behind."""
        self._owed = min(self._owed + elapsed * self.speed, FLAT_OUT_ROUNDS)
        if self._owed < 1:
            return
        wanted = self.gate(self.frame.round + int(self._owed))
        if wanted == self.frame.round:
            return
        self._owed %= 1
        if not self._reach(position(min(wanted, self.run.last_round)), SLICE_SECONDS / 2):
            wanted = max(self.frame.round, min(wanted, len(self.run.history)))
        self._goal, self._seeking = min(position(wanted), self._end), True
        self._pursue(SLICE_SECONDS / 2, roll=False)

    def _animate(self, elapsed: float) -> None:
        seconds = 1 / self.speed if self.playing else STEP_SECONDS
        blend = self.blend + elapsed / (seconds * PHASE_SHARES[self.frame.phase])
        following = self._position + 1
        if self.playing:
            self._goal = max(self._goal, min(following, self._end))
        due = blend >= 1 and following <= min(self._goal, self._end)
        if due and self.playing:
            due = self.gate(following // 3 + 1) > following // 3
        if due and self._reach(following, 0.01) and following <= self._end:  # it may fail there
            self.blend = min(blend - 1, 0.5) if self.blend < 1 else 0.0
            self._show(following, stepped=True)
            return
        self._seeking = due and self._kept_waiting  # which shows progress, and offers Stop
        self.blend = min(blend, 1.0)
        self.animated.emit()

    def _show(self, place: int, stepped: bool) -> None:
        t, phase = place // 3 + 1, Phase(place % 3)
        concealed = phase is Phase.CHOOSE and self.conceals(self.run, t)
        frame = Frame.of(self.run, t, phase)
        self.frame = replace(frame, ghost=self.ghost, concealed=concealed, stepped=stepped)
        self.moved.emit()


def _identity(spec: RunSpec) -> object:
    """All that a frame shows of the experiment. Other edits leave the run alone."""
    e = spec.experiment
    forced = e.interventions_in(spec.policy, spec.run)
    world = (e.arms, e.changes, e.testbed, e.horizon, e.seed, e.reward_name)
    return world, e.policies[spec.policy], spec.policy, spec.run, forced
