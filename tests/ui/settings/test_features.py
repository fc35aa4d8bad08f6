"""The plane of the linear setting and the map of the contextual one."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from pytest import approx

from bandit_gui.model import play, policy, preset, setting
from bandit_gui.ui.core.theme import theme
from tests.model.user_code.test_with_features import CLASS

PLANE, DRUGS, LEFT = preset("arms-in-a-plane"), preset("three-drugs"), Qt.MouseButton.LeftButton


def drag(chart, start, end):
    start, end = (chart.point(np.array(each)).toPoint() for each in (start, end))
    QTest.mousePress(chart.viewport(), LEFT, pos=start)
    QTest.mouseMove(chart.viewport(), (start + end) / 2)
    QTest.mouseMove(chart.viewport(), end)
    QTest.mouseRelease(chart.viewport(), LEFT, pos=end)


def place_of(chart, *context):
    return QPointF(*chart.places(np.array(context))).toPoint()


def painted_arm(image, place):
    tints = [theme.tint(theme.series(arm), 0.24).getRgb()[:3] for arm in range(3)]
    distances = np.abs(image[place.y(), place.x()] - tints).sum(axis=1)
    return int(distances.argmin()) if distances.min() < 6 else None


def test_the_ellipse_is_the_policys_and_a_pull_narrows_it_and_the_other_arms(window, show):
    frame, plane = show(PLANE, 1, "update"), window.step.arms.own.plane
    x = PLANE.setting.vectors[frame.arm]
    offsets = plane.ellipse.outline - plane.ellipse.centre
    lengths = np.einsum("pi,ij,pj->p", offsets, np.eye(2) + np.outer(x, x), offsets) ** 0.5
    assert lengths == approx(1 + 0.2 * np.sqrt(2 * np.log(500) + np.log(1 + x @ x)))
    assert (frame.after.terms["bonus"] < frame.choice.terms["bonus"]).sum() >= 3
    corners = plane.pixels(plane.ellipse.outline)
    assert (corners > 0).all() and (corners < (plane.width(), plane.height())).all()
    assert window.step.arms.chart.isVisible()


def test_an_arm_and_theta_are_dragged_and_undone(window, show, press, document):
    show(PLANE, 300)
    plane = window.step.arms.own.plane
    drag(plane, (-0.8, 0.3), (-0.5, -0.2))
    assert document.experiment.setting.features[3] == approx((-0.5, -0.2), abs=0.02)
    window.view.finish_pending()
    drag(plane, (0.25, 0.5), (0.6, 0.1))
    assert document.experiment.setting.theta == approx((0.6, 0.1), abs=0.02)
    press("Ctrl+Z", "Ctrl+Z")
    assert document.experiment == PLANE


def test_a_hidden_theta_is_not_drawn_written_or_dragged(window, show, press, pixels, document):
    show(PLANE, 2)
    plane = window.step.arms.own.plane

    def has_star():
        x, y = plane.pixels(np.array((0.25, 0.5))).round().astype(int)
        return tuple(pixels(plane)[y, x]) == theme.colour("ink").getRgb()[:3]

    assert has_star()
    press("T")
    drag(plane, (0.25, 0.5), (0.6, 0.1))
    assert not has_star() and document.experiment == PLANE
    assert not window.step.environment.editor.theta.isVisible()


def test_the_map_has_the_policys_arm_or_on_request_the_best(window, show, pixels):
    choice, own = show(DRUGS, 6).choice, window.step.arms.own
    contexts = [np.array([x, y]) for x in (-0.55, 0.55) for y in (-0.5, -0.2, 0.5)]

    def painted():
        image = pixels(own.map)
        return [painted_arm(image, place_of(own.map, *each)) for each in contexts]

    pulled = [choice.in_context(each).arm for each in contexts]
    best = [int(np.argmax(DRUGS.setting.thetas @ each)) for each in contexts]
    assert painted() == pulled != best
    QTest.mouseClick(own.best, LEFT)
    assert painted() == best


def test_a_click_shows_the_intervals_of_that_context_until_the_next_step(window, show, press):
    frame, arms = show(DRUGS, 200), window.step.arms
    QTest.mouseClick(arms.own.map.viewport(), LEFT, pos=place_of(arms.own.map, 0.5, -0.1))
    asked, shown = arms.own.map.asked, arms.chart.frame
    assert asked == approx((0.5, -0.1), abs=0.02) and shown.arm == 0
    assert shown.choice.beliefs == approx(frame.choice.models.thetas @ asked)
    assert shown.true_means == approx(DRUGS.setting.thetas @ asked)
    press("Right")
    assert arms.own.map.asked is None and arms.chart.frame.round == 201


def test_with_more_features_two_are_picked_and_why_adds_them_up(window, show):
    frame, step = show(preset("penguins-four-features"), 80), window.step
    own = step.arms.own
    own.axes_menu.aboutToShow.emit()
    own.side_menus[1].actions()[3].trigger()
    assert (own.map.x_axis.label, own.map.y_axis.label) == ("Bill length, mm", "Body mass, g")
    assert own.map.y_axis.low < 2700 < 6300 < own.map.y_axis.high
    QTest.mouseClick(step.why.by_feature, LEFT)
    rows = map(step.why.terms.row, range(step.why.terms.count))
    *parts, total = (float(row.cells[-1].replace("−", "-")) for row in rows)
    assert len(parts) == 6 and sum(parts) == approx(total, abs=0.03)
    assert total == approx(frame.choice.index[frame.arm], abs=0.006)


def test_a_question_to_the_class_hides_the_map(window, show, press):
    show(DRUGS, 50)
    press("G")
    assert window.workspace.playback.frame.choice_hidden and window.step.arms.own.map.arms is None


def test_a_users_code_colours_the_map(window, show, pixels, tmp_path):
    (tmp_path / "mine.py").write_text(CLASS)
    mine = DRUGS.with_only(policy("python", file=str(tmp_path / "mine.py"))).but(horizon=100)
    show(mine)
    window.workspace.document.trust(mine.policies)
    window.workspace.playback.go_to(90)
    window.view.finish_pending()
    chart = window.step.arms.own.map
    places = [place_of(chart, *each) for each in ((0.5, 0), (-0.2, 0.5), (-0.3, -0.4))]
    assert [painted_arm(pixels(chart), place) for place in places] == [0, 1, 2]
    assert chart.frame.arm == play(mine).history.arms[89]


def test_the_game_shows_each_context(window, show, press):
    show(preset("penguins"))
    press("Ctrl+4")
    first = window.view.features.text()
    press("1")
    assert first.startswith("Next: Bill length, mm = ") and window.view.features.text() != first


def test_the_maps_axes_follow_it_when_it_comes_back_at_another_size(window, show, qapp):
    show(preset("penguins"), 30)
    chart = window.step.arms.own.map
    show(preset())
    window.resize(1500, 860)
    qapp.processEvents()
    show(DRUGS, 30)
    assert chart.plotItem.getAxis("bottom").scenePos().y() == approx(chart.area.bottom(), abs=2)


def test_the_keys_pass_over_the_headings_of_the_presets(window, show, document):
    presets = window.step.environment.presets
    headings = [row for row in range(presets.count()) if presets.itemData(row) is None]
    presets.setCurrentIndex(headings[-1] - 1)
    QTest.keyClick(presets, Qt.Key.Key_Down)
    assert document.experiment.setting.kind in ("linear", "contextual")
    assert not presets.model().index(headings[-1], 0).flags() & Qt.ItemFlag.ItemIsEnabled


def test_the_first_intervals_are_whole_and_the_plane_keeps_its_scale(window, show, press):
    frame, arms = show(PLANE, 1), window.step.arms
    assert arms.chart.y_axis.low <= frame.choice.lower.min()
    tips = arms.own.plane.pixels(PLANE.setting.vectors)
    press(*["Right"] * 7)
    assert arms.own.plane.pixels(PLANE.setting.vectors) == approx(tips)


def test_the_map_starts_with_features_that_are_not_just_0_or_1(window, show):
    rows = setting("contextual", rows=[[0, 5, 1, 0.2], [1, 7, 0, 0.9]], labels=[1, 2])
    show(DRUGS.with_only(policy("linucb")).but(setting=rows))
    assert window.step.arms.own.axes == (1, 3)
