"""The text that "Write your own" starts from."""

import ast
import dataclasses
import inspect
import sys
from importlib import resources

from bandit_gui.model.policies.base import Policy

# A copy is about to be edited: the original's name, theorems and account of itself will not hold.
_LEFT_OUT = {"kind", "title", "group", "idea", "formula", "unit_rewards", "bounds"}
_LEFT_OUT |= {"justify", "reason", "working", "bonus_working"}

_HEADER = '''"""A copy of {title}, yours to change.

Arrays have shape (arms, runs), so the same lines play one run or a thousand at once.
You can use self.counts, self.sums, self.means, self.n_arms and self.horizon.
"""
'''


def starting_text(policy: Policy | None = None) -> str:
    """A working file: the plain-class template, or a copy of a built-in with its settings."""
    if policy is None:
        return (resources.files("bandit_gui.resources") / "policies/template.py").read_text("utf-8")
    cls = type(policy)
    module = sys.modules[cls.__module__]
    source = inspect.getsource(module)
    lines, tree = source.splitlines(), ast.parse(source)
    definitions = {_name(node): node for node in tree.body}
    original = definitions[cls.__name__]
    assert isinstance(original, ast.ClassDef)

    bases = ", ".join(ast.unparse(base) for base in original.bases)
    parts = [_settings(policy)] if policy.parameters() else []
    for node in original.body:
        name = _name(node)
        if name not in _LEFT_OUT and name not in policy.parameters():
            parts.insert(0 if isinstance(node, ast.Expr) else len(parts), _text(node, lines))
    blocks = [f"@dataclass\nclass My{cls.__name__}({bases}):\n" + "\n\n".join(parts)]

    # Bring along the functions and constants of the same file, where the formula often is.
    wanted, seen = sorted(_names_in(blocks[0])), set()
    while wanted:
        name = wanted.pop()
        helper = definitions.get(name)
        if name not in seen and isinstance(helper, ast.FunctionDef | ast.Assign):
            blocks.insert(0, _text(helper, lines))
            wanted += sorted(_names_in(blocks[0]))
        seen.add(name)

    imports = [text for node in tree.body if (text := _import(node, seen))]
    if classes := [n for n in sorted(seen) if isinstance(definitions.get(n), ast.ClassDef)]:
        imports.append(f"from {module.__name__} import {', '.join(classes)}")
    head = _HEADER.format(title=policy.title) + "\n" + "\n".join(imports)
    return "\n\n\n".join([head, *blocks]) + "\n"


def _settings(policy: Policy) -> str:
    types = {field.name: field.type for field in dataclasses.fields(policy)}
    return "\n".join(
        f"    {key}: {inspect.formatannotation(types[key])} = {getattr(policy, key)!r}"
        f"  # {about.meaning}"
        for key, about in policy.parameters().items()
    )


def _name(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return ""


def _text(node: ast.stmt, lines: list[str]) -> str:
    """A statement as it was written, with its decorators and comments."""
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    while lines[first - 2].lstrip().startswith("#"):
        first -= 1
    return "\n".join(lines[first - 1 : node.end_lineno])


def _names_in(text: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)}


def _import(node: ast.stmt, used: set[str]) -> str:
    """An import statement cut down to the names in use; empty if there are none."""
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return ""
    node.names = [a for a in node.names if (a.asname or a.name).partition(".")[0] in used]
    return ast.unparse(node) if node.names else ""
