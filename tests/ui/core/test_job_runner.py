import pytest
from PySide6.QtCore import QObject

from bandit_gui.model.errors import InputError
from bandit_gui.model.jobs import Job
from bandit_gui.ui.core.job_runner import JobRunner


class Counting(Job):
    """Takes a slice for each number."""

    def __init__(self, last, error=None):
        super().__init__()
        self.count, self._last, self._error = 0, last, error

    def advance(self, seconds=0):
        return super().advance(0)

    def _work(self):
        while self.count < self._last:
            self.count += 1
            yield
        if self._error is not None:
            raise self._error


@pytest.fixture
def parent(qapp):
    return QObject()


def test_a_job_runs_between_events_and_its_end_is_always_reported(parent, qtbot):
    runner = JobRunner(parent, report_seconds=3600)
    with qtbot.waitSignal(runner.advanced):
        runner.start(Counting(5))
    assert runner.finished and runner.job.count == 5


def test_a_job_waits_for_more_urgent_work_unless_it_must_finish(parent):
    runner = JobRunner(parent)
    runner.wait_while = lambda: True
    runner.start(Counting(5))
    runner.run_slice()
    assert runner.running and runner.job.count == 0
    runner.finish()
    assert runner.finished


def test_cancel_keeps_the_results_so_far(parent):
    runner = JobRunner(parent)
    runner.start(Counting(5))
    runner.run_slice()
    runner.cancel()
    assert runner.cancelled and runner.job.count == 1


def test_a_failure_is_reported_once_and_ends_the_job(parent, qtbot):
    errors = []
    runner = JobRunner(parent, on_error=errors.append)
    runner.start(Counting(2, InputError("no")))
    qtbot.waitUntil(lambda: runner.cancelled)
    runner.run_slice()
    assert list(map(str, errors)) == ["no"]
