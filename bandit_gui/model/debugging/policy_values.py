"""A policy's values in many rounds, for a search.

A whole `Choice` costs several times as much as the one number that a condition names, so the
built-ins are asked for that number alone. A test holds every kind to what its `Choice` shows.
"""

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.debugging.values import Block
from bandit_gui.model.errors import PolicyError
from bandit_gui.model.jobs import Steps
from bandit_gui.model.policies import IndexPolicy, Policy, RandomisedPolicy, UpperBoundPolicy
from bandit_gui.model.policies.bayesian import BayesUCB, Thompson
from bandit_gui.model.policies.elimination import SuccessiveElimination
from bandit_gui.model.policies.forgetting import DiscountedUCB, SlidingWindowUCB
from bandit_gui.model.policies.kl_ucb import KLUCB
from bandit_gui.model.policies.sutton_barto import ActionValue
from bandit_gui.model.rng import Dice
from bandit_gui.model.simulation.run import LocalRun

if TYPE_CHECKING:
    from bandit_gui.model.user_code.remote_run import RemoteRun

BATCH_CELLS = 1000  # rounds × arms between pauses

Reader = Callable[[Any, int], Floats]  # (policy, t) to values of shape (arms, runs)


def reader_of(policy: Policy, name: str) -> Reader:
    match name, policy:
        case ("index", IndexPolicy()) | ("upper", UpperBoundPolicy()):
            return lambda p, t: p.index(t)
        case "lower", BayesUCB():
            return _lower_quantile
        case "lower", UpperBoundPolicy():
            return lambda p, t: p.lower_bound(t)
        case "lower", SuccessiveElimination():
            return lambda p, t: p.means - p.radii
        case "upper", SuccessiveElimination():
            return lambda p, t: p.means + p.radii
        case "probabilities", RandomisedPolicy():
            return lambda p, t: p.probabilities(t)
        case "estimates", ActionValue():
            return lambda p, t: p.values()
        case "estimates", SlidingWindowUCB():
            return lambda p, t: np.where(p.recent_counts > 0, p.centre(), np.nan)
        case "estimates", DiscountedUCB():
            return lambda p, t: p.centre()
        case "estimates", _:
            return lambda p, t: np.where(p.counts > 0, p.means, np.nan)
    raise TypeError(f"no reader knows the {name} of {policy.kind}")


def _lower_quantile(policy: BayesUCB, t: int) -> Floats:
    from scipy.special import betaincinv  # slow to import, so not at start-up

    a, b = policy.posterior()
    return betaincinv(a, b, 1 - policy.level(t))


def read(run: LocalRun, block: Block, names: frozenset[str], rounds: Integers) -> Steps[None]:
    """Fill in a built-in's values for those rounds of the block."""
    readers = {name: reader_of(run.policy, name) for name in names}
    opening = (block["counts"][rounds - block.first] == 0).any(axis=1) & run.policy.opens
    for t in rounds[opening].tolist():  # where the formulas do not apply yet
        block.fill(run.choice(t), names)
        yield
    rounds, size = rounds[~opening], max(1, BATCH_CELLS // run.history.n_arms)
    for start in range(0, len(rounds), size):
        batch = rounds[start : start + size]
        if (twin := _side_by_side(run, block, batch)) is not None:
            for name, reader in readers.items():
                block[name][batch - block.first] = reader(twin, 0).T
            yield
            continue
        for t in batch.tolist():
            policy = run.policy_before(t)
            for name, reader in readers.items():
                block[name][t - block.first] = reader(policy, t)[:, 0]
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


def _side_by_side(run: LocalRun, block: Block, rounds: Integers) -> Policy | None:
    """For the costliest formulas, a copy of the policy whose runs are these rounds of one run.

    They use t only for a level or a roll of the dice, so the copy is handed each round's own.
    """
    if not isinstance(run.policy, KLUCB | BayesUCB | Thompson):
        return None
    twin: Any = copy.copy(run.policy)
    rows, ts = rounds - block.first, rounds.tolist()
    twin.counts, twin.sums = block["counts"][rows].T, block["sums"][rows].T
    twin.means = block["means"][rows].T
    if isinstance(run.policy, Thompson):
        records = np.empty((2, *twin.counts.shape))
        for column, t in enumerate(ts):
            policy: Any = run.policy_before(t)
            records[0, :, column], records[1, :, column] = policy.wins[:, 0], policy.losses[:, 0]
        twin.wins, twin.losses = records
        twin.dice = _DiceByRound(policy.dice, ts)
    else:
        levels = np.array([run.policy.level(t) for t in ts])
        twin.level = lambda t: levels
    side_by_side: Policy = twin
    return side_by_side


class _DiceByRound:
    def __init__(self, dice: Dice, rounds: list[int]) -> None:
        self._dice, self._rounds = dice, rounds

    def uniforms(self, t: int, rows: int, die: int) -> Floats:
        return np.concatenate([self._dice.uniforms(r, rows, die) for r in self._rounds], axis=1)

    def normals(self, t: int, rows: int, die: int) -> Floats:
        return np.concatenate([self._dice.normals(r, rows, die) for r in self._rounds], axis=1)
