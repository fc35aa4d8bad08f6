import json
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QSplitter

from bandit_gui.ui.app import build_window
from bandit_gui.ui.shell.preferences import Preferences


@pytest.fixture
def start(qapp, tmp_path):
    windows = []

    def start():
        windows.append(window := build_window())
        Preferences(window, tmp_path)
        window.show()
        qapp.processEvents()
        return window

    yield start
    for window in windows:
        window.close()
        window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def compare_panes(window, qapp):
    document = window.workspace.document
    document.edit(document.experiment.but(runs=2), "Fewer runs")
    document.undo_stack.setClean()
    window.show_view("compare")
    window.resize(1280, 720)
    qapp.processEvents()
    return window.findChild(QSplitter, "compare")


def test_preferences_and_panes_of_later_views_persist(start, qapp):
    first = start()
    for name in ("dark", "animate", "bound", "larger", "faster", "true-means", "predict"):
        first.commands[name].trigger()
    compare_panes(first, qapp).moveSplitter(450, 1)
    first.close()
    second = start()
    on = second.workspace.is_on
    assert on("dark") and on("bound") and not second.workspace.playback.animate
    assert on("true-means") and not on("predict")
    assert (second.appearance.zoom, second.workspace.playback.speed) == (1, 4)
    assert compare_panes(second, qapp).sizes()[0] == pytest.approx(450, abs=12)


def test_two_copies_keep_each_others_changes(start):
    copies = start(), start()
    for window, name in zip(copies, ("bound", "realised"), strict=True):
        window.commands[name].trigger()
        window.files.remember(Path(name))
        window.close()
    third = start()
    assert third.workspace.is_on("bound") and third.workspace.is_on("realised")
    assert third.files.recent == [Path("realised"), Path("bound")]


WRONG = {"dark": "no", "zoom": [], "speed": {}, "recent": [1, None], "panes of step": [1e99, 0, 0]}


@pytest.mark.parametrize(
    "content",
    [
        b"\xff\x00{",
        b"[" * 9_999,
        json.dumps(WRONG | {"window": [9_000, 9_000, 9_000, 9_000]}).encode(),
    ],
    ids=["binary", "nested", "wrong values"],
)
def test_damaged_settings_do_not_stop_a_start(start, tmp_path, content):
    (tmp_path / "settings.json").write_bytes(content)
    window = start()
    room = window.screen().availableGeometry()
    assert not window.workspace.is_on("dark")
    assert room.intersects(window.geometry()) and window.height() <= room.height()
    window.commands["bound"].trigger()
    window.close()
    assert json.loads((tmp_path / "settings.json").read_text())["bound"] is True
