from collections import Counter

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QScrollBar,
)

from bandit_gui.model import Bernoulli, preset
from bandit_gui.ui.core.theme import DARK, LIGHT, theme
from bandit_gui.ui.shell.main_window import VIEWS


def contrast(one, other):
    def luminance(name):
        channels = [int(name[i : i + 2], 16) / 255 for i in (1, 3, 5)]
        r, g, b = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05

    low, high = sorted((luminance(one), luminance(other)))
    return high / low


@pytest.mark.parametrize("colours", [LIGHT, DARK])
def test_colours_have_enough_contrast(colours):
    for text in (colours.ink, colours.muted, colours.accent, colours.warning, colours.danger):
        for ground in (colours.card, colours.window, colours.selection):
            assert contrast(text, ground) >= 4.5
    assert contrast(colours.on_accent, colours.accent) >= 4.5
    assert min(contrast(mark, colours.card) for mark in (*colours.series, colours.outline)) >= 3


def test_dark_colours_reach_the_charts(window, press, pixels):
    assert pixels(window.step.arms.chart).mean() > 200
    press("Ctrl+Shift+D")
    assert pixels(window.step.arms.chart).mean() < 70


def test_no_key_has_two_commands(window):
    keys = Counter(
        key.toString() for action in window.commands.values() for key in action.shortcuts()
    )
    assert [key for key, uses in keys.items() if uses > 1] == []


@pytest.mark.parametrize(
    ("presenting", "size"), [(False, (1280, 720)), (True, (1280, 720)), (True, (1024, 768))]
)
def test_every_view_fits_a_small_screen(window, qapp, presenting, size):
    window.appearance.present(presenting, full_screen=False)
    for name in VIEWS:
        window.show_view(name)
        window.resize(*size)
        qapp.processEvents()
        assert window.size().toTuple() == size, name


def test_presenting_puts_panels_away_and_enlarges_everything(window, show, qapp):
    frame = show(preset(), 87)
    window.appearance.present(True, full_screen=False)
    window.resize(1920, 1080)
    qapp.processEvents()
    assert not window.step.environment.isVisible()
    assert window.step.arms.reason.isVisible()
    assert window.step.arms.reason.text() == frame.choice.reason
    assert theme.font(0.8).pixelSize() >= 24
    assert theme.pen(theme.colour("ink"), 1).widthF() >= 3


def test_one_key_presents_and_escape_returns(window, press):
    press("F5")
    assert window.isFullScreen()
    press("Esc")
    assert not window.isFullScreen()
    assert window.step.environment.isVisible()


@pytest.mark.parametrize("name", VIEWS)
def test_controls_have_names_and_take_the_keyboard(window, qapp, name):
    window.show_view(name)
    qapp.processEvents()
    for kind in (QAbstractButton, QAbstractSlider, QComboBox, QLineEdit):
        for control in window.findChildren(kind):
            if control.isVisible() and not isinstance(control, QScrollBar):
                assert control.accessibleName() or control.text(), control
                grouped = isinstance(control, QAbstractButton) and control.group()  # by arrow keys
                assert grouped or control.focusPolicy() & Qt.FocusPolicy.TabFocus, control


def test_names_from_files_stay_text(window, show):
    name = "<img src=x><b>A & B</b>"
    show(
        preset().but(
            arms=[Bernoulli(0.5, name=name)] * 2, title=name, source=name, reward_name=name
        ),
        9,
    )
    assert window.step.why.title.text() == f"Why {name}?"
    showing = [each for each in window.findChildren(QLabel) if name in each.text()]
    assert {each.textFormat() for each in showing} == {Qt.TextFormat.PlainText}


def test_transport_keys_leave_a_hidden_run_alone(window, press):
    press("Ctrl+3", "Right", "End", "Space")
    assert window.workspace.playback.at_start
    assert not window.workspace.playback.playing


def test_leaving_a_presentation_does_not_stretch_the_window(window, qapp):
    for presenting in (True, False):
        window.appearance.present(presenting, full_screen=False)
        qapp.processEvents()
    assert window.size().toTuple() == (1280, 720)


@pytest.mark.parametrize("key", ["B", "."])
def test_a_clicker_blanks_the_screen_but_typing_does_not(window, playback, press, pixels, key):
    press("F5", key)
    assert pixels(window).max() == 0
    press("PgDown")
    assert pixels(window).mean() > 200 and playback.frame.round == 1
    press(key, key, "PgDown", "Esc")
    assert playback.frame.round == 2
    field = window.step.environment.editor.rows[0].name
    field.setFocus()
    press("End", key)
    assert field.text().upper().endswith(key) and pixels(window).mean() > 200


@pytest.mark.parametrize("key", ["F5", "Ctrl+Shift+D", "T", "Space", "F12", "Ctrl+R", "Right"])
def test_a_held_key_repeats_only_steps(window, key):
    (action,) = (a for a in window.commands.values() if QKeySequence(key) in a.shortcuts())
    runs, keys = [], QKeySequence(key)[0]
    action.triggered.connect(lambda: runs.append(key))
    for repeated in (False, True, True):
        event = QKeyEvent(QEvent.Type.KeyPress, keys.key(), keys.keyboardModifiers(), "", repeated)
        QApplication.sendEvent(window, event)
    assert len(runs) == (3 if key == "Right" else 1)


@pytest.mark.parametrize("debugger", [False, True])
@pytest.mark.parametrize("size", [(1366, 700), (683, 350)], ids=["laptop", "at a scale of 2"])
def test_the_largest_text_leaves_the_chart_and_step_on_a_small_screen(window, qapp, size, debugger):
    window.resize(*size)
    window.appearance.set_zoom(99)
    window.commands["debugger"].setChecked(debugger)
    for _ in range(3):
        qapp.processEvents()
    step = window.step.transport.step
    assert window.size().toTuple() == size
    assert step.visibleRegion().boundingRect() == step.rect()
    assert window.step.arms.chart.area.height() > theme.px(3)
