"""Finding the policy among a file's classes and functions, and its shape. Nothing is called."""

import ast
import inspect
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from types import FunctionType
from typing import Any

from bandit_gui.model.errors import PolicyError, unknown
from bandit_gui.model.user_code.adapters import arguments
from bandit_gui.model.user_code.adapters.arguments import Slot, signature, slots_of
from bandit_gui.model.user_code.adapters.shape import Argument, BanditShape, Shape, Signature
from bandit_gui.model.user_code.adapters.usage import Usage
from bandit_gui.model.user_code.analysis import names
from bandit_gui.model.user_code.analysis.flow import ATTRIBUTE, GLOBAL, Flow, called_name, node_of
from bandit_gui.model.user_code.analysis.names import Role

_PICKERS = ("max", "min", "index", "choice", "randint", "randrange", "integers", "sort", "where")
_DOCUMENTED = {"n_arms": Role.N_ARMS, "horizon": Role.HORIZON, "rng": Role.RNG}


def in_doubt(what: str, key: str, candidates: Collection[str]) -> PolicyError:
    message = f'{what} ({", ".join(candidates)}); choose one with {key} = "{[*candidates][-1]}"'
    return PolicyError(message, key=key, candidates=tuple(candidates))


def has_documented_shape(candidate: Any) -> bool:
    """Whether it is a class with `select(t)` and `update(arm, reward)`, or a subclass of ours."""
    for method, count in (("select", 1), ("update", 2)):
        function = getattr(candidate, method, None)
        if not inspect.isclass(candidate) or not callable(function):
            return False
        count += isinstance(inspect.getattr_static(candidate, method), FunctionType)
        try:
            inspect.signature(function).bind(*range(count))
        except TypeError:
            return False
        except ValueError:  # written in C
            pass
    return True


