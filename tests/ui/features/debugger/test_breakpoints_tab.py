import math

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from bandit_gui.model import play, preset
from bandit_gui.model.simulation.breakpoints import BREAKPOINT_KINDS, Breakpoint
from bandit_gui.ui.features.debugger.edits import add_breakpoint


def pulls_of(document, arm):
    return (np.flatnonzero(play(document.experiment).history.arms == arm) + 1).tolist()


def choose(picker, data):
    picker.choose(data)
    picker.activated.emit(picker.currentIndex())


def test_panes_come_when_asked_for_and_leave_while_presenting(window, debugger, press, until):
    step, before = window.step, window.step.columns.sizes()
    assert not debugger.is_shown
    press("F12")
    editor = debugger.panes.code.editor
    assert editor.isVisible() and step.arms.isVisible() and not step.left.isVisible()
    assert editor.width() > 550 and window.size().toTuple() == (1280, 720)
    window.appearance.present(True, full_screen=False)
    assert not editor.isVisible() and step.regret.isVisible()
    window.appearance.present(False, full_screen=False)
    window.show_view("step")
    assert editor.isVisible() and not step.left.isVisible()
    press("F12")
    until(lambda: step.columns.sizes() == pytest.approx(before, abs=3))
    assert step.regret.isVisible() and not editor.isVisible()


def test_a_slot_that_is_filled_while_debugging_shows_afterwards(window, debugger, press):
    chart = QLabel("Another setting's chart")
    press("F12")
    window.step.fill_slot("lower", chart)
    assert debugger.panes.tools.isVisible() and not chart.isVisible()
    press("F12")
    assert chart.isVisible() and not window.step.regret.isVisible()


def test_a_mistake_is_explained_as_it_is_typed_and_adds_nothing(debugger, document, press):
    press("Ctrl+B")
    tab = debugger.panes.breakpoints
    QTest.keyClicks(tab.field, "count[1] < 5")
    assert "did you mean 'counts'" in tab.error_text.text()
    press("Return")
    assert not document.experiment.breakpoints
    tab.field.setText("t % 50 == 0")
    assert not tab.error_text.isVisible()
    press("Return", "F8", "F8")
    assert debugger.panes.message.text() == "Stopped in round 100: t % 50 == 0"
    press("Ctrl+Z")
    assert not document.experiment.breakpoints


def test_an_unfinished_change_does_not_reach_the_next_file(debugger, document, show):
    point = Breakpoint("round", round=7)
    show(preset().but(breakpoints=[point]))
    tab = debugger.open("Breakpoints").breakpoints
    tab.record_list.opened.emit(point)
    show(preset("greedy-trap").but(breakpoints=[point]))
    tab.field.setText("9")
    tab.add_button.click()
    assert document.experiment.breakpoints == (point, point.but(round=9))


def test_the_form_makes_every_kind(debugger, document):
    tab = debugger.open("Breakpoints").breakpoints
    kinds = set(BREAKPOINT_KINDS) - {"line", "python"}
    for kind in kinds:
        choose(tab.kind, kind)
        tab.field.setText("t > 7" if kind == "expression" else "7")
        tab.add_button.click()
    assert {point.kind for point in document.experiment.breakpoints} == kinds


def test_running_to_hits_both_ways_and_their_marks(window, document, playback, press, until):
    rounds = pulls_of(document, 1)
    add_breakpoint(document, Breakpoint("arm", arm=1))
    press("F8", "F8", "F8")
    assert playback.frame.round == rounds[2]
    press("Shift+F8", "Shift+F8", "Shift+F8")
    assert playback.frame.round == rounds[0]
    assert "No breakpoint hits before" in window.workspace.notices.text("breakpoint")
    press("End")
    until(lambda: window.step.transport.timeline.hits.tolist() == rounds)


@pytest.mark.parametrize(("speed", "animate"), [(4, True), (300, False), (math.inf, False)])
def test_play_stops_at_each_hit(document, playback, go_to, until, speed, animate):
    for t in (21, 22):
        add_breakpoint(document, Breakpoint("round", round=t))
    go_to(20 if animate else 1)
    playback.animate = animate
    playback.set_speed(speed)
    for t in (21, 22):
        playback.play()
        until(lambda: not playback.playing)
        assert (playback.frame.round, playback.frame.reward) == (t, None)


