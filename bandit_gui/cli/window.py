"""`bandit-gui [FILE]`: the window."""

import argparse

from bandit_gui.cli import options as shared


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_experiment(parser, optional=True)


def run(options: argparse.Namespace) -> int:
    from bandit_gui.ui.app import application, build_window

    app = application()
    window = build_window()
    window.show()
    return app.exec()
