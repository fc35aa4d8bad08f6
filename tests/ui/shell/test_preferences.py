import json
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QPushButton, QSplitter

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


def test_the_hint_shows_until_the_lessons_have_been_opened(start):
    def hinted(window):
        buttons = window.findChildren(QPushButton)
        return [each for each in buttons if each.isVisible() and "New to bandits" in each.text()]

    start().close()
    window = start()
    hinted(window)[0].click()
    assert window.sidebar is not None and not hinted(window)
    window.close()
    assert not hinted(start())


def test_opened_lessons_stay_in_the_contents_until_they_are_removed(start, tmp_path):
    def contents():
        window = start()
        window.commands["view-lessons"].trigger()
        return window, [entry.lesson.title for entry in window.sidebar.contents.entries[-2:]]

    window = start()
    for name in ("one", "two", "one"):
        path = tmp_path / f"{name}.lesson"
        path.write_text(f'title = "{name}"\n[[page]]\ntitle = "Page of {name}"\n')
        window.files.open(path)
    window.close()
    path.rename(tmp_path / "away")
    window, titles = contents()
    assert titles[1] == "two" and titles[0] != "one"
    window.close()
    (tmp_path / "away").rename(path)
    window, titles = contents()
    assert titles == ["one", "two"]
    window.sidebar.contents.entries[-1].click()
    assert window.sidebar.page_text.accessibleName() == "Page of two"
    window.sidebar.contents_button.click()
    window.sidebar.contents.entries[-1].parent().findChildren(QPushButton)[-1].click()
    window.close()
    assert contents()[1][1] == "one"
