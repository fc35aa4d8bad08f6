"""In the child: copies of a user's policy, brought to earlier rounds by replaying the history."""

import time
from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from bandit_gui.model.errors import PolicyError
from bandit_gui.model.simulation.recording import PastRounds, Recording
from bandit_gui.model.simulation.run_simulator import RunSpec
from bandit_gui.model.user_code.choice_data import AnyChoice
from bandit_gui.model.user_code.global_state import Snapshot
from bandit_gui.model.user_code.process.child import link
from bandit_gui.model.user_code.starting import Probing, start_run
from bandit_gui.model.user_code.tracing import Tracer
from bandit_gui.model.user_code.user_policy import UserPolicy

CHECKPOINT_SECONDS = 0.015  # of play between checkpoints, until they outgrow their room
CHECKPOINT_BYTES = 100_000_000
MAX_CURSORS = 3  # the window, a search and a chart may each be reading somewhere
VERIFIED_ROUNDS = 1_000  # the first rounds are always replayed once, to see that they can be
VERIFIED_SECONDS = 0.5


@dataclass(eq=False)
class Cursor:
    player: UserPolicy
    played: int
    copied: bool  # from a checkpoint, rather than from a fresh start


class Diverged(Exception):
    """A replay chose another arm than the run did. The cursor is no use any more."""