class Detector:
    """Works out the shape of one class or function. `variables` are the file's global variables."""

    def __init__(self, name: str, code: Any, variables: Collection[str] = ()) -> None:
        self.name, self.code, self._variables = name, code, variables
        self.flow = Flow(code)
        self._is_class = inspect.isclass(code)

    def shape(self, chosen: Mapping[str, str]) -> Shape | None:
        """None if it is no policy. `chosen` may name "select" and "update"; doubt raises."""
        shape = self._class_shape(chosen) if self._is_class else self._function_shape()
        if shape is None or (has_documented_shape(self.code) and not self._variables):
            return shape
        return replace(
            shape, globals={slot.name: slot.role for slot in self._globals(shape) if slot.role}
        )

    # Functions

    def _function_shape(self) -> Shape | None:
        slots = slots_of(self.code, "", self.flow)
        node = node_of(self.code)
        if bandit := self._bandit_among(slots):
            arguments.assign_set_up(slots, pulls=True)
            loops = self._loops(node, bandit)
            if self._needs_an_object(slots) or not (loops or self._picks(node)):
                return None
            shape = self._bandit_shape(bandit)
            return Shape(
                self.name,
                signature("", slots),
                bandit=shape,
                pulls_itself=True,
                loops=loops,
            )
        arguments.assign_select(slots)
        informed = any(slot.role in arguments.STATISTICS for slot in slots)
        named = names.verb_rank(self.name, names.SELECT_VERBS) > 0
        timed = any(slot.role in (Role.ROUND, Role.PULLS_SO_FAR) for slot in slots)
        if self._needs_an_object(slots) or not self._returns(node):
            return None
        fits = (informed and (named or self._returns_a_pick(node))) or (timed and named)
        return Shape(self.name, signature("", slots)) if fits else None

    # Classes

    @cached_property
    def _methods(self) -> list[str]:
        public = (name for name in dir(self.code) if not name.startswith("_"))
        found = (n for n in public if inspect.isroutine(inspect.getattr_static(self.code, n)))
        return [name for name in found if not self.is_abstract(name)]

    def _node(self, method: str) -> Any:
        return node_of(getattr(self.code, method))

    def _class_shape(self, chosen: Mapping[str, str]) -> Shape | None:
        for key, name in chosen.items():
            if not callable(getattr(self.code, name, None)):
                raise unknown(f"{key} method", name, self._methods)
        constructor = slots_of(self.code, "", self.flow)
        if has_documented_shape(self.code) and not chosen:
            return self._documented_shape(constructor)
        arguments.assign_set_up(constructor)
        if "update" not in chosen and (shape := self._pulling_shape(constructor, chosen)):
            return shape
        selects = {
            m: s for m in self._methods if (s := self._as_select(m, m == chosen.get("select")))
        }
        updates = {
            m: s for m in self._methods if (s := self._as_update(m, m == chosen.get("update")))
        }
        if not selects or not updates or inspect.isabstract(self.code):
            return None
        if any(
            self.is_abstract(m) and names.verb_rank(m, names.SELECT_VERBS) == 2
            for m in dir(self.code)
        ):
            return None  # a base class, whose subclasses choose
        update = chosen.get("update") or self._best("update", updates, names.UPDATE_VERBS, "learn")
        selects.pop(update, None)
        if not selects:
            return None
        select = chosen.get("select") or self._best("select", selects, names.SELECT_VERBS, "choose")
        if select not in selects or update not in updates:
            return None
        setup = self._setup({select, update}, constructor)
        if setup is None and self._needs_an_object(constructor):
            return None
        return Shape(
            self.name,
            selects[select],
            signature("", constructor),
            setup,
            updates[update],
            self._unpulled_bandit(constructor),
        )

    def _documented_shape(self, constructor: list[Slot]) -> Shape:
        """Whatever ran under the documented rules is called in the same way."""
        arguments.assign_set_up(constructor)
        for slot in constructor:
            unusual = slot.required or (slot.role is Role.N_ARMS and slot.usage.sizes_an_array)
            slot.role = _DOCUMENTED.get(slot.name, slot.role if unusual else None)
        select, update = self._as_select("select", True), self._as_update("update", True)
        if select is None or not select.takes(Role.ARM_LIST):
            select = Signature("select", (Argument("t", Role.ROUND, True),))
        if update is None or [a.role for a in update.arguments[:2]] != [Role.REWARD, Role.ARM]:
            update = Signature(
                "update", (Argument("arm", Role.ARM, True), Argument("reward", Role.REWARD, True))
            )
        told = any(slot.role in (Role.N_ARMS, Role.ARM_LIST, Role.BANDIT) for slot in constructor)
        setup = None if told else self._setup({"select", "update"}, constructor, needs_size=True)
        return Shape(
            self.name,
            select,
            signature("", constructor),
            setup,
            update,
            self._unpulled_bandit(constructor),
        )

    def _pulling_shape(self, constructor: list[Slot], chosen: Mapping[str, str]) -> Shape | None:
        """A class with a method that pulls. The outermost one is the code as its author runs it."""
        found: dict[str, tuple[list[Slot], Slot]] = {}
        for method in self._methods:
            slots = slots_of(self.code, method, self.flow)
            bandit = self._bandit_among([*constructor, *slots], self._node(method))
            if bandit is not None and self._picks(self._node(method)):
                arguments.assign_set_up(slots, pulls=True)
                arguments.assign_select(
                    [slot for slot in slots if slot.role is None and slot.suggests(Role.ROUND)]
                )
                if not self._needs_an_object(slots):
                    found[method] = slots, bandit
        if not found or chosen.get("select", next(iter(found))) not in found:
            return None
        playing = [m for m in found if names.verb_rank(m, names.SETUP_VERBS) == 0] or list(found)
        method = chosen.get("select") or self._best("select", playing, "run play simulate", "play")
        slots, bandit = found[method]
        if bandit in constructor or any(slot.role is Role.N_ARMS for slot in constructor):
            arguments.assign_set_up(constructor, pulls=True)
        setup = self._setup({method, *self._called_by(method)}, constructor)
        if self._needs_an_object(constructor):
            return None
        loops = self._loops(self._node(method), bandit)
        return Shape(
            self.name,
            signature(method, slots),
            signature("", constructor),
            setup,
            None,
            self._bandit_shape(bandit),
            True,
            loops,
        )

    def _as_select(self, method: str, chosen: bool) -> Signature | None:
        slots, node = slots_of(self.code, method, self.flow), self._node(method)
        arguments.assign_select(slots)
        free = [slot for slot in slots if slot.required and slot.role is None]
        if chosen and len(free) == len(slots) == 1 and not free[0].usage.is_sequence:
            free.pop().role = Role.ROUND
        named = names.verb_rank(method, names.SELECT_VERBS) > 0
        fits = chosen or (self._returns(node) and (named or self._returns_a_pick(node)))
        settings = all(names.means_parameter(slot.name, "epsilon") for slot in free)
        return signature(method, slots) if fits and (settings or chosen) else None

    def _as_update(self, method: str, chosen: bool) -> Signature | None:
        slots, node = slots_of(self.code, method, self.flow), self._node(method)
        arguments.assign_update(slots)
        update = signature(method, slots)
        if node is not None and node.args.vararg and not update.takes(Role.REWARD):
            update = arguments.with_reward(update) if update.takes(Role.ARM) else update
        if not update.takes(Role.REWARD) or any(s.required and s.role is None for s in slots):
            return None
        named = names.verb_rank(method, names.UPDATE_VERBS) > 0
        clear = update.takes(Role.ARM) or any(slot.suggests(Role.REWARD) for slot in slots)
        if not (chosen or ((named or clear) and (node is None or self._changes_state(node)))):
            return None
        if node is not None and any(s.role is Role.ARM and not s.usage.reads for s in slots):
            ignored = (
                replace(a, role=Role.NONE) if a.role is Role.ARM else a for a in update.arguments
            )
            return (
                replace(update, arguments=tuple(ignored)) if self._changes_state(node) else update
            )
        return update

    def _setup(
        self, taken: set[str], constructor: list[Slot], *, needs_size: bool = False
    ) -> Signature | None:
        """A method to call after the constructor, whose other required arguments then get None."""
        found = {}
        for method in sorted(set(self._methods) - taken):
            slots = slots_of(self.code, method, self.flow)
            arguments.assign_set_up(slots)
            sized = any(
                s.required and s.role in (Role.N_ARMS, Role.ARM_LIST, Role.BANDIT) for s in slots
            )
            rank = names.verb_rank(method, names.SETUP_VERBS)
            called = method in self._called_by("__init__")
            usable = all(slot.role for slot in slots if slot.required) and self._changes_state(
                self._node(method)
            )
            if (
                usable
                and not called
                and (
                    (sized and (rank or not self._returns(self._node(method))))
                    or (rank == 2 and not needs_size)
                )
            ):
                found[sized, rank, method] = signature(method, slots)
        for slot in (each for each in constructor if each.required and each.role is None):
            if found and not slot.usage.is_a_number:
                slot.role = Role.NONE
            elif not found and slot.usage.is_sequence:
                slot.role = slot.suggests(Role.COUNTS, Role.MEANS, Role.SUMS, Role.FAILURES)
        return found[max(found)] if found else None

    def _best(self, key: str, methods: Collection[str], verbs: str, doing: str) -> str:
        """The one method that no other calls, or else the one with the plainest name."""
        outer = [m for m in methods if not any(m in self._called_by(o) for o in methods if o != m)]
        named = [m for m in methods if names.verb_rank(m, verbs) == 2]
        pool = (
            [m for m in outer if m in named]
            or (named if key == "update" or doing == "choose" else [])
            or outer
            or list(methods)
        )
        top = max(names.verb_rank(method, verbs) for method in pool)
        best = [method for method in pool if names.verb_rank(method, verbs) == top]
        if len(best) > 1:
            raise in_doubt(f"{self.name} has several methods that could {doing}", key, best)
        return best[0]

    # What the syntax shows. A function with no source gets the benefit of the doubt.

    def _within(self, node: Any) -> list[ast.AST]:
        """All the syntax that a function runs, through its calls."""
        functions, nodes = [node] if node else [], []
        for function in functions:
            nodes += (own := list(ast.walk(function)))
            callees = (callee for each in own for callee in self.flow.callees(each))
            functions += [each for each in dict.fromkeys(callees) if each not in functions]
        return nodes

    def _called_by(self, method: str) -> set[str]:
        return {called_name(node) for node in self._within(self._node(method))}

    def is_abstract(self, method: str) -> bool:
        function = getattr(self.code, method, None)
        body = getattr(node_of(function), "body", None) if inspect.isroutine(function) else None
        return isinstance(body, list) and all(
            isinstance(each, ast.Pass | ast.Raise)
            or (
                (
                    isinstance(each, ast.Expr | ast.Return)
                    and not isinstance(getattr(each.value, "value", each.value), ast.AST)
                )
                and not (
                    isinstance(each, ast.Return)
                    and isinstance(getattr(each.value, "value", None), int)
                )
            )
            for each in body
        )

    def _returns(self, node: Any) -> bool:
        return node is None or bool(self.flow.returned(node))

    def _returns_a_pick(self, node: Any) -> bool:
        if node is None:
            return True
        values = self.flow.returned(node)
        if any(
            isinstance(
                value,
                ast.Tuple | ast.Dict | ast.JoinedStr | ast.Attribute | ast.BinOp | ast.ListComp,
            )
            for value in values
        ):
            return False
        own = set(self._within(node))
        return any(_is_pick(each) for value in values for each in self.flow.inputs(value) & own)

    def _picks(self, node: Any) -> bool:
        return any(_is_pick(each) or isinstance(each, ast.Compare) for each in self._within(node))

    def _changes_state(self, node: Any) -> bool:
        return node is None or any(
            (isinstance(each, ast.Attribute | ast.Subscript) and isinstance(each.ctx, ast.Store))
            or (isinstance(each, ast.Expr) and called_name(each.value) not in ("", "print"))
            for each in self._within(node)
        )

    def _loops(self, node: Any, bandit: Slot) -> bool:
        """Whether the pulls lie in a loop, so that one call plays many rounds."""
        loops = (each for each in self._within(node) if isinstance(each, ast.For | ast.While))
        return any(set(bandit.usage.pulls) & set(self._within(loop)) for loop in loops)

    @staticmethod
    def _needs_an_object(slots: list[Slot]) -> bool:
        """A function that is handed a policy runs experiments, and is no policy itself."""
        bandits = [slot for slot in slots if slot.role is Role.BANDIT]
        return len(bandits) > 1 or any(
            s.required and s.role is None and s.usage.has_methods for s in slots
        )

    # The bandit and the globals

    @cached_property
    def _global_slots(self) -> list[Slot]:
        keys = (key for key in self.flow.reads if key[0] is GLOBAL)
        return [Slot(key[1], Usage(self.flow, key), required=False) for key in keys]

    def _bandit_among(self, slots: list[Slot], node: Any = None) -> Slot | None:
        """The argument through which the code pulls, or else a global that plainly is a bandit."""
        own = set(self._within(node or node_of(self.code)))
        for slot in slots:
            if not (
                slot.suggests(Role.RNG, Role.SEED) or names.names_a_policy(slot.name)
            ) and own & set(slot.usage.pulls):
                return slot
        for slot in self._global_slots:
            if own & set(slot.usage.pulls) and not slot.name[0].isupper():
                method = slot.usage.method_of(slot.usage.pulls[0])
                words = set(names.words_of(method or slot.name))
                if (
                    (slot.name in self._variables or not method)
                    and words & {"pull", "reward", "bandit", "step", "play"}
                    and not slot.suggests(Role.RNG)
                ):
                    return slot
        return None

    def _unpulled_bandit(self, constructor: list[Slot]) -> BanditShape:
        bandit = next((slot for slot in constructor if slot.role is Role.BANDIT), None)
        return BanditShape() if bandit is None else self._bandit_shape(bandit)

    def _bandit_shape(self, bandit: Slot) -> BanditShape:
        bandit.role = Role.BANDIT
        usage, parents = bandit.usage, self.flow.parents
        members = {
            p.attr: Usage(self.flow, (ATTRIBUTE, p.attr))
            for n in usage.reads
            if isinstance(p := parents[n], ast.Attribute)
        }
        returns = None
        for call in usage.pulls:
            if isinstance(target := getattr(parents[call], "targets", [None])[0], ast.Tuple):
                named = [
                    names.suggests(getattr(each, "id", ""), Role.REWARD) for each in target.elts
                ]
                returns = named.index(True) if any(named) else int(len(named) > 3), len(named)
        return BanditShape(
            usage.method_of(usage.pulls[0]) if usage.pulls else "",
            frozenset(name for name, member in members.items() if member.is_sequence),
            frozenset(name for name, member in members.items() if member.sizes_an_array),
            returns,
            usage.required_class,
        )

    def _globals(self, shape: Shape) -> list[Slot]:
        """A script keeps the size of its own bandit in globals, which must follow ours."""
        slots = [s for s in self._global_slots if s.name in self._variables and s.role is None]
        for slot in slots:
            if slot.suggests(Role.N_ARMS) and (
                slot.usage.sizes_an_array or slot.usage.limited_loops or len(slot.name) > 1
            ):
                slot.role = Role.ARM_LIST if slot.usage.is_sequence else Role.N_ARMS
            elif slot.suggests(Role.HORIZON) and shape.loops and slot.usage.limited_loops:
                slot.role = Role.HORIZON
        return self._global_slots


def _is_pick(node: ast.AST) -> bool:
    return any(word in called_name(node).lower() for word in _PICKERS)


def find_policy(detectors: list[Detector], chosen: Mapping[str, str], file: str) -> Detector | None:
    """The only policy among a file's classes and functions. Doubt raises."""
    shapes: dict[Detector, Shape | None] = {}  # None where its methods are in doubt
    for detector in detectors:
        if all(hasattr(detector.code, method) for method in chosen.values()):
            try:
                if shape := detector.shape(chosen):
                    shapes[detector] = shape
            except PolicyError:
                shapes[detector] = None
    found = list(shapes)
    for user, shape in shapes.items():
        for used, other in shapes.items():
            if used is not user and (GLOBAL, used.name) in user.flow.reads:
                helper = other is not None and other.constructor is None and not other.loops
                runs_it = (
                    shape is not None
                    and shape.pulls_itself
                    and not (
                        inspect.isclass(user.code)
                        and inspect.isclass(used.code)
                        and issubclass(user.code, used.code)
                    )
                )
                dropped = used if helper else user if runs_it else None
                found = [each for each in found if each is not dropped] or found
    if len(found) > 1:
        raise in_doubt(f"{file} has several policies", "class", [each.name for each in found])
    return found[0] if found else None
