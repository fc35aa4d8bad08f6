"""An executor whose workers may run users' code."""

import pickle
import queue
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future
from typing import Any, ParamSpec, TypeVar

import cloudpickle

from bandit_gui.model.errors import InputError, PolicyError
from bandit_gui.model.user_code.process.child import link
from bandit_gui.model.user_code.process.guard import Guard

P = ParamSpec("P")
T = TypeVar("T")


def guarded_executor(workers: int) -> Executor:
    """Like a process pool, with each child watched for time, memory, output and crashes.

    A future whose policy fails in any of those ways raises `PolicyError`, and the other futures
    carry on. What policies print is dropped. `shutdown(cancel_futures=True)` also kills what is
    running; those futures raise `CancelledError`.
    """
    return _GuardedExecutor(workers)


class _GuardedExecutor(Executor):
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._tasks: queue.SimpleQueue[tuple[Future[Any], Any] | None] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._guards: list[Guard] = []
        self._lock = threading.Lock()
        self._shut = self._cancelled = False

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()
        with self._lock:
            if self._shut:
                raise RuntimeError("cannot schedule new futures after shutdown")
            self._tasks.put((future, (fn, args, kwargs)))
            if len(self._threads) < self._workers:
                self._threads.append(threading.Thread(target=self._work, daemon=True))
                self._threads[-1].start()
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._lock:
            self._shut = True
            if cancel_futures:
                self._cancelled = True
                for guard in self._guards:
                    guard.close()
            for _ in self._threads:
                self._tasks.put(None)
        if wait:
            for thread in self._threads:
                thread.join()

    def _work(self) -> None:
        """Feed one child, and replace it when it dies."""
        guard: Guard | None = None
        inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        while (task := self._tasks.get()) is not None:
            future, call = task
            with self._lock:
                if self._cancelled:
                    future.cancel()
                if not future.set_running_or_notify_cancel():
                    continue
                if guard is None:
                    guard = Guard(_serve, inbox.put)
                    self._guards.append(guard)
            try:
                guard.send(cloudpickle.dumps(call))
            except Exception as error:
                future.set_exception(error)
                continue
            while (message := inbox.get())[0] == "source":
                pass
            word, value = message
            if word == "result":
                future.set_result(value)
            elif word == "error":
                future.set_exception(value)
            else:
                guard = None
                future.set_exception(CancelledError() if self._cancelled else value.error)
        if guard is not None:
            guard.close()
            guard.join()


def _serve() -> None:
    while True:
        (call,) = link.connection.recv()
        try:
            function, args, kwargs = pickle.loads(call)
            link.send("result", function(*args, **kwargs))
        except (PolicyError, InputError) as error:
            link.send("error", error)
        except Exception as error:
            error.add_note(traceback.format_exc())  # a traceback does not survive the pipe
            link.send("error", error)
