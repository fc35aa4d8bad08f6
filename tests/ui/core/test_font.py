"""The app's own font has every sign that the app writes, since a system's fonts may not."""

import ast
from pathlib import Path

from PySide6.QtGui import QRawFont

ROOT = Path(__file__).parents[3]


def strings_in(file):
    nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (
        node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings
    )
    return "".join(node.value for node in constants if isinstance(node.value, str))


def test_no_text_needs_another_font(qapp):
    texts = {file: strings_in(file) for file in ROOT.glob("bandit_gui/**/*.py")}
    for pattern in ("*/*.lesson", "*/*.bandit", "*/*.md"):
        texts |= {file: file.read_text("utf-8") for file in (ROOT / "resources").glob(pattern)}
    font = QRawFont(str(min((ROOT / "resources/fonts").glob("*.[ot]tf"))), 12)
    missing = {
        (file.name, sign)
        for file, text in texts.items()
        for sign in set(text)
        if sign.isprintable() and not font.supportsCharacter(ord(sign))
    }
    assert not missing and not font.supportsCharacter(ord("✕"))
