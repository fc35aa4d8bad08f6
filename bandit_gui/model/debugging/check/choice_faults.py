"""Faults in how an arm is picked, from numbers that are right."""

import ast
from collections.abc import Collection

import numpy as np

from bandit_gui.model.debugging.check.fault_search import Fault, FaultSearch
from bandit_gui.model.debugging.check.meanings import Meanings
from bandit_gui.model.debugging.check.samples import Samples
from bandit_gui.model.user_code.analysis.flow import Flow, called_name, is_variable
from bandit_gui.model.user_code.analysis.own_numbers import DRAWS, compared_values, formulas

_COINS = {"random", "rand", "uniform", "random_sample", "binomial", *DRAWS}
_RANDOM_ARMS = {"randint", "randrange", "integers", "choice"}


class ChoiceFaults:
    def __init__(
        self, flow: Flow, samples: Samples, meanings: Meanings, search: FaultSearch
    ) -> None:
        self._flow, self._samples, self._meanings, self._search = flow, samples, meanings, search
        self._rule = samples.rule
        # The values among which it looks for the best, and where it does so.
        self.compared = {
            node: use
            for node, use in compared_values(flow).items()
            if meanings.has_values(node) and not meanings.of(node) & {"counts", "time"}
        }

    def fault(self) -> Fault | None:
        if self._rule.decides_by == "probabilities":
            return None
        return self._wrong_pick() or self._wrong_coin() or self._wrong_random_arm()

    def calls(self, names: Collection[str]) -> list[ast.Call]:
        """The calls of library functions of these names that ran."""
        raw, calls = self._samples.raw, (n for n in self._flow.nodes if isinstance(n, ast.Call))
        ran = (call for call in calls if call in raw or any(each in raw for each in call.args))
        return [call for call in ran if called_name(call) in names and not self._flow.callees(call)]

    def decisiveness(self, node: ast.AST) -> float:
        return max(self._agreement(node, np.maximum), self._agreement(node, np.minimum))

    def _agreement(self, node: ast.AST, extreme: np.ufunc) -> float:
        """The share of its samples in which the chosen arm has its extreme value."""
        values, samples = self._samples.series(node), self._samples
        assert values is not None
        known = ~np.isnan(values).any(axis=1)
        opened = known & samples.tried.all(axis=1)
        agrees = values[np.arange(len(values)), samples.chosen] == extreme.reduce(values, axis=1)
        return float(agrees[opened if opened.any() else known].mean())

    def short_loop(self) -> Fault | None:
        """A loop over the arms that misses one, unless the code looks at arm 0 before it."""
        samples, count = self._samples, self._samples.n_arms
        if len(set(samples.chosen[count:])) == count:
            return None
        for node in self.calls({"range"}):
            lengths = {np.size(each[-1]) for each in samples.raw.get(node, {}).values()}
            if lengths == {count - 1} and not any(
                map(self._reads_arm_0, ast.walk(self._flow.function_of(node)))
            ):
                return Fault(node, reason=f"this loop covers only {count - 1} of the {count} arms")
        return None

    def _reads_arm_0(self, node: ast.AST) -> bool:
        given = (
            node.args
            if isinstance(node, ast.Call) and self._flow.callees(node)
            else [getattr(node, "slice", None)]
        )
        return any(isinstance(each, ast.Constant) and each.value == 0 for each in given)

    def _wrong_pick(self) -> Fault | None:
        rule, meanings = self._rule, self._meanings
        what = (
            "draws" if rule.draws_with else "scores" if rule.decides_by == "index" else "estimates"
        )
        draws = self.calls(DRAWS) if rule.draws_with else []
        for node, use in self.compared.items():
            if rule.draws_with and not draws:
                made = formulas(node, self._flow)
                return Fault(
                    made[0] if len(made) == 1 else None,
                    reason="it draws nothing from its posterior",
                )
            if draws and not any(meanings.are_equal(node, draw) for draw in draws):
                return Fault(
                    use if meanings.of(node) else None,
                    reason="it compares other numbers than its draws",
                )
            if "min" in called_name(use) or _is_reversed(node, use):
                return Fault(use, reason=f"its {what} are right, but it picks the lowest")
            if (draws or not rule.randomised) and self._agreement(node, np.maximum) < 1:
                returns = any(isinstance(each, ast.Return) for each in self._flow.ancestors(use))
                return Fault(
                    use if returns else self._broken_best(node, use),
                    reason=f"its {what} are right, but it does not play the highest",
                )
        return None

    def _broken_best(self, score: ast.AST, test: ast.AST) -> ast.AST | None:
        """In a running best: the write under the test that does not keep the new score."""
        if not isinstance(test, ast.Compare):
            return None
        best = test.comparators[0] if test.left is score else test.left
        inside = set(ast.walk(self._flow.parents[test]))
        writes = [write for write in self._flow.writes_to(best) if write.statement in inside]
        broken = len(writes) == 1 and ast.dump(writes[0].value) != ast.dump(score)
        return writes[0].statement if broken else None

    def _wrong_coin(self) -> Fault | None:
        """A test of a random number that comes out true too often or too rarely."""
        samples, flow = self._samples, self._flow
        if (chances := self._rule.chances_to_explore(samples.rounds)) is None:
            return None
        for call in self.calls(_COINS):
            for test in (node for node in samples.raw if isinstance(node, ast.Compare)):
                sides = [test.left, test.comparators[0]]
                limits = [side for side in sides if call not in self._made_directly_from(side)]
                if len(limits) != 1 or (values := samples.series(limits[0])) is None:
                    continue
                if not any(samples.close(values, c[:, None]).all() for c in (chances, 1 - chances)):
                    named = flow.key(limits[0]) is not None
                    return Fault(self._search.definition(limits[0]) if named else test)
                reached = set(samples.raw[test])
                explored = {s for each in self._random_arms() for s in samples.raw.get(each, {})}
                expected = float(chances[list(reached)].mean())
                spread = np.sqrt(expected * (1 - expected) / len(reached))
                if abs(len(explored & reached) / len(reached) - expected) > 3 * spread:
                    return Fault(call if called_name(call) in DRAWS else test)
        return None

    def _made_directly_from(self, node: ast.AST) -> list[ast.AST]:
        values = [write.value for write in self._flow.writes_to(node)] if is_variable(node) else []
        return [part for each in (node, *values) for part in ast.walk(each)]

    def _random_arms(self) -> list[ast.Call]:
        """The calls that draw any arm, rather than one of some tied arms."""
        return [
            call
            for call in self.calls(_RANDOM_ARMS)
            if not self.compared.keys()
            & self._flow.inputs(call, lambda n: isinstance(n, ast.Attribute))
        ]

    def _wrong_random_arm(self) -> Fault | None:
        count = self._samples.n_arms
        for call in self._random_arms() if self._rule.chances_to_explore([1]) is not None else ():
            drawn = [str(each[-1]) for each in self._samples.raw.get(call, {}).values()]
            if (1 - 1 / count) ** len(drawn) < 0.05 and len(set(drawn)) < count:
                return Fault(call, reason="its random arm is not drawn from all the arms")
        return None


def _is_reversed(score: ast.AST, test: ast.AST) -> bool:
    if not isinstance(test, ast.Compare):
        return False
    return isinstance(test.ops[0], ast.Lt | ast.LtE) == (test.left is score)