class Replayer:
    def __init__(self, spec: RunSpec) -> None:
        self.played = 0
        horizon, watched = spec.experiment.horizon, spec.experiment.environment.watches_twin
        twin_arms = np.zeros(horizon, dtype=np.uint16) if watched else None
        self.arms = np.zeros(horizon, dtype=np.uint16)
        self._recording = Recording(self.arms, np.zeros(horizon), twin_arms)
        self._past = PastRounds(spec.experiment, spec.run)
        self.disagreement: int | None = None
        self.failed_in_update = False  # then the failed round's arm and reward follow the history
        self.unreplayable = False
        self._spec = spec
        self._verdict_round: int | None = None
        self._forced = spec.forced()[0]
        self._cursors: list[Cursor] = []
        self._checkpoints: list[tuple[int, Snapshot]] = []
        self._copyable = True
        self._spacing, self._since_checkpoint, self._copying = CHECKPOINT_SECONDS, 0.0, 0.0
        self._verifier: Cursor | None = None
        self._verifier_seconds = 0.0

    def keep(self, rounds: Recording, *, failed: bool = False) -> None:
        """Take in the next rounds, or the one in whose update the policy `failed`."""
        rows = slice(self.played, self.played + len(rounds.arms))
        self.arms[rows], self._recording.rewards[rows] = rounds.arms, rounds.rewards
        if self._recording.twin_arms is not None and rounds.twin_arms is not None:
            self._recording.twin_arms[rows] = rounds.twin_arms
        self.played, self.failed_in_update = rows.start if failed else rows.stop, failed
        self._verdict_round = None if rounds.verdict is None else rounds.verdict.round

    def feed(self, player: UserPolicy, t: int) -> None:
        self._past.feed(player, self._recording, t - 1, t)

    def _feed_and_answer(self, player: UserPolicy, t: int) -> None:
        self.feed(player, t)
        player.recommend()

    def start(self) -> UserPolicy:
        return start_run(self._spec, Probing.OWN_NUMBERS)

    def checkpoint_if_due(self, player: UserPolicy, played: int, seconds: float) -> None:
        """Keep a checkpoint of a player that has just worked for `seconds`, if one is due."""
        self._since_checkpoint += seconds
        latest = self._checkpoints[-1][0] if self._checkpoints else 0
        due = self._since_checkpoint > max(self._spacing, 5 * self._copying)
        if not (self._copyable and due and played > latest):
            return
        began = time.perf_counter()
        frozen = player.freeze(played)
        self._since_checkpoint, self._copying = 0.0, time.perf_counter() - began
        if frozen is None or len(frozen.data) > CHECKPOINT_BYTES // 2:
            self._copyable = False
            return
        self._checkpoints.append((played, frozen))
        if sum(len(kept.data) for _, kept in self._checkpoints) > CHECKPOINT_BYTES:
            del self._checkpoints[::2]
            self._spacing *= 2

    def verify_replay(self) -> None:
        """Replay the first rounds from a fresh load, to report early if that gives other pulls."""
        goal = min(self.played, VERIFIED_ROUNDS)
        while not self.unreplayable and self._verifier_seconds < VERIFIED_SECONDS:
            if (self._verifier.played if self._verifier else 0) >= goal:
                return
            began = time.perf_counter()
            try:
                self._verifier = self._verifier or Cursor(self.start(), 0, copied=False)
                self.replay(self._verifier)
            except PolicyError as error:
                self.report(error.round)
            self._verifier_seconds += time.perf_counter() - began

    def seek(self, t: int, deadline: float) -> Cursor | None:
        """A cursor about to play round `t`, or None if the time is up first: ask again."""
        cursor = self._nearest(t - 1)
        while cursor.played < t - 1:
            began = time.perf_counter()
            self.replay(cursor)
            now = time.perf_counter()
            if not self._checkpoints or cursor.played > self._checkpoints[-1][0]:
                self.checkpoint_if_due(cursor.player, cursor.played, now - began)
            if now > deadline:
                return None
        return cursor

    def _nearest(self, played: int) -> Cursor:
        behind = (cursor for cursor in self._cursors if cursor.played <= played)
        cursor = max(behind, key=lambda cursor: cursor.played, default=None)
        index = bisect_right(self._checkpoints, played, key=lambda checkpoint: checkpoint[0])
        if index and (cursor is None or cursor.played < self._checkpoints[index - 1][0]):
            rounds, frozen = self._checkpoints[index - 1]
            if (player := UserPolicy.thaw(frozen, rounds)) is None:
                self._stop_copying()
                return self._nearest(played)
            cursor = Cursor(player, rounds, copied=True)
        cursor = cursor or Cursor(self.start(), 0, copied=False)
        self._cursors = [*(c for c in self._cursors if c is not cursor), cursor][-MAX_CURSORS:]
        return cursor

    def replay(
        self, cursor: Cursor, names: list[str] | None = None, tracer: Tracer | None = None
    ) -> AnyChoice | None:
        """Play the cursor's next round as the run did. With `names`, explain its choice."""
        t, player, choice = cursor.played + 1, cursor.player, None
        # The lines of `recommend` belong to the last round. A failed one may have failed in them.
        last = t == self._verdict_round or (t > self.played and player.problem.seeks_best_arm)
        answers = last and (tracer or link.tracer) is not None
        try:
            select, update = player.select, self._feed_and_answer if answers else self.feed
            if tracer is not None:
                select = tracer.watching("select")(select)
                update = tracer.watching("update")(update)
            choice = player.decide(t, names) if names else None
            arm = choice.arm if choice else select(t).item()
            if t > self.played and not self.failed_in_update:
                return choice
            if arm != self.arms[t - 1] and not self.overridden(t):
                if cursor.copied:
                    raise Diverged
                self.report(t)
            update(player, t)
        except (Diverged, PolicyError):
            self.discard(cursor)
            if cursor.copied and t <= self.played:  # some state may have escaped the copy
                self._stop_copying()
                raise Diverged from None
            raise
        cursor.played = t
        if answers:  # which may have changed its state
            self.discard(cursor)
        return choice

    def discard(self, cursor: Cursor) -> None:
        self._cursors = [other for other in self._cursors if other is not cursor]

    def report(self, t: int) -> None:
        if not self.unreplayable:
            self.unreplayable = True
            link.send("unreplayable", max(1, t))

    def overridden(self, t: int) -> bool:
        recording = self._spec.recording
        if recording is not None and self.disagreement is not None:
            return t in self._forced or self.disagreement <= t <= len(recording.arms)
        return t in self._forced

    def _stop_copying(self) -> None:
        self._copyable, self._checkpoints = False, []
        self._cursors = [cursor for cursor in self._cursors if not cursor.copied]
