"""What a figure says about itself, so that it stands on its own."""

from bandit_gui.model.choice import plural
from bandit_gui.ui.charts.chart import Chart
from bandit_gui.ui.concentration import wording
from bandit_gui.ui.concentration.view import ConcentrationView
from bandit_gui.ui.export.figure import Caption, Figure, Paper
from bandit_gui.ui.main_window import MainWindow
from bandit_gui.ui.play.view import PlayView
from bandit_gui.ui.step.view import StepView


def figure_of(window: MainWindow, chart: Chart, paper: Paper | None = None) -> Figure:
    """One of the current view's charts, with its caption."""
    return Figure(chart, caption_of(window, chart), paper or Paper())


def caption_of(window: MainWindow, chart: Chart) -> Caption:
    view, experiment = window.view, window.workspace.document.experiment
    title, facts = chart.accessibleName(), [experiment.title]
    if isinstance(view, StepView):
        frame = window.workspace.playback.frame
        if chart is view.arms.chart:
            title = (
                f"What the policy knows {'after' if frame.after else 'in'} round {frame.round:,}"
            )
        elif chart is view.regret.chart:
            title = f"{view.regret.title.text()} after {plural(frame.done, 'round')}"
        facts += [frame.run.policy.name, f"seed {experiment.seed}"]
        facts += [f"run {frame.run.spec.run + 1:,}"] * (frame.run.spec.run > 0)
        facts += ["with forced rounds"] * (frame.ghost is not None)
    elif isinstance(view, ConcentrationView):
        facts = [wording.setting(view.lab).replace("  ", " ")]
        facts += [wording.count(view.lab)] * (chart is view.charts().get("intervals"))
    elif isinstance(view, PlayView):
        facts = [f"One game of {plural(view.game.rounds_scored, 'round')}, all on the same luck"]
    return Caption(title, " · ".join(filter(None, facts)))
