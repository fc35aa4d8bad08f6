"""Whether long exports leave the window responsive, and what memory they take.

Each export is driven as the window drives it, a slice at a time. A slice's wall time is how long a
key press would wait. The history's rows are made up, as playing them would take minutes.

    python benchmarks/export.py [ROWS]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from bandit_gui.model.formats.result_tables import history_table
from bandit_gui.model.simulation.history import Rounds
from bandit_gui.model.simulation.recording import Recording
from bandit_gui.model.simulation.run import LocalRun
from bandit_gui.model.simulation.run_simulator import RunSpec
from bandit_gui.ui.app import application, build_window
from bandit_gui.ui.core.job_runner import SLICE_SECONDS
from bandit_gui.ui.features.export.animation import AnimationJob, Clip
from bandit_gui.ui.features.export.jobs import ExportJob, TableJob


def measure(name: str, job: ExportJob) -> None:
    process, slices, done = psutil.Process(), [], False
    began, most = time.process_time(), (memory := process.memory_info().rss)
    while not done:
        start = time.perf_counter()
        done = job.advance(SLICE_SECONDS)
        slices.append(1000 * (time.perf_counter() - start))
        most = max(most, process.memory_info().rss)
    print(
        f"{name}: {time.process_time() - began:.0f} CPU s, {job.path.stat().st_size / 1e6:.1f} MB "
        f"file, {(most - memory) / 1e6:.0f} MB more memory; a slice takes "
        f"{np.median(slices):.0f} ms, at worst {max(slices):.0f}"
    )


def main() -> None:
    rows = int(sys.argv[1]) if sys.argv[1:] else 10_000_000
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    app, window = application(), build_window()
    window.show()
    app.processEvents()
    run = LocalRun(RunSpec(window.workspace.document.experiment.but(horizon=rows)))
    numbers = np.random.default_rng(0).random(rows)
    pulls = Recording((4 * numbers).astype(int), numbers.round())
    run.history.extend(Rounds(pulls, [numbers.cumsum()] * 2, np.zeros(4)))
    with tempfile.TemporaryDirectory() as folder:
        measure(f"{rows:,} rows", TableJob(Path(folder, "a.csv"), history_table(run).write))
        measure("5 minutes of GIF", AnimationJob(Path(folder, "a.gif"), Clip(1, 150), window.step))
    window.close()


if __name__ == "__main__":
    main()
