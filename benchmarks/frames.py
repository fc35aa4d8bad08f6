"""How long a frame of the Step view takes, and how fast the window runs ahead.

A frame is a step to the next round, from the command until every widget has painted, in a
1600×900 window (1920×1080 when presenting). It is the dearest kind: a frame of animation paints
one chart only. Times are by the clock.
Run it on a display, such as `xvfb-run -s "-screen 0 1920x1080x24" python benchmarks/frames.py`.
"""

import time

import numpy as np

from bandit_gui.model import Bernoulli, preset
from bandit_gui.model.saving import Work
from bandit_gui.ui.app import application, build_window

FRAMES = 300
app = application()
window = build_window()
playback = window.workspace.playback
window.commands["animate"].setChecked(False)
window.show()


def timed(action, repeats):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        app.processEvents()
        times.append(1000 * (time.perf_counter() - began))
    return times


def run_ahead(t):
    began, slices = time.perf_counter(), [0.0]
    playback.go_to(t)
    while playback.busy:
        slices += timed(lambda: None, 1)
    return time.perf_counter() - began, max(slices)


def frames(title, *, presenting=False):
    window.appearance.present(presenting, full_screen=False)
    window.resize(*((1920, 1080) if presenting else (1600, 900)))
    timed(playback.step_round, 30)
    median, high = np.percentile(timed(playback.step_round, FRAMES), [50, 95])
    print(f"{title:44}median {median:5.1f} ms, 95th percentile {high:5.1f} ms")


ten = preset("ten-arms").but(horizon=1_001_000)
window.workspace.document.open(Work(ten))
run_ahead(100)
frames("10 arms, round 100")
seconds, longest = run_ahead(1_000_000)
print(f"running ahead: {1e6 / seconds:,.0f} rounds a second; longest pause {longest:.0f} ms")
frames("10 arms, round 1,000,000")
frames("the same, presenting", presenting=True)
rounds = iter(np.random.default_rng(0).permutation(np.geomspace(1, 1e6, 200).astype(int)).tolist())
print(
    f"slowest of 200 jumps, painted: {max(timed(lambda: playback.go_to(next(rounds)), 200)):.0f} ms"
)

arms = [Bernoulli(p) for p in np.random.default_rng(0).random(1000)]
window.workspace.document.open(Work(ten.but(arms=arms, horizon=30_000)))
run_ahead(20_000)
frames("1,000 arms, round 20,000")
window.close()