def test_escape_stops_a_search_where_it_has_got_to(window, document, playback, until):
    document.edit(document.experiment.but(horizon=10_000_000), "Horizon")
    add_breakpoint(document, Breakpoint("expression", expression="t < 0"))
    window.commands["next-hit"].trigger()
    until(lambda: len(playback.run.history) > 500)
    assert window.step.transport.play.text() == "Stop"
    QTest.keyClick(window, Qt.Key.Key_Escape)
    until(lambda: not playback.busy)
    assert 1 < playback.frame.round < 10_000_000


def test_word_of_a_hit_goes_with_its_tab_and_its_run(debugger, document, press):
    panes = debugger.open("Breakpoints")
    add_breakpoint(document, Breakpoint("round", round=5))
    for leave in (lambda: panes.show_tab("Why"), lambda: press("Ctrl+Z")):
        document.edit(document.experiment.but(seed=document.experiment.seed + 1), "Seed")
        press("Home", "F8")
        assert panes.message.isVisible() and "round 5" in panes.message.text()
        leave()
        assert not panes.message.isVisible()


def test_hidden_true_means_stay_hidden(window, debugger, document, press, until):
    tab, timeline = debugger.open("Breakpoints").breakpoints, window.step.transport.timeline
    add_breakpoint(document, Breakpoint("suboptimal"))
    choose(tab.kind, "watch")
    tab.field.setText("true_means[3]")
    tab.add()
    press("End")
    until(lambda: len(timeline.hits))
    assert tab.record_list.entries[1].detail == "0.8000"
    press("T")
    assert not len(timeline.hits)
    assert all("hidden" in entry.detail for entry in tab.record_list.entries)


def test_a_value_that_the_users_code_does_not_show_is_pointed_out(debugger, document, load, go_to):
    load("class Rota:\n def select(self, t): return t % 4\n def update(self, arm, reward): pass")
    tab = debugger.open("Breakpoints").breakpoints
    add_breakpoint(document, Breakpoint("miss"))
    add_breakpoint(document, Breakpoint("expression", expression="index[1] > 0"))
    go_to(10)
    assert "no intervals" in tab.record_list.entries[0].detail
    assert "has no 'index'" in tab.record_list.entries[1].detail


def test_an_entry_can_be_disabled_changed_and_removed(debugger, document, press):
    tab = debugger.open("Breakpoints").breakpoints
    add_breakpoint(document, Breakpoint("round", round=5))
    tab.record_list.setFocus()
    press("Space")
    assert not document.experiment.breakpoints[0].enabled
    press("Return", "End", "0", "Return")
    assert document.experiment.breakpoints == (Breakpoint("round", round=50),)
    cross = QPoint(tab.record_list.viewport().width() - 10, 8)
    QTest.mouseClick(tab.record_list.viewport(), Qt.MouseButton.LeftButton, pos=cross)
    assert not document.experiment.breakpoints


def test_a_what_if_takes_one_gesture_and_can_be_removed(debugger, document, playback, press, go_to):
    def pick(words):
        press("W")
        next(a for a in debugger.what_if.actions() if words in a.text()).trigger()
        debugger.what_if.close()

    go_to(87)
    assert playback.frame.arm != 0
    pick("Drug A were pulled")
    assert playback.frame.arm == 0 and playback.frame.original_run.history.arms[86] != 0
    assert not debugger.is_shown
    debugger.what_if.pop_up()
    next(a for a in debugger.what_if.actions() if "Remove" in a.text()).trigger()
    debugger.what_if.close()
    assert not document.experiment.interventions and playback.frame.original_run is None


def test_the_what_if_tab_forces_a_reward_or_explains(debugger, playback, go_to):
    tab = debugger.open("What if").what_if
    go_to(10)
    tab.reward.setText("lots")
    tab.add_what_if()
    assert "not a number" in tab.error_text.text()
    tab.reward.setText("7")
    tab.add_what_if()
    assert playback.run.history.rewards[9] == 7
    assert [entry.text for entry in tab.record_list.entries] == ["Round 10: pay 7"]


def test_the_chart_over_time_shows_the_indices_and_takes_clicks(
    window, debugger, playback, go_to, until
):
    go_to(100)
    chart = debugger.open("Over time").over_time.chart
    until(lambda: len(chart.rounds) == 100)
    np.testing.assert_array_equal(chart.series["index"][86], playback.run.choice(87).index)
    assert window.step.charts()["arms over time"] is chart
    point = QPoint(round(chart.px(60)), round(chart.area.center().y()))
    QTest.mouseClick(chart.viewport(), Qt.MouseButton.LeftButton, pos=point)
    assert playback.frame.round == 60
    debugger.open("Why")
    assert "arms over time" not in window.step.charts()
