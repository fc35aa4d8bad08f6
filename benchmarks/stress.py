"""The stress test at length, with the memory that it takes.

    python benchmarks/stress.py [--actions 20000] [--seed 0]

The random user of tests/ui/stress drives the real window, off screen, and every action is followed
by its checks. After each tenth it prints the resident memory, and the widgets and Python objects
alive. Each distinct fault is printed once, with the actions before it; any makes the status 1.
"""

import argparse
import gc
import itertools
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import psutil
from PySide6.QtCore import qInstallMessageHandler

from bandit_gui.qt_libraries import draw_off_screen

VISIT = 50  # actions, before it starts from the next setting: by itself it would drift to the first


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--actions", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    draw_off_screen()
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from bandit_gui.ui.app import application, build_window
    from tests.ui.stress.user import BY_KIND, User

    # The offscreen plugin remarks on every dialog.
    qInstallMessageHandler(
        lambda _, __, text: "This plugin" in text or print(text, file=sys.stderr)
    )
    app, window = application(), build_window()
    window.resize(1280, 720)
    window.show()
    app.processEvents()
    starts = itertools.cycle(BY_KIND.values())
    faults: Counter[object] = Counter()
    print(f"{'actions':>8} {'CPU s':>7} {'MB':>6} {'widgets':>8} {'objects':>9}")
    with tempfile.TemporaryDirectory() as folder, User(window, Path(folder), options.seed) as user:
        for done in range(1, options.actions + 1):
            try:
                if done % VISIT == 0:
                    user.start_from(next(starts))
                user.take_turn()
            except Exception as error:
                last = traceback.extract_tb(error.__traceback__)[-1]
                faults[last.filename, last.lineno] += 1
                if faults[last.filename, last.lineno] == 1:
                    traceback.print_exception(error, limit=-6)
            if done % max(1, options.actions // 10) == 0:
                gc.collect()
                megabytes = psutil.Process().memory_info().rss / 1e6
                print(
                    f"{done:8,} {time.process_time():7.0f} {megabytes:6.0f} "
                    f"{len(app.allWidgets()):8,} {len(gc.get_objects()):9,}",
                    flush=True,
                )
        window.may_close = lambda: True
        window.close()
    print("Actions in each setting:", dict(user.settings))
    print(f"{len(faults)} distinct faults, in {faults.total():,} actions")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
