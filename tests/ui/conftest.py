"""The real window, off screen. pytest-qt fails a test on any exception in a slot or a paint."""

import os

os.environ["QT_QPA_PLATFORM"] = "offscreen"

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from bandit_gui.ui.app import build_window


@pytest.fixture
def window(qapp, qtbot):
    """At 1280×720, active so that shortcuts work, with steps that take no time."""
    window = build_window()
    window.resize(1280, 720)
    window.commands["animate"].setChecked(False)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    yield window
    window.may_close = lambda: True
    window.close()
    window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def press(window, qapp):
    """Press keys such as "Ctrl+Z" on whatever has the focus, and let the run catch up."""

    def press(*keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            target = qapp.focusWidget() or window
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
            window.view.settle()
            qapp.processEvents()

    return press
