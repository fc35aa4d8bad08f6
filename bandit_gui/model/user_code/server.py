"""In the child: one run of a user's policy, played and replayed at the parent's request.

Every request is worked on for one slice of time and answered with ("done", request, result). The
parent asks again if it wants more, so nothing ever needs cancelling.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandit_gui.model.arrays import Flags, Floats, Integers
from bandit_gui.model.errors import PolicyError
from bandit_gui.model.policies.base import Policy
from bandit_gui.model.policies.python import PythonPolicy
from bandit_gui.model.rng import BLOCK
from bandit_gui.model.simulation.recording import Recording
from bandit_gui.model.simulation.run_simulator import RunSimulator, RunSpec
from bandit_gui.model.simulation.simulator import Scripted
from bandit_gui.model.user_code.analysis import probes
from bandit_gui.model.user_code.choice_data import AnyChoice
from bandit_gui.model.user_code.evaluation import Answer, ConditionDetector, Reader
from bandit_gui.model.user_code.loading import program
from bandit_gui.model.user_code.outline import outline_of
from bandit_gui.model.user_code.policy_values import ValueReader
from bandit_gui.model.user_code.process.child import Status, link
from bandit_gui.model.user_code.replay import Diverged, Replayer
from bandit_gui.model.user_code.tracing import (
    LineDetector,
    Place,
    Recorder,
    RoundTrace,
    Step,
    built_in_sources,
)
from bandit_gui.model.user_code.twin import start_twin
from bandit_gui.model.user_code.user_policy import UserPolicy

SLICE = 0.025  # seconds
MAP_SECONDS = 1.5  # for all the points of a map of decisions
TRACING_SLOWDOWN = 10  # how much longer a call may take while its lines are watched


@dataclass(frozen=True)
class Past:
    """What a new child needs to look back over a run whose own child was lost."""

    rounds: Recording  # with fewer rewards than arms, if the last were played but never sent
    disagreement: int | None
    last_pull: Recording | None  # the next round, if the policy failed in its update
    sources: dict[str, str]


def failed_pull(status: Status) -> Recording:
    """The round in whose update a child's policy stood."""
    row = status.played % BLOCK
    columns = status.arms[row], status.reward, status.twin_arms[row]
    arms, rewards, twin_arms = (np.array([each]) for each in columns)
    return Recording(arms, rewards, twin_arms)


def _recorded_pick(player: UserPolicy, t: int) -> tuple[int, probes.Recording]:
    with probes.recording() as recorded:
        return player.select(t).item(), recorded


def serve() -> None:
    _, spec, past = link.connection.recv()
    server = _Server(spec, past)
    while True:
        request = link.connection.recv()
        server.deadline = time.perf_counter() + SLICE
        try:
            result = getattr(server, request[0])(*request[1:])
        except Diverged:
            result = None  # asked again, it starts afresh
        except PolicyError as error:  # in the replay of a round that went well when it was played
            server.replayer.report(error.round)
            result = error
        link.send("done", request, result)


class _Live(Policy):
    """The policy as the simulator sees it. It notes each pull where a crash cannot lose it."""

    def __init__(self, player: UserPolicy, names: list[str]) -> None:
        self.player, self._names = player, names
        self.explain_from = 0
        self.choices: list[AnyChoice] = []

    def select(self, t: int) -> Integers:
        if t < self.explain_from:
            return self.player.select(t)
        self.choices.append(self.player.decide(t, self._names))
        return np.array([self.choices[-1].arm], dtype=np.intp)

    def update(
        self, t: int, arms: Integers, rewards: Floats, offered: Floats | None = None
    ) -> None:
        status = link.status
        status.arms[(t - 1) % BLOCK], status.reward = arms.item(), rewards.item()
        status.updating = True
        self.player.update(t, arms, rewards, offered)
        status.played, status.updating = t, False

    def stop(self) -> Flags | None:
        return self.player.stop()

    def recommend(self) -> Integers | None:
        """A failure here is one of the last round's update."""
        status = link.status
        status.played, status.updating = status.played - 1, True
        named = self.player.recommend()
        status.played, status.updating = status.played + 1, False
        return named


