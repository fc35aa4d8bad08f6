"""The time from starting the process to the window's first paint.

    python benchmarks/startup.py [--times 5]

Each start is a new process that runs the real command with empty settings, on the display if there
is one and otherwise off screen. The clock stops when the event loop is first free after painting,
so every chart and formula is drawn. It prints the wall time, and the CPU time, which is steadier.
A first start is not counted: it compiles the bytecode, as installing does.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time

PROBE = """
import time
from bandit_gui.cli import main
from bandit_gui.ui.shell.launch import Launch

def run(launch, run=Launch.run):
    launch.after_first_paint(lambda: print(time.time(), time.process_time()))
    launch.after_first_paint(launch.window.close)
    return run(launch)

Launch.run = run
main([])
"""


def start(home: str) -> tuple[float, float]:
    environment = os.environ | {"BANDIT_GUI_HOME": home, "PYTHONPYCACHEPREFIX": home}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    if sys.platform == "linux" and not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        environment["QT_QPA_PLATFORM"] = "offscreen"
    began = time.time()
    output = subprocess.check_output([sys.executable, "-c", PROBE], env=environment, timeout=60)
    painted, cpu = map(float, output.split())
    return painted - began, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--times", type=int, default=5)
    with tempfile.TemporaryDirectory() as home:
        start(home)
        starts = [start(home) for _ in range(parser.parse_args().times)]
    for name, seconds in zip(("wall", "CPU"), zip(*starts, strict=True), strict=True):
        print(f"{name}: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
