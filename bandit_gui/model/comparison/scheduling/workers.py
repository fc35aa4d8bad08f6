"""Worker processes, and the tasks that any executor is given."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import Executor, Future, ProcessPoolExecutor

import psutil

from bandit_gui.model.comparison.batch import Batch, Report
from bandit_gui.model.user_code.process.spawn import SPAWN, main_module_left_out

# A task plays a batch for a short time and returns it. That gives progress, growing
# curves and a prompt cancel on any executor, however long the horizon.
TURN_SECONDS = 0.3
MAX_WORKERS = 61  # the most that a process pool can have on Windows


def available_cores() -> int:
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count()
    return min(cores or 1, MAX_WORKERS)


def start_pool(workers: int) -> tuple[Executor, Future[int]]:
    """A process pool, and a future that is done once it can take work."""
    pool = ProcessPoolExecutor(workers, SPAWN, _serve_parent)
    with main_module_left_out():
        started = [pool.submit(int) for _ in range(workers)]  # each empty task starts a process
    return pool, started[-1]


def _serve_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to act on
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def take_turn(batch: Batch) -> tuple[Batch, list[Report]]:
    return batch, batch.advance(TURN_SECONDS, overtime=TURN_SECONDS)
