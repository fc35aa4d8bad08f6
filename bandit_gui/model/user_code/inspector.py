"""A second process for a user's policy, in which typed Python is evaluated.

It replays the run's history and plays nothing new. So an expression that hangs, crashes or spoils
the policy costs this process alone, and the run stays as it was.
"""

import queue
import time
from typing import TYPE_CHECKING, Any

from bandit_gui.model.errors import PolicyError
from bandit_gui.model.user_code.process.child import Call
from bandit_gui.model.user_code.process.guard import Guard, ProcessExit

if TYPE_CHECKING:
    from bandit_gui.model.user_code.remote_run import RemoteRun, Request

_MAX_ANSWERS = 32  # kept for jobs that have yet to collect them, or were dropped
_UNREPLAYABLE = "the policy goes another way when it is replayed"


class Inspector:
    """`stopped` has the expressions that cost a process, each with the reason. Ask no more."""

    def __init__(self, run: "RemoteRun") -> None:
        self.stopped: dict[str, str] = {}
        self._run = run
        self._guard: Guard | None = None
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._asked: dict[str, Request] = {}  # one request of each kind may be under way
        self._answers: dict[Request, Any] = {}
        self._sent = 0  # rounds of the history
        self._evaluating = ""
        self._problem: str | None = None

    def ask(self, request: "Request", seconds: float) -> Any:
        """The answer, a `PolicyError`, or None if there is none yet or `stopped` has grown."""
        deadline, known = time.perf_counter() + seconds, len(self.stopped)
        while self._problem is None and request not in self._answers:
            if request[0] not in self._asked:
                self._send(request)
            try:
                wait = min(max(0.0, deadline - time.perf_counter()), 0.2)
                self._take_in(self._inbox.get(timeout=wait))
            except queue.Empty:
                return None
            if len(self.stopped) > known:
                return None
        return PolicyError(self._problem) if self._problem else self._answers.pop(request)

    def close(self) -> None:
        self._problem = "the run is closed"
        if self._guard is not None:
            self._guard.close()

    def _send(self, request: "Request") -> None:
        run, history = self._run, self._run.history
        if self._guard is None:
            self._guard, self._sent = run.spawn_replayer(self._inbox.put), len(history)
        rounds = history.recording.between(self._sent, len(history))
        self._guard.send("follow", rounds, run.disagreement, run.last_pull)
        self._guard.send(*request)
        self._asked[request[0]], self._sent = request, len(history)

    def _take_in(self, message: Any) -> None:
        match message:
            case ("evaluating", text):
                self._evaluating = text
            case ("unreplayable", _):
                self._problem = _UNREPLAYABLE
            case ("done", request, result) if request[0] != "follow":
                del self._asked[request[0]]
                if result is not None:
                    self._answers[request] = result
                if len(self._answers) > _MAX_ANSWERS:
                    del self._answers[next(iter(self._answers))]
            case ("died", ended):
                self._handle_exit(ended)

    def _handle_exit(self, ended: ProcessExit) -> None:
        asked, self._asked, self._guard = self._asked, {}, None
        if ended.status.call != Call.EVALUATE:
            self._answers |= dict.fromkeys(asked.values(), ended.error)
        elif ended.error.key == "time_limit":
            self.stopped[self._evaluating] = "it took too long, and was stopped"
        else:
            self.stopped[self._evaluating] = ended.error.message
