"""A policy's values in many rounds, for a search.

A whole `Choice` costs several times as much as the one number that a condition names, so the
policy is asked for that number alone where it can be.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from bandit_gui.model.arrays import Integers
from bandit_gui.model.debugging.values import Block
from bandit_gui.model.errors import PolicyError
from bandit_gui.model.jobs import Steps
from bandit_gui.model.policies.base import RoundsOfARun
from bandit_gui.model.simulation.run import LocalRun

if TYPE_CHECKING:
    from bandit_gui.model.user_code.remote_run import RemoteRun

BATCH_CELLS = 1000  # rounds × arms between pauses


def read(run: LocalRun, block: Block, names: frozenset[str], rounds: Integers) -> Steps[None]:
    """Fill in the policy's values for those rounds of the block."""
    whole = (block["counts"][rounds - block.first] == 0).any(axis=1) & run.policy.opens
    whole |= run.policy.getters_of(names) is None
    for t in rounds[whole].tolist():
        block.fill(run.choice(t), names)
        yield
    rounds, size = rounds[~whole], max(1, BATCH_CELLS // run.history.n_arms)
    for start in range(0, len(rounds), size):
        batch = rounds[start : start + size]
        rows = batch - block.first
        before = RoundsOfARun(
            batch.tolist(), block["counts"][rows].T, block["sums"][rows].T, run.policy_before
        )
        if (twin := run.policy.over_rounds(before)) is not None:
            getters = twin.value_getters()
            for name in names:
                block[name][rows] = getters[name](0).T
            yield
            continue
        for t in before.numbers:
            getters = run.policy_before(t).value_getters()
            for name in names:
                block[name][t - block.first] = getters[name](t)[:, 0]
            yield


def read_remote(
    run: "RemoteRun",
    block: Block,
    names: frozenset[str],
    rounds: Integers,
    seconds: Callable[[], float],
) -> Steps[None]:
    """The same for users' code, whose process sends each value for many rounds in one array."""
    while len(rounds):
        request = "values", tuple(sorted(names)), rounds.astype(np.int64).tobytes()
        while (answer := run.ask(request, seconds())) is None:
            yield
        if isinstance(answer, PolicyError) or run.unreplayable is not None:
            return  # the run itself reports that it cannot be replayed
        count, values = answer
        for name in names:
            block[name][rounds[:count] - block.first] = values[name]
        rounds = rounds[count:]
        yield
