"""A run whose policy is users' code, played in a guarded child."""

import copy
import dataclasses
import math
import queue
import sys
import time
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bandit_gui.model.choice import Choice
from bandit_gui.model.errors import PolicyError
from bandit_gui.model.rng import BLOCK
from bandit_gui.model.simulation.history import Rounds
from bandit_gui.model.simulation.recording import Recording
from bandit_gui.model.simulation.run import Run
from bandit_gui.model.simulation.run_simulator import RunSpec
from bandit_gui.model.user_code.choice_data import AnyChoice, ChoiceData
from bandit_gui.model.user_code.inspector import Inspector
from bandit_gui.model.user_code.outline import Outline
from bandit_gui.model.user_code.process.child import Status
from bandit_gui.model.user_code.process.guard import Guard, ProcessExit
from bandit_gui.model.user_code.server import Past, failed_pull, serve

MAX_PRINTED = 5_000_000  # characters kept, counting a round as at least _ROUND_COST
_ROUND_COST = 200
_CHOICE_CELLS = 20_000  # arms × rounds of choices kept
_CHOICE_BYTES = 60_000_000
_BEHIND = 7  # rounds
_MAX_ANSWERS = 32  # kept for jobs that have yet to collect them, or were dropped

Request = tuple[Any, ...]