class _Server:
    def __init__(self, spec: RunSpec, past: Past | None) -> None:
        self.deadline = 0.0
        self.replayer = Replayer(spec)
        self._spec, self._names = spec, spec.experiment.names
        self._value_reader = ValueReader(self.replayer, self._names)
        settings = spec.experiment.policies[spec.policy]
        assert isinstance(settings, PythonPolicy)
        self._time_limit = settings.time_limit
        self._simulator: RunSimulator | None = None
        self._stride = 1
        self._printed = -1, ""
        program.pinned = {} if past is None else past.sources
        link.on_output = self._send_output
        if past is not None:
            self._take_over(past)
            return
        try:
            self._live = _Live(self.replayer.start(), self._names)
            player = self._live.player
            link.send("loaded", built_in_sources(player.user), outline_of(settings, player))
        except PolicyError as error:
            link.send("loaded", {}, outline_of(settings, error))
            link.send("failed", error)
            return
        try:
            self._simulator = RunSimulator(spec, self._live, start_twin(spec))
        except PolicyError as error:
            link.send("failed", error)

    def _take_over(self, past: Past) -> None:
        replayer, arms, twin_arms = self.replayer, past.rounds.arms, past.rounds.twin_arms
        sent, replayer.disagreement = len(past.rounds.rewards), past.disagreement
        replayer.keep(past.rounds.between(0, sent))
        if sent < len(arms):  # the rewards and the regret need the whole run, but not its code
            twin = None if twin_arms is None else Scripted(twin_arms[:, None])
            simulator = RunSimulator(self._spec, Scripted(arms[:, None]), twin)
            while simulator.played < len(arms):
                simulator.play((sent if simulator.played < sent else len(arms)) - simulator.played)
                rounds = simulator.collect()
                if simulator.played > sent:
                    replayer.keep(rounds.recording)
                    link.send("rounds", rounds, past.disagreement, [])
        if past.last_pull is not None:
            replayer.keep(past.last_pull, failed=True)

    def _send_output(self, t: int, text: str) -> None:
        self._printed = t, (self._printed[1] if self._printed[0] == t else "") + text
        link.send("printed", *self._printed)

    @contextmanager
    def _replaying(self, slowdown: float = 1) -> Iterator[None]:
        status = link.status
        link.on_output, status.replaying = lambda t, text: None, True
        status.time_limit = self._time_limit * slowdown
        try:
            yield
        finally:
            link.on_output, status.replaying = self._send_output, False
            link.tracer = None
            status.time_limit, self._printed = self._time_limit, (-1, "")

    # The requests

    def advance(self, last: int, explain_from: int | None = None) -> None:
        """Play new rounds up to `last`."""
        replayer, status = self.replayer, link.status
        while (simulator := self._simulator) is not None and simulator.played < last:
            if simulator.finished:
                return
            self._live.explain_from = explain_from or last + 1
            began, failure = time.perf_counter(), None
            try:
                simulator.play(min(self._stride, last - simulator.played))
            except PolicyError as error:
                failure, self._simulator = error, None
            seconds = time.perf_counter() - began
            rounds = simulator.collect()
            replayer.keep(rounds.recording)
            replayer.disagreement = simulator.disagreement
            with self._replaying():
                replayer.verify_replay()
            # In one message, so that the parent never has a round's choice without the round.
            choices = [choice for choice in self._live.choices if choice.round <= simulator.played]
            self._live.choices.clear()
            link.send("rounds", rounds, simulator.disagreement, choices)
            if failure is not None:
                if status.updating:
                    replayer.keep(pull := failed_pull(status), failed=True)
                    link.send("last pull", pull)
                link.send("failed", failure)
                return
            with self._replaying():
                replayer.checkpoint_if_due(self._live.player, simulator.played, seconds)
            fitting = len(rounds.recording.arms) * SLICE / 3 / max(seconds, 1e-9)
            self._stride = int(max(1, min(fitting, 2 * self._stride, BLOCK)))
            if time.perf_counter() > self.deadline:
                return

    def explain(self, first: int, last: int) -> None:
        """Send the choices of these rounds, replaying those that have been played."""
        replayer = self.replayer
        if first <= replayer.played:
            choices = []
            with self._replaying():
                cursor = replayer.seek(first, self.deadline)
                link.on_output = self._send_output  # the parent may have had to forget these
                while cursor is not None and cursor.played < min(last, replayer.played):
                    choices.append(replayer.replay(cursor, self._names))
                    if time.perf_counter() > self.deadline and len(choices) > 1:
                        cursor = None
            if not replayer.unreplayable:
                link.send("choices", choices)
            if cursor is None:
                return
        self.advance(last, explain_from=first)

    def values(self, names: tuple[str, ...], packed: bytes) -> tuple[int, dict[str, Floats]] | None:
        with self._replaying():
            return self._value_reader.read(
                names, np.frombuffer(packed, np.int64).tolist(), self.deadline
            )

    def elsewhere(self, t: int, packed: bytes) -> list[Any] | None:
        """The arms that it would pull in round `t` in other contexts; for one, its whole choice.

        The list is empty if the code cannot be asked, fails or is too slow.
        """
        with self._replaying():
            if (cursor := self.replayer.seek(t, self.deadline)) is None:
                return None
            if (contexts := cursor.player.contexts) is None:
                return []
            self.replayer.discard(cursor)  # asking may change it
            points = np.frombuffer(packed).reshape(
                -1, self._spec.experiment.setting.problem.dimension
            )
            player, answers = cursor.player, list[Any]()
            with suppress(PolicyError):
                for contexts.instead in points.copy():
                    if time.perf_counter() > self.deadline + MAP_SECONDS:
                        break
                    if len(points) == 1:
                        return [player.last_choice(t, *_recorded_pick(player, t), self._names)]
                    answers.append(player.select(t).item())
            return answers if len(answers) == len(points) else []

    def record(self, t: int, fatal: bool, stop_at: Place | None) -> RoundTrace | None:
        """Round `t` line by line, or None if it needs more time."""
        with self._replaying():
            cursor = self.replayer.seek(t, self.deadline)
        if cursor is None:
            return None
        user = cursor.player.user
        recorder = Recorder(t, user, link.files | built_in_sources(user), fatal, stop_at)
        with self._replaying(1 if fatal else TRACING_SLOWDOWN), suppress(PolicyError):
            self.replayer.replay(cursor, tracer=recorder)
        if cursor.played < t:
            self.replayer.discard(cursor)
        return recorder.trace

    def scan(self, place: Place, first: int, last: int) -> tuple[int, list[int]] | None:
        """How far it got through these rounds, and those in which the line ran."""
        replayer, detector, hits = self.replayer, LineDetector(place), []
        with self._replaying():
            cursor = replayer.seek(first, self.deadline)
        if cursor is None:
            return None
        with self._replaying(TRACING_SLOWDOWN):
            link.tracer = detector.on_call
            for t in range(first, last + 1):
                detector.ran = False
                if t <= replayer.played:
                    replayer.replay(cursor)
                else:  # the round that failed
                    replayer.discard(cursor)
                    with suppress(PolicyError):
                        replayer.replay(cursor)
                if detector.ran:
                    hits.append(t)
                if time.perf_counter() > self.deadline:
                    break
        return t, hits

    # The requests of an `Inspector`

    def follow(
        self, rounds: Recording, disagreement: int | None, last_pull: Recording | None
    ) -> None:
        """Take in rounds that the run's own process has played."""
        self.replayer.keep(rounds)
        self.replayer.disagreement = disagreement
        if last_pull is not None:
            self.replayer.keep(last_pull, failed=True)

    def evaluate(
        self, t: int, step: Step, texts: tuple[str, ...]
    ) -> dict[Step, dict[str, Answer]] | None:
        with self._replaying():
            cursor = self.replayer.seek(t, self.deadline)
        if cursor is None:
            return None
        user = cursor.player.user
        reader = Reader(t, user, link.files | built_in_sources(user), texts, step)
        with self._replaying(TRACING_SLOWDOWN), suppress(PolicyError):
            self.replayer.replay(cursor, tracer=reader)
        if cursor.played < t:
            self.replayer.discard(cursor)
        return reader.answers

    def test(
        self, text: str, place: Place, first: int, last: int
    ) -> tuple[int, dict[int, Step], str | None] | None:
        """How far it got through these rounds, where the condition held, and any lasting error."""
        replayer = self.replayer
        with self._replaying():
            cursor = replayer.seek(first, self.deadline)
        if cursor is None:
            return None
        user = cursor.player.user
        detector = ConditionDetector(link.files | built_in_sources(user), user, text, place)
        with self._replaying(TRACING_SLOWDOWN):
            for t in range(first, last + 1):
                if t > replayer.played:  # the round that failed
                    replayer.discard(cursor)
                with suppress(*[PolicyError] * (t > replayer.played)):
                    replayer.replay(cursor, tracer=detector)
                if time.perf_counter() > self.deadline:
                    break
        return t, detector.hits, detector.error
