import csv
import errno
import itertools

import pytest

from bandit_gui.model.errors import InputError
from bandit_gui.ui.features.export.jobs import TableJob


def read(path):
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def endless(stream):
    for number in itertools.count():
        stream.write(f"{number}\n")


def test_the_history_is_the_rounds_on_show(window, press, choose, save_as, tmp_path):
    press("Right", "Right", "Right")
    choose("history")
    rows, history = read(save_as(tmp_path / "a.csv")), window.workspace.playback.run.history
    assert [int(row["arm"]) - 1 for row in rows] == history.arms[:3].tolist()
    assert float(rows[-1]["pseudo_regret"]) == history.pseudo_regret[2]
    window.commands["true-means"].setChecked(False)
    choose("history")
    assert list(read(save_as(tmp_path / "a.csv"))[0]) == ["round", "arm", "name", "reward"]


def test_the_window_lives_through_a_long_table_and_cancel_keeps_the_old_file(
    window, menu, press, choose, save_as, tmp_path, qtbot
):
    path = tmp_path / "old.csv"
    path.write_text("good")
    window.step.tables = lambda: {"endless": endless}
    choose("endless")
    save_as(path, wait=False)
    qtbot.waitUntil(menu.exporter.progress.isVisible)
    press("Right")
    assert window.workspace.playback.frame.round == 2
    assert "rows so far" in menu.exporter.progress.text.text()
    menu.exporter.progress.cancel.click()
    qtbot.waitUntil(lambda: list(tmp_path.iterdir()) == [path])
    assert path.read_text() == "good" and not menu.exporter.progress.isVisible()


def test_a_full_disk_is_named_and_leaves_nothing(tmp_path):
    def write(stream):
        stream.write("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(InputError, match="the disk is full"):
        TableJob(tmp_path / "a.csv", write).finish()
    assert not list(tmp_path.iterdir())
