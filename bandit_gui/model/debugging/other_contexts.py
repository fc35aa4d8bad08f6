"""Asking a user's code what it would do in contexts that it was not shown."""

from typing import Any

import numpy as np

from bandit_gui.model.arrays import Floats
from bandit_gui.model.jobs import Steps
from bandit_gui.model.simulation.run import RunJob
from bandit_gui.model.user_code.remote_run import RemoteRun


class OtherContexts(RunJob):
    """`answers` gets an arm for each context, or for a single one its `Choice`.

    It stays empty if the code cannot be asked. The run is not affected.
    """

    def __init__(self, run: RemoteRun, t: int, contexts: Floats) -> None:
        super().__init__(run)
        self.request = "elsewhere", t, np.ascontiguousarray(contexts, float).tobytes()
        self.answers: list[Any] = []
        self._ask = run.ask

    def _work(self) -> Steps[None]:
        while (answer := self._ask(self.request, self._seconds_left())) is None:
            yield
        self.answers = answer if isinstance(answer, list) else []
