"""New, Open, Save and Quit, through their keys and dialogs."""

import errno
import os
import threading

import pytest
from numpy.testing import assert_array_equal
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QFileOpenEvent
from PySide6.QtTest import QTest

from bandit_gui.model import dumps, load, preset
from bandit_gui.model.formats.saving import Work, open_work, save_work
from bandit_gui.ui.features.files.recent import RecentMenu
from bandit_gui.ui.shell.launch import FileOpenEvents


@pytest.fixture
def trap(tmp_path):
    path = tmp_path / "trap & co.BANDIT"
    save_work(path, Work(preset("greedy-trap")))
    return path


@pytest.fixture
def slow_disk(monkeypatch):
    """Writes end only once this event is set."""
    gate = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: gate.wait(30))
    yield gate
    gate.set()


def test_saved_work_reopens_where_it_was(window, document, press, answering, tmp_path):
    playback = window.workspace.playback
    press("Ctrl+R", *["Right"] * 6, "Shift+Right")
    rewards, path = playback.run.history.rewards.copy(), tmp_path / "sigma 0.5.bandit"
    assert window.isWindowModified()
    answering(lambda: press("Ctrl+S"), tmp_path / "sigma 0.5")
    assert not window.isWindowModified() and window.windowTitle().startswith(path.name)
    answering(lambda: press("Ctrl+N"))
    assert (document.path, document.experiment, playback.frame.round) == (None, preset(), 1)
    answering(lambda: press("Ctrl+O"), path)
    playback.finish_pending()
    assert (playback.frame.round, playback.frame.phase.name) == (7, "REWARD")
    assert_array_equal(playback.run.history.rewards, rewards)


@pytest.mark.parametrize("answer", ["Cancel", "Don't save", "Save"])
def test_quitting_asks_about_unsaved_work(window, files, edit, press, answering, trap, answer):
    answering(lambda: files.open(trap))
    edit(77)
    assert trap.name in answering(lambda: press("Ctrl+Q"), answer)
    assert window.isVisible() == (answer == "Cancel")
    assert (load(trap).seed == 77) == (answer == "Save")


def test_reopening_a_file_shows_what_was_just_saved_in_it(files, document, edit, answering, trap):
    answering(lambda: files.open(trap))
    edit(77)
    answering(lambda: files.open(trap), "Save")
    assert document.experiment.seed == 77 and not document.undo_stack.canUndo()


def test_quit_ends_the_file_menu(window):
    assert window.commands.menus["File"].actions()[-1] is window.commands["quit"]


def test_a_value_still_being_typed_is_saved(window, files, press, answering, trap):
    answering(lambda: files.open(trap))
    field = window.step.environment.fields["seed"]
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, "41")
    answering(lambda: press("Ctrl+S"))
    assert load(trap).seed == 41 and not window.isWindowModified()


def test_a_bad_file_is_explained_and_costs_nothing(files, document, edit, answering, trap):
    trap.write_text("horizon = 1,000")
    edit(77)
    assert "line 1" in answering(lambda: files.open(trap), "OK")
    assert document.experiment.seed == 77 and document.modified


def test_a_failed_save_keeps_window_work_and_file(
    window, files, edit, press, answering, trap, monkeypatch
):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    answering(lambda: files.open(trap))
    before = trap.read_bytes()
    edit(77)
    monkeypatch.setattr(os, "fsync", full)
    assert "The disk is full" in answering(lambda: press("Ctrl+Q"), "Save", "Close")
    assert window.isVisible() and window.isWindowModified() and trap.read_bytes() == before


def test_an_edit_during_a_save_stays_unsaved(files, document, edit, qtbot, tmp_path, slow_disk):
    edit(1)
    files.save_to(path := tmp_path / "a.bandit")
    qtbot.waitUntil(files.progress.isVisible)
    edit(2)
    slow_disk.set()
    files.finish_pending()
    assert (load(path).seed, document.path, document.modified) == (1, path, True)
    assert not files.progress.isVisible()


