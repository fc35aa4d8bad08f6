"""Editing, waiting, cancelling, sweeping and opening runs."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit, QPushButton, QSlider

from bandit_gui.model import Gaussian, policy
from bandit_gui.model.comparison.compare import compare
from bandit_gui.model.formats.saving import Work
from bandit_gui.model.policies.python import PythonPolicy
from bandit_gui.model.simulation.experiment import Intervention
from bandit_gui.model.simulation.sweep import Sweep
from bandit_gui.ui.views.compare.sweep_bar import SweepDialog

FIXED_ARM = """
class Fixed:
    def __init__(self, n_arms, horizon, rng):
        pass

    def select(self, t):
        return {arm}

    def update(self, arm, reward):
        pass
"""


def results(view):
    view.finish_pending()
    return view.comparison_runner.comparison().results


def pick(picker, text):
    picker.setCurrentIndex(place := picker.findText(text))
    assert place >= 0
    picker.activated.emit(place)


def answer(window, text):
    buttons = window.notice_bar.findChildren(QPushButton)
    next(b for b in buttons if b.text() == text and b.isVisible()).click()


def stepped_regret(window):
    window.view.finish_pending()
    run = window.workspace.playback.run
    return float(run.history.regrets_after(run.experiment.horizon)[0])


def test_policies_are_added_tuned_labelled_and_removed_with_undo(view, document, type_in):
    original = document.experiment
    pick(view.policies.picker, "MOSS")
    assert document.experiment.policies[3] == policy("moss", sigma=0.5)
    type_in(view.policies.rows[2].form.fields["epsilon"], "0.3")
    type_in(view.policies.rows[2].name, "Restless")
    view.policies.rows[0].remove.click()
    assert [r.label for r in results(view)] == ["Greedy", "Restless", "MOSS, σ = 0.5"]
    fresh = compare(document.experiment, workers=1).results
    assert [r.pseudo_regret for r in results(view)] == [r.pseudo_regret for r in fresh]
    type_in(view.policies.rows[1].name, "")
    assert view.policies.rows[1].name.text() == "ε-greedy, ε = 0.3"
    document.undo_stack.setIndex(0)
    assert document.experiment == original and len(view.summary.rows) == 3


def test_bad_edits_are_explained_and_change_nothing(show, experiment, document, type_in):
    view = show(experiment.but(arms=[Gaussian(0, 1), Gaussian(1, 1)]))
    pick(view.policies.picker, "KL-UCB")
    assert "needs rewards in [0, 1]" in view.policies.error_text.text()
    type_in(view.progress.runs, "0")
    assert view.progress.runs.property("invalid") and not document.undo_stack.count()
    type_in(view.progress.runs, "7")
    assert [r.runs for r in results(view)] == [7, 7, 7]


def test_only_what_an_edit_can_change_is_played_again(view, document):
    results(view)
    e = document.experiment
    renamed = e.with_arm(0, e.arms[0].but(name="Old")).with_policy(1, policy("greedy", label="G"))
    document.edit(renamed.but(title="New", interventions=[Intervention(3, arm=1)]), "Rename")
    assert view.comparison_runner.job is None
    document.edit(document.experiment.with_policy(0, policy("ucb", sigma=2)), "Tune")
    assert view.comparison_runner.job.experiment.policies == (policy("ucb", sigma=2),)


def test_nothing_is_played_while_the_view_is_hidden(view, document, window):
    results(view)
    window.show_view("step")
    document.edit(document.experiment.but(seed=9), "Seed")
    assert view.comparison_runner.job is None
    window.show_view("compare")
    assert view.comparison_runner.job.experiment.seed == 9


def test_a_long_job_fills_in_tells_its_time_and_can_be_cancelled(view, document, window, qtbot):
    document.open(Work(document.experiment.but(horizon=1_000_000, runs=100_000)))
    qtbot.waitUntil(lambda: " left" in view.progress.status.text(), timeout=20_000)
    assert "300,000,000,000 pulls" in view.progress.size_line.text()
    view.progress.cancel.click()
    view.panel.tabs["per-round"].click()
    assert not view.comparison_runner.running and view.progress.status.text() == "Cancelled at 0%"
    assert len(view.panel.lines.plot_shown.traces) == 3
    view.progress.again.click()
    window.appearance.present(True, full_screen=False)
    qtbot.keyClick(window, Qt.Key.Key_Escape)  # ends the presentation, and nothing else
    assert view.comparison_runner.running
    qtbot.keyClick(window, Qt.Key.Key_Escape)
    assert view.comparison_runner.cancelled


def test_the_worst_run_opens_with_its_regret(view, window, document):
    greedy = results(view)[1]
    view.summary.rows[1].links["worst"].click()
    assert (window.view_name, document.selection.policy) == ("step", 1)
    assert stepped_regret(window) == greedy.final_pseudo_regret.max()
    answer(window, "Back to Compare")
    assert window.view is view


def test_a_click_or_the_keys_open_a_run_of_the_distribution(show, experiment, window, qtbot, press):
    view = show(experiment, chart="distribution")
    chart, finals = view.panel.distribution, results(view)[2].final_pseudo_regret
    spot = QPoint(round(float(chart.px(finals.max()))), round(chart.row(2).center().y()))
    qtbot.mouseClick(chart.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    assert stepped_regret(window) == pytest.approx(finals.max(), abs=0.1)
    show(experiment.but(seed=4), chart="distribution")
    finals = results(view)[1].final_pseudo_regret
    chart.setFocus()
    press("Down", "Down", "End", "Return")
    assert window.view_name == "step" and stepped_regret(window) == finals.max()


def test_what_ifs_in_an_opened_run_are_named_and_go_only_when_asked(view, document, window):
    greedy = results(view)[1]
    own = [Intervention(t, arm=1, policy=1, run=greedy.worst_run) for t in range(3, 40)]
    document.edit(document.experiment.but(interventions=[*own, Intervention(2, arm=0)]), "Force")
    view.summary.rows[1].links["worst"].click()
    assert "from round 3 on" in window.workspace.notices.text("compared-run")
    assert stepped_regret(window) < greedy.final_pseudo_regret.max()
    answer(window, "Remove the what-ifs")
    assert stepped_regret(window) == greedy.final_pseudo_regret.max()
    assert document.experiment.interventions == (Intervention(2, arm=0),)


def test_a_sweep_is_made_edited_and_removed(show, experiment, document, window, type_in):
    view = show(experiment, chart="sweep")
    assert "none yet" in view.panel.lines.plot_shown.message
    view.panel.sweeps.new.click()
    dialog = window.findChild(SweepDialog)
    pick(dialog.picker, "ε of ε-greedy")
    type_in(dialog.form.fields["values"], "0.5, 2")
    assert dialog.isVisible() and "item 2" in dialog.error_text.text()
    type_in(dialog.form.fields["values"], "1, 0")
    assert document.experiment.sweeps == (Sweep((1, 0), policy=2, parameter="epsilon"),)
    greedy = results(view)[1].pseudo_regret.mean
    swept = view.panel.lines.plot_shown.traces[2]
    assert swept.xs.tolist() == [0, 1]
    assert swept.ys == pytest.approx([greedy, 200 * 0.15], rel=0.05)
    view.panel.sweeps.edit.click()
    dialog = next(each for each in window.findChildren(SweepDialog) if each.isVisible())
    assert dialog.picker.currentText() == "ε of ε-greedy"
    pick(dialog.picker, "Horizon")
    dialog.accept()
    (sweep,) = document.experiment.sweeps
    assert (sweep.parameter, sweep.values[-1]) == ("horizon", 200)
    view.panel.sweeps.remove.click()
    assert not document.experiment.sweeps


def test_a_sweep_that_no_longer_fits_says_why(show, experiment, document):
    view = show(
        experiment.but(sweeps=[Sweep((0.1,), policy=2, parameter="epsilon")]), chart="sweep"
    )
    document.edit(document.experiment.with_policy(2, policy("etc")), "Change policy")
    assert "unknown parameter 'epsilon'" in view.panel.lines.plot_shown.message


def test_own_code_needs_consent_fails_alone_and_reruns_when_saved(
    show, experiment, window, tmp_path
):
    file, sign = tmp_path / "mine.py", tmp_path / "ran"
    file.write_text(f"open({str(sign)!r}, 'w').close()" + FIXED_ARM.format(arm="1 // (5 - t) * 0"))
    view = show(experiment.but(runs=4))
    view.policies.add(PythonPolicy(file=str(file)))
    assert [r.runs for r in results(view)] == [4, 4, 4, 0] and not sign.exists()
    assert "Not allowed to run yet: mine.py" in view.panel.hint.text()
    answer(window, "Run the code")
    assert [r.runs for r in results(view)] == [4, 4, 4, 0] and sign.exists()
    assert "round 5" in view.panel.failure.text() and "ZeroDivision" in view.panel.failure.text()
    file.write_text(FIXED_ARM.format(arm=0))
    window.workspace.code_changed.emit()
    assert results(view)[3].pseudo_regret.mean == pytest.approx(200 * 0.3)
    assert not view.panel.failure.isVisible()


def test_a_file_chosen_in_the_picker_plays_at_once(show, experiment, tmp_path):
    (file := tmp_path / "mine.py").write_text(FIXED_ARM.format(arm=1))
    view = show(experiment.but(runs=2))
    pick(view.policies.picker, "From a Python file or notebook…")
    dialog = view.findChild(QFileDialog)
    dialog.findChild(QLineEdit).setText(str(file))
    dialog.accept()
    assert results(view)[3].final_pseudo_regret.tolist() == [0, 0]


def test_the_next_file_is_looked_for_beside_the_last(show, experiment, window, tmp_path):
    (file := tmp_path / "mine.py").write_text(FIXED_ARM.format(arm=1))
    view = show(experiment.but(runs=2))
    pick(view.policies.picker, "From a Python file or notebook…")
    dialog = view.findChild(QFileDialog)
    dialog.findChild(QLineEdit).setText(str(file))
    dialog.accept()
    assert window.workspace.file_chooser.start_folder() == tmp_path


def test_the_slider_of_sigma_suits_the_rewards(show, experiment):
    arms = [Gaussian(0, 70), Gaussian(10, 70)]
    view = show(experiment.but(arms=arms, policies=[policy("ucb", sigma=70)], runs=2))
    slider = view.policies.rows[0].form.findChild(QSlider)
    assert slider.minimum() < slider.value() < slider.maximum()
