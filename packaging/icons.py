"""The app's icon in the formats that each system wants, all drawn from the one SVG."""

from pathlib import Path

from contents import ROOT
from PIL import Image
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

SVG = ROOT / "resources" / "icons" / "app.svg"


def draw(size: int, margin: float = 0.0) -> Image.Image:
    image = QImage(size, size, QImage.Format.Format_RGBA8888)
    image.fill(0)
    inset = size * margin
    with QPainter(image) as painter:
        QSvgRenderer(str(SVG)).render(
            painter, QRectF(image.rect()).adjusted(inset, inset, -inset, -inset)
        )
    return Image.frombytes("RGBA", (size, size), bytes(image.constBits()))


def windows_icon(folder: Path) -> str:
    largest, *others = (draw(size) for size in (256, 128, 64, 48, 32, 24, 16))
    largest.save(file := folder / "app.ico", append_images=others)
    return str(file)


def macos_icon(folder: Path) -> str:
    draw(1024, margin=0.085).save(file := folder / "app.icns")  # the Dock's icons have a margin
    return str(file)
