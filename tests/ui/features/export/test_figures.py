import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.features.export.captions import caption_of, figure_of
from bandit_gui.ui.features.export.figure import FigureSize

SMALL = FigureSize(750, 450)


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    flat = np.frombuffer(image.constBits(), np.uint8)
    return flat.reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def share(image, colour):
    return (pixels(image) == colour.getRgb()[:3]).all(axis=2).mean()


def words(svg):
    return [e.get("aria-label") for e in ElementTree.fromstring(svg).iter() if e.get("aria-label")]


@pytest.fixture(autouse=True)
def round_87(window, qapp):
    window.workspace.playback.go_to(87)
    window.view.finish_pending()
    qapp.processEvents()


def test_the_menu_offers_what_the_view_has(window, menu, press):
    press("Ctrl+E")
    step = " ".join(action.text() for action in menu.actions())
    menu.close()
    assert all(word in step for word in ("arms", "regret", "history", "terms", "GIF"))
    window.show_view("concentration")
    menu.button.click()
    lab = " ".join(action.text() for action in menu.actions())
    menu.close()
    assert "tail" in lab and "GIF" not in lab and "arms" not in lab
    assert menu.menuAction() in window.commands.menus["File"].actions()


def test_a_png_is_sharp_and_the_window_is_left_as_it_was(window, choose, save_as, tmp_path):
    before = window.step.grab().toImage()
    choose("Save the arms chart")
    image = QImage(str(save_as(tmp_path / "arms.png")))
    assert (image.width(), image.height(), image.dotsPerMeterX()) == (2100, 1260, 11811)
    assert all(share(image, theme.series(arm)) > 0.0005 for arm in range(4))
    assert window.step.grab().toImage() == before


def test_proportions_do_not_depend_on_the_windows_text(window, qapp):
    shares = []
    for zoom in (0, 8):
        window.appearance.set_zoom(zoom)
        qapp.processEvents()
        shares.append(share(figure_of(window, window.step.arms.chart).image(), theme.series(2)))
    assert shares[0] == pytest.approx(shares[1], rel=0.15)


@pytest.mark.parametrize("view", ["step", "compare", "concentration"])
def test_every_svg_is_pure_outlines_and_looks_like_its_png(window, qapp, view):
    window.commands["dark"].setChecked(view == "step")
    window.workspace.document.edit(window.workspace.document.experiment.but(runs=20), "Fewer")
    window.show_view(view)
    window.view.finish_pending()
    qapp.processEvents()
    assert window.view.charts()
    for chart in window.view.charts().values():
        figure = figure_of(window, chart, SMALL)
        svg, png = figure.encoded(".svg"), figure.image()
        assert not re.search(rb"<text|<image|font-family", svg)
        drawn = QImage(png.size(), QImage.Format.Format_RGB32)
        drawn.fill(Qt.GlobalColor.red)
        with QPainter(drawn) as painter:
            QSvgRenderer(svg).render(painter)
        # In blocks, since text is smoothed differently.
        ours, theirs = (pixels(i).reshape(30, 15, 50, 15, 3).mean((1, 3)) for i in (png, drawn))
        assert (np.abs(ours - theirs) > 25).mean() < 0.01


def test_a_pdf_is_one_page_of_vectors_with_its_fonts(choose, save_as, tmp_path):
    choose("Save the regret chart")
    save_as(tmp_path / "regret", kind="PDF")
    data = (tmp_path / "regret.pdf").read_bytes()
    assert re.findall(rb"/MediaBox \[0 0 (\d+)\.?0* (\d+)", data) == [(b"504", b"302")]
    assert b"/FontFile2" in data and b"/Subtype /Image" not in data


def test_names_stay_plain_text(window):
    document, name = window.workspace.document, "<b>A&B</b>"
    renamed = document.experiment.with_arm(0, document.experiment.arms[0].but(name=name))
    document.edit(renamed.but(title='<i>"Trial"</i>\uffff'), "Rename")
    found = words(figure_of(window, window.step.arms.chart).encoded(".svg"))
    assert name in found and any('<i>"Trial"</i>' in text for text in found)


def test_an_endless_title_leaves_room_for_the_chart(window):
    document = window.workspace.document
    document.edit(document.experiment.but(title="W" * 5000), "Rename")
    figure = figure_of(window, window.step.arms.chart)
    assert share(figure.image(), theme.series(0)) > 0.0005
    assert any("seed" in text for text in words(figure.encoded(".svg")))


@pytest.mark.parametrize("debugging", [False, True])  # the debugger puts the regret chart away
def test_hidden_means_stay_hidden(window, press, debugging):
    window.commands["debugger"].setChecked(debugging)

    def said():
        charts = window.view.charts().values()
        return " ".join(" ".join(words(figure_of(window, c).encoded(".svg"))) for c in charts)

    assert "true mean" in said() and "regret" in said()
    press("T")
    assert "true mean" not in said() and "regret" not in said().lower()
    total = window.workspace.playback.run.history.rewards[:86].sum()
    title = caption_of(window, window.step.regret.chart).title
    assert title == f"Total reward {total:.0f} after 86 rounds"


def test_copying_by_key_and_by_context_menu(window, menu, press, qapp):
    qapp.clipboard().clear()
    press("Ctrl+Shift+C")
    assert qapp.clipboard().image().width() == 2100 and menu.exporter.confirmation.isVisible()
    chart, spot = window.step.regret.chart, QPoint(60, 40)
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, spot, chart.mapToGlobal(spot))
    qapp.sendEvent(chart.viewport(), event)
    popup = qapp.activePopupWidget()
    popup.actions()[0].trigger()
    popup.close()
    assert qapp.clipboard().image() == figure_of(window, chart).image()
    qapp.clipboard().clear()


def test_a_failure_is_told_and_the_old_file_kept(window, choose, save_as, tmp_path):
    old = tmp_path / "old.svg"
    old.write_text("good")
    old.chmod(0o444)
    choose("Save the arms chart")
    save_as(old)
    assert "read-only" in window.workspace.notices.text("export")
    assert old.read_text() == "good"


def test_a_name_with_a_dot_gets_its_ending_but_replaces_nothing(window, choose, save_as, tmp_path):
    for _ in range(2):
        assert window.workspace.notices.text("export") is None
        choose("Save the arms chart")
        save_as(tmp_path / "sigma 0.5")
    assert [path.name for path in tmp_path.iterdir()] == ["sigma 0.5.png"]
    assert "exists" in window.workspace.notices.text("export")