def test_a_late_save_does_not_claim_the_next_document(files, document, tmp_path, slow_disk):
    files.save_to(tmp_path / "a.bandit")
    document.open(Work(preset("greedy-trap")), scratch=True)
    slow_disk.set()
    files.finish_pending()
    assert document.path is None and document.scratch


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_slow_opening_spares_edits(files, document, edit, answering, qtbot, trap, cancelled):
    gate = threading.Event()
    files.load(trap, lambda: gate.wait(30) and open_work(trap))
    qtbot.waitUntil(files.progress.isVisible)
    edit(77)
    if cancelled:
        files.progress.cancel.click()
    answering(gate.set, *([] if cancelled else ["Cancel"]))
    assert (document.experiment.seed, document.path) == (77, None)


def test_a_file_changed_elsewhere_is_replaced_only_on_request(files, edit, press, answering, trap):
    answering(lambda: files.open(trap))
    edit(77)
    trap.write_text(dumps(preset().but(seed=5)))
    assert "changed outside" in answering(lambda: press("Ctrl+S"), "Cancel")
    assert load(trap).seed == 5
    answering(lambda: press("Ctrl+S"), "Replace")
    answering(lambda: press("Ctrl+S", "Ctrl+S"))
    assert load(trap).seed == 77


def test_saving_makes_a_scratch_document_a_normal_one(document, edit, press, answering, tmp_path):
    document.open(Work(preset()), scratch=True)
    answering(lambda: press("Ctrl+S"), tmp_path / "mine")
    edit(77)
    assert document.modified and document.path == tmp_path / "mine.bandit"


def test_recent_files_reopen(window, files, document, answering, trap):
    answering(lambda: files.open(trap))
    answering(files.new)
    menu = window.findChild(RecentMenu)
    menu.aboutToShow.emit()
    assert "trap && co" in menu.actions()[0].text()
    answering(menu.actions()[0].trigger)
    assert document.path == trap


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # older Qt has only this constructor
def test_dropped_files_go_by_suffix(window, document, qapp, qtbot, trap):
    def drop(path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
        keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPoint(640, 300), actions, data, *keys)  # on the arms chart
            qapp.sendEvent(window.windowHandle(), event)
            assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction

    window.files.openers[".other"] = (seen := []).append
    drop(other := trap.with_suffix(".Other"))
    drop(trap)
    qtbot.waitUntil(lambda: document.path == trap)
    assert seen == [other]


def test_the_desktop_can_send_a_file(files, document, qapp, qtbot, trap):
    qapp.installEventFilter(desktop := FileOpenEvents(files))
    qapp.sendEvent(qapp, QFileOpenEvent(str(trap)))
    qapp.removeEventFilter(desktop)
    qtbot.waitUntil(lambda: document.path == trap)


def test_the_command_line_sent_again_is_not_opened_again(files, document, qapp, qtbot, trap):
    qapp.installEventFilter(desktop := FileOpenEvents(files, ["-m", "bandit_gui", str(trap)]))
    for name in ("bandit_gui", str(trap)):
        qapp.sendEvent(qapp, QFileOpenEvent(name))
    qapp.processEvents()
    files.finish_pending()
    assert document.path is None and qapp.activeModalWidget() is None
    qapp.sendEvent(qapp, QFileOpenEvent(str(trap)))  # now the user has double-clicked it
    qapp.removeEventFilter(desktop)
    qtbot.waitUntil(lambda: document.path == trap)


def test_save_and_save_as_keep_the_opened_files_comments(window, files, edit, answering, tmp_path):
    save_work(path := tmp_path / "a.bandit", Work(preset()))
    path.write_text("# For week 3\n\n" + path.read_text("utf-8"), "utf-8")
    answering(lambda: files.open(path))
    edit(11)
    answering(window.commands["save"].trigger)
    copy = tmp_path / "b.bandit"
    answering(lambda: files.save_to(copy))
    for each in (path, copy):
        assert each.read_text("utf-8").startswith("# For week 3\n") and load(each).seed == 11
