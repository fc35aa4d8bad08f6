"""Keeping the policy files that earlier releases wrote correct, without changing them on disk."""

import ast
import hashlib
from types import ModuleType

# Version 1's copy of Bayes-UCB has a faster `choose` that ignores any edit to `index`.
_OPENING = "The arm that `best(index(t))` gives, sooner"
_DIGEST = "dde90c2fc7e2da0a92a5f2e1f3671abedfddd0081203e4ccb67ebe048a0d2e4b"


def drop_released_shortcut(module: ModuleType, text: str) -> None:
    """Remove that method from the loaded class, unless the user has edited it."""
    for node in ast.parse(text).body if _OPENING in text else ():
        for member in node.body if isinstance(node, ast.ClassDef) else ():
            letters = "".join((ast.get_source_segment(text, member) or "").split())
            if (
                isinstance(node, ast.ClassDef)
                and hashlib.sha256(letters.encode()).hexdigest() == _DIGEST
            ):
                del vars(module)[node.name].choose