class RemoteRun(Run):
    """The child starts at once, in the background. Use the run from one thread, and `close` it.

    Its attributes change only during `advance`, `reach` and the jobs of `lines`. `reach(t)` plays
    round t + 1 too, since a policy can be asked only once. Besides what every `Run` has:

    prints: what the policy printed, by round (0 for loading), in no set order. Past a cap the
        oldest are forgotten, and come back when `reach` visits their round.
    sources: the text of the user's files by full path, as this run loaded them.
    bases: the same for the built-in files that a subclass inherits from.
    outline: how its code is called, once it has loaded or failed to.
    unreplayable: a round in which a replay went another way, else None; `warning` explains it.
    fatal: whether `failure` cost the process (a hang, crash or runaway) rather than an exception.
    last_pull: the arm and reward of the round that failed, if it failed in update.
    inspector: evaluates Python in played rounds. Its process starts when it is first asked.
    """

    def __init__(self, spec: RunSpec) -> None:
        super().__init__(spec)
        self.prints: OrderedDict[int, str] = OrderedDict()
        self.sources: dict[str, str] = {}
        self.bases: dict[str, str] = {}
        self.outline: Outline | None = None
        self.unreplayable: int | None = None
        self.fatal = False
        n_arms = self.history.n_arms
        self._printed = 0
        self._choices: OrderedDict[int, AnyChoice] = OrderedDict()
        self._room = max(64, min(1_024, _CHOICE_CELLS // n_arms))
        models = spec.experiment.setting.problem.model_bytes(n_arms)  # which a choice may hold
        self._room = max(12, min(self._room, _CHOICE_BYTES // max(1, models)))
        self._window = range(0)  # the rounds last asked for
        self._asked: dict[str, Request] = {}  # one request of each kind may be under way
        self._answers: dict[Request, Any] = {}
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._held_failure: PolicyError | None = None  # until the rounds before it are in
        self.last_pull: Recording | None = None
        self._closed = False
        self.inspector = Inspector(weakref.proxy(self))  # a cycle would keep the child alive
        self._guard: Guard | None = self._spawn(None, self._inbox.put)

    @property
    def warning(self) -> str | None:
        if self.unreplayable is None:
            return None
        return (
            f"Round {self.unreplayable}: the policy went another way when replayed, so this run "
            "cannot be repeated and earlier rounds show only their history. Take random numbers "
            "from rng, random or numpy.random, not from the clock or an unseeded generator."
        )

    @property
    def takes_forced_arms(self) -> bool:
        understanding = self.outline and self.outline.understanding
        return not (understanding and understanding.credits_own_pick)

    @property
    def stops_unseen(self) -> bool:
        understanding = self.outline and self.outline.understanding
        return bool(understanding and understanding.stops_itself)

    def advance(self, rounds: int, seconds: float = math.inf) -> bool:
        rounds = min(rounds, self.experiment.horizon)

        def needed() -> Request | None:
            return None if len(self.history) >= rounds or self._ended else ("advance", rounds)

        return self._request_until(needed, seconds)

    def reach(self, t: int, seconds: float = math.inf) -> bool:
        reached = self._request_until(lambda: self._request_for(max(1, t), t + 1), seconds)
        if reached and t in self._window and len(self._window) >= self._room // 4:
            self._read_ahead()
        return reached

    def choices(self) -> Iterator[Choice]:
        """For a console: the policy's prints, and any `warning`, go to standard error."""
        horizon, echoed = self.experiment.horizon, 0
        for t in range(1, horizon + 1):
            if t not in self._choices:
                ahead = min(t + self._room // 4, horizon)
                self._request_until(lambda: self._request_for(t, t, ahead), math.inf)  # noqa: B023
            for earlier in range(echoed, t + 1):
                _print_to_stderr(self.prints.get(earlier, ""))
            echoed = t + 1
            if t > len(self.history):
                break
            yield self.choice(t)
        _print_to_stderr(f"{self.warning}\n" if self.warning else "")

    def interrupt(self) -> None:
        """Make a stuck call fail now, not at the time limit."""
        if self._guard is not None:
            self._guard.interrupt()

    def close(self) -> None:
        """Kill the child, without waiting. The history stays, and choices show only that."""
        self._closed = True
        self.inspector.close()
        if self._guard is not None:
            self._guard.close()

    def ask(self, request: Request, seconds: float) -> Any:
        """For jobs: the child's answer, None if there is none yet, or a `PolicyError`."""

        def needed() -> Request | None:
            return None if self._closed or request in self._answers else request

        if not self._request_until(needed, seconds):
            return None
        return PolicyError("the run is closed") if self._closed else self._answers.pop(request)

    # Choices

    @property
    def _ended(self) -> bool:
        finished = len(self.history) == self.experiment.horizon or self.history.verdict is not None
        return finished or self.failure is not None or self._closed

    def _from_history(self, t: int) -> bool:
        """Whether a round can be shown only from the history, without the policy."""
        if t > len(self.history):
            return self._ended or t > self.experiment.horizon
        return self.unreplayable is not None or self._closed

    def _request_for(self, first: int, last: int, ahead: int | None = None) -> Request | None:
        """What to ask for to have these rounds' choices. Rounds up to `ahead` are welcome too."""
        horizon, played = self.experiment.horizon, len(self.history)
        missing = []
        for t in range(first, last + 1):
            if t in self._choices:
                self._choices.move_to_end(t)
            elif not self._from_history(t):
                missing.append(t)
        if not missing:
            return None if played >= last or self._ended else ("advance", min(last, horizon))
        first = missing[0]
        if "explain" not in self._asked:
            # A reader that goes through played rounds in order gets ever more at a time.
            in_order = first in self._window or first == self._window.stop
            size = min(2 * len(self._window), self._room // 4) if in_order else 2
            last = ahead or max(missing[-1], min(first + size - 1, played))
            if (
                first == self._window.start - 1
            ):  # stepping back, where each replay starts at a checkpoint
                first = max(1, first - _BEHIND)
            self._window = range(first, last + 1)
        return "explain", first, max(first, self._window.stop - 1)

    def _read_ahead(self) -> None:
        """Have the child replay the next rounds while a reader is busy with these."""
        if not self._inbox.empty():
            self._take_in(self._inbox.get())
        first = self._window.stop
        last = first + len(self._window) - 1
        if self._guard is None or "explain" in self._asked or last > len(self.history):
            return
        if first - 1 in self._choices and not self._from_history(first):
            self._window = range(first, last + 1)
            self._send(("explain", first, last))

    def _explain(self, t: int) -> Choice:
        if t < 1 or (t > len(self.history) + 1 and not self._ended):
            raise IndexError(f"round {t} is outside the {len(self.history)} played")
        if t not in self._choices:
            self._request_until(lambda: self._request_for(t, t), math.inf)
        if (stored := self._choices.get(t)) is None:
            arm = int(self.history.arms[t - 1]) if t <= len(self.history) else None
            counts, sums = self.history.totals(min(t - 1, len(self.history)))
            stored = ChoiceData(t, arm, counts.tolist(), sums.tolist())
        if isinstance(stored, ChoiceData):
            choice = stored.choice(self.environment.names)
            if self.experiment.setting.problem.contexts is not None:
                choice.terms.pop("sample mean", None)  # over all contexts, it explains nothing
            return choice
        return copy.copy(stored)  # `choice` may mark it as forced

    # Talking to the child

    def spawn_replayer(self, deliver: Callable[[Any], None]) -> Guard:
        """Another child, which can only look back over the rounds played so far."""
        return self._spawn(self._past_for_child(), deliver)

    def _spawn(self, past: Past | None, deliver: Callable[[Any], None]) -> Guard:
        # The other policies may be classes that only this process can import.
        experiment = copy.copy(self.experiment)
        object.__setattr__(experiment, "policies", (self.policy,) * len(experiment.policies))
        guard = Guard(serve, deliver)
        guard.send("start", dataclasses.replace(self.spec, experiment=experiment), past)
        weakref.finalize(self, guard.close)
        return guard

    def _restart(self, status: Status | None = None) -> Guard:
        self._guard = self._spawn(self._past_for_child(status), self._inbox.put)
        return self._guard

    def _past_for_child(self, status: Status | None = None) -> Past:
        """With a lost child's `status`, also the pulls that it made but never sent."""
        rounds = self.history.recording
        if status is not None:
            rows = np.arange(len(self.history), status.played) % BLOCK
            arms, twin_arms = rounds.arms, rounds.twin_arms
            if twin_arms is not None:
                twin_arms = np.append(twin_arms, np.array(status.twin_arms)[rows])
            arms = np.append(arms, np.array(status.arms)[rows])
            rounds = Recording(arms, rounds.rewards, twin_arms)
        return Past(rounds, self.disagreement, self.last_pull, dict(self.sources))

    def _send(self, request: Request) -> None:
        self._asked[request[0]] = request
        (self._guard or self._restart()).send(*request)

    def _request_until(self, needed: Callable[[], Request | None], seconds: float) -> bool:
        """Keep asking for what is `needed` until nothing is, or the time is up."""
        deadline, late = time.perf_counter() + seconds, False
        while (request := needed()) is not None:
            if request[0] not in self._asked:
                self._send(request)
            if late:
                return False
            try:
                # In short waits, since a long one cannot be interrupted on Windows.
                wait = min(max(0.0, deadline - time.perf_counter()), 0.2)
                self._take_in(self._inbox.get(timeout=wait))
                # What has come already is taken in even by a caller with no time to wait.
                while not self._inbox.empty() and time.perf_counter() < deadline + 0.001:
                    self._take_in(self._inbox.get())
            except queue.Empty:
                pass
            late = time.perf_counter() >= deadline
        return True

    def _take_in(self, message: Any) -> None:
        match message:
            case ("rounds", rounds, disagreement, choices):
                self.disagreement = disagreement
                self._extend(rounds)
                self._keep(choices)
            case ("choices", choices):
                self._keep(choices)
            case ("printed", t, text):
                self._note_print(t, text)
            case ("source", file, text):
                self.sources[file] = text
            case ("loaded", bases, outline):
                self.bases, self.outline = bases, outline
            case ("unreplayable", t):
                self.unreplayable = self.unreplayable or t
            case ("last pull", pull):
                self.last_pull = pull
            case ("failed", failure):
                self.failure = failure
            case ("done", request, result):
                del self._asked[request[0]]
                if result is not None:
                    self._answers[request] = result
                if len(self._answers) > _MAX_ANSWERS:
                    del self._answers[next(iter(self._answers))]
            case ("died", ended):
                self._handle_exit(ended)

    def _keep(self, choices: list[AnyChoice]) -> None:
        for choice in choices:
            self._choices.setdefault(choice.round, choice)
        while len(self._choices) > self._room:
            self._choices.popitem(last=False)

    def _extend(self, rounds: Rounds) -> None:
        self.history.extend(rounds)
        played = len(self.history)
        if self._held_failure is not None and played + 1 == self._held_failure.round:
            if played < self.experiment.horizon:  # else it was lost with nothing left to play
                self.failure = self._held_failure
            self._held_failure = None

    def _note_print(self, t: int, text: str) -> None:
        if t in self.prints:
            self._printed -= max(_ROUND_COST, len(self.prints.pop(t)))
        self.prints[t] = text
        self._printed += max(_ROUND_COST, len(text))
        while self._printed > MAX_PRINTED:
            self._printed -= max(_ROUND_COST, len(self.prints.popitem(last=False)[1]))

    def _handle_exit(self, ended: ProcessExit) -> None:
        asked, self._asked, self._guard = self._asked, {}, None
        error, status, played = ended.error, ended.status, len(self.history)
        if self._closed:
            return
        if self._held_failure is not None:
            self.failure = dataclasses.replace(self._held_failure, round=played + 1)
            self._held_failure = self.last_pull = None
        elif not self._ended:
            self._fail(ended)
        else:  # only a look back was lost
            self._answers |= dict.fromkeys(asked.values(), error)
            if "explain" in asked and (self.failure is None or status.round != self.failure.round):
                self.unreplayable = self.unreplayable or max(1, status.round)

    def _fail(self, ended: ProcessExit) -> None:
        """End the run at the round in which its child was lost."""
        error, status, played = ended.error, ended.status, len(self.history)
        t = status.played + 1 if status.round or status.played else 0
        message = error.message
        if status.replaying:
            message = f"while round {status.round} was replayed, {message}"
            self.unreplayable = self.unreplayable or max(1, status.round)
        elif ended.output:
            self._note_print(t, self.prints.get(t, "") + ended.output)
        if status.updating:
            self.last_pull = failed_pull(status)
        failure, self.fatal = dataclasses.replace(error, message=message, round=t), True
        if status.played > played:
            self._held_failure = failure
            self._restart(status)
        else:
            self.failure = failure


def _print_to_stderr(text: str) -> None:
    if text and sys.stderr is not None:
        sys.stderr.write(text)
