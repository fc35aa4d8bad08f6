import numpy as np
import pytest
import ziamath
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.widgets.formula import SIZE, typeset


def ink(paint):
    image = QImage(600, 200, QImage.Format.Format_Grayscale8)
    image.fill(255)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(20, 100)
        paint(painter)
    return np.frombuffer(image.constBits(), np.uint8) < 140


@pytest.mark.parametrize(
    "latex",
    [
        r"0.500 + \sqrt{\frac{2 \cdot 7 \cdot \ln 87}{6}} = 1.119",
        r"0.732 + \sqrt{\frac{4 \cdot 1 \cdot \ln 35}{9}} = 9.876",
        r"\min\left(1, \frac{5 \cdot 4}{87}\right) = 0.23",
    ],
)
def test_digits_set_into_a_shared_layout_match_ziamaths_own_drawing(qapp, monkeypatch, latex):
    monkeypatch.setattr(ziamath.config, "svg2", False)
    renderer = QSvgRenderer(ziamath.Latex(latex, size=SIZE).svg().encode())
    theirs = ink(lambda painter: renderer.render(painter, QRectF(renderer.viewBoxF())))
    ours = ink(lambda painter: painter.fillPath(typeset(latex)[0], theme.colour("ink")))
    assert (ours & theirs).sum() > 0.6 * (ours | theirs).sum()
