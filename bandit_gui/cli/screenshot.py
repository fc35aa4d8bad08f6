"""`bandit-gui screenshot`: a picture of the real window, with no display."""

import argparse
from pathlib import Path

from bandit_gui.cli.offscreen import add_window_options, offscreen_window
from bandit_gui.model.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, required=True, metavar="X.png")
    add_window_options(parser)


def run(options: argparse.Namespace) -> int:
    if options.output.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"--output must end in .png or .jpg, not {options.output.name!r}")
    with offscreen_window(options) as window:
        if not window.grab().save(str(options.output)):
            raise InputError(f"cannot write {options.output}: is its folder there, and writable?")
    return 0
