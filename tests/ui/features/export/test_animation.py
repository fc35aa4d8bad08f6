import io

import numpy as np
import pytest
from PIL import Image, ImageSequence
from PySide6.QtGui import QImage

from bandit_gui.model.errors import InputError, PolicyError
from bandit_gui.model.formats.experiment_file import load
from bandit_gui.model.formats.saving import Work
from bandit_gui.ui.core.frame import Frame, Phase
from bandit_gui.ui.features.export.animation import AnimationCanvas, AnimationJob, Clip
from bandit_gui.ui.features.export.gif import GifWriter
from bandit_gui.ui.widgets.forms import FormDialog

SMALL = {"width": 450, "height": 340}
POLICY = """
class Mine:
    def __init__(self, n_arms): self.n = n_arms
    def select(self, t): return t % self.n if t < 5 else 1 / 0
    def update(self, arm, reward): pass
"""


def frames(file):
    with Image.open(file) as gif:
        assert gif.info["loop"] == 0
        shown = ImageSequence.Iterator(gif)
        return [(np.array(each.convert("RGB"), int), each.info["duration"]) for each in shown]


def record(window, path, clip):
    assert AnimationJob(path, clip, window.step).advance()
    return frames(path)


def ask(window, choose, qtbot, **values):
    choose("GIF")
    (dialog,) = (each for each in window.findChildren(FormDialog) if each.isVisible())
    for key, value in values.items():
        dialog.form.fields[key].selectAll()
        qtbot.keyClicks(dialog.form.fields[key], str(value))
    dialog.accept()
    return dialog


def test_a_gif_decodes_to_the_frames_it_was_given():
    rng, file, given = np.random.default_rng(0), io.BytesIO(), []
    colours = rng.integers(0, 256, (40, 3), dtype=np.uint8)
    picture, writer = colours[rng.integers(0, 40, (30, 50))], GifWriter(file)
    for size in (0, 9, 0, 25):
        picture[3 : 3 + size, 7 : 7 + size] = colours[rng.integers(0, 40, (size, size))]
        given.append(picture.copy())
        image = QImage(picture.data, 50, 30, 150, QImage.Format.Format_RGB888)
        writer.add(image.convertToFormat(QImage.Format.Format_RGB32), 1 / 3)
    writer.finish()
    pictures, durations = zip(*frames(file), strict=True)
    assert np.array_equal(pictures, given) and sum(durations) == 1330


@pytest.mark.parametrize("speed", [0.1, 0.5, 4, 5, 25, 100])
def test_a_clip_keeps_its_pace_in_frames_that_browsers_honour(speed):
    *timings, last = Clip(11, 40, speed).frame_timings()
    assert sum(timing[3] for timing in timings) == pytest.approx(30 / speed)
    assert min(timing[3] for timing in timings) >= 0.02
    assert timings[0][:2] == (11, Phase.CHOOSE) and last[:3] == (40, Phase.UPDATE, 1)


def test_recording_from_the_dialog_leaves_the_run_alone(window, choose, save_as, qtbot, tmp_path):
    playback = window.workspace.playback
    before = playback.run, playback.frame.round, len(playback.run.history)
    ask(window, choose, qtbot, first=6, last=7, speed=2, **SMALL)
    shown = frames(save_as(tmp_path / "a.gif"))
    assert shown[0][0].shape == (340, 450, 3) and shown[0][0][0, 0].tolist() == [255] * 3
    assert sum(duration for _, duration in shown) == 1000 + 2000
    assert len({picture.tobytes() for picture, _ in shown}) > 12
    assert (playback.run, playback.frame.round, len(playback.run.history)) == before


def test_the_canvas_shows_the_round_its_reason_and_its_regret(window, press):
    press("End")
    step, run = window.step, window.workspace.playback.run
    canvas = AnimationCanvas(window.size(), step.arms.chart.options, step.regret.chart.options)
    canvas.show_frame(Frame.of(run, 87, Phase.UPDATE))
    assert canvas.heading.text() == "Round 87"
    assert canvas.reason.text().startswith(run.choice(87).reason) and "paid" in canvas.reason.text()
    assert canvas.total.text() == f"Pseudo-regret {run.history.pseudo_regret[86]:.2f}"
    canvas.deleteLater()


def test_hidden_means_leave_no_trace(window, tmp_path):
    """Two experiments that pay alike give the same animation, unless their means are shown."""
    document = window.workspace.document

    def recordings():
        for p in (0.2, 0.6):
            arms = [arm.but(script=(1, 0, 1)) for arm in document.experiment.arms]
            document.edit(document.experiment.but(arms=[arms[0].but(p=p), *arms[1:]]), "Edit")
            yield [picture for picture, _ in record(window, tmp_path / "a.gif", Clip(1, 5, 5))]

    assert not np.array_equal(*recordings())
    window.commands["true-means"].setChecked(False)
    assert np.array_equal(*recordings())


@pytest.mark.parametrize(
    ("values", "error_text"),
    [
        ({"last": 200}, "5 minutes, which is 150 rounds"),
        ({"first": 9, "last": 3}, "round 3 comes before round 9"),
        ({"first": 299, "last": 301}, "ends at round 300"),
        ({"width": 5000}, "at most 1,920"),
    ],
)
def test_the_dialog_states_its_limits(window, choose, qtbot, values, error_text):
    dialog = ask(window, choose, qtbot, **values)
    assert dialog.isVisible() and error_text in dialog.error_text.text()
    dialog.reject()


def test_cancel_keeps_the_old_file(window, tmp_path):
    path = tmp_path / "old.gif"
    path.write_text("good")
    job = AnimationJob(path, Clip(1, 100), window.step)
    assert not job.advance(0) and len(list(tmp_path.iterdir())) == 2
    job.close()
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "good"


def test_a_users_policy_is_recorded_with_consent_and_up_to_its_failure(window, tmp_path):
    (tmp_path / "mine.py").write_text(POLICY)
    arms = '[[arm]]\nkind = "bernoulli"\np = 0.5\n' * 2
    policy = '[[policy]]\nkind = "python"\nfile = "mine.py"\n'
    (tmp_path / "a.bandit").write_text(f"horizon = 20\n{arms}{policy}")
    document, path = window.workspace.document, tmp_path / "a.gif"
    document.open(Work(load(tmp_path / "a.bandit")))
    with pytest.raises(InputError, match="not been allowed"):
        record(window, path, Clip(1, 4, 5, **SMALL))
    document.trust(document.experiment.policies)
    window.view.finish_pending()
    assert len({p.tobytes() for p, _ in record(window, path, Clip(1, 4, 5, **SMALL))}) == 5
    with pytest.raises(PolicyError, match=r"Round 5.*ZeroDivision"):
        record(window, path, Clip(1, 6, 5, **SMALL))
    assert len(frames(path)) == 5
