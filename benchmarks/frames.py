"""How long a frame of the Step view takes, and how fast the window runs ahead.

A frame runs, by the clock, from a move until every widget has painted, in a 1600×900 window
(1920×1080 when presenting). There are three kinds:

- a step: the first frame of each phase; the later frames of its animation paint one chart only;
- play: a turn of the clock at 100 rounds a second;
- a jump: to the next round with no animation, so that every panel changes at once.

Name cases to run only those: `frames.py adversary spoiler`.

Run it on a display, such as `xvfb-run -s "-screen 0 1920x1080x24" python benchmarks/frames.py`.
"""

import sys
import time

import numpy as np

from bandit_gui.model import Bernoulli, policy, preset, setting
from bandit_gui.model.formats.saving import Work
from bandit_gui.model.simulation.setting_change import with_setting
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


def played():
    times, shown = [], playback.frame
    playback.set_speed(100)
    playback.play()
    while len(times) < FRAMES:
        time.sleep(0.016)  # so that the clock is due
        began = time.perf_counter()
        app.processEvents()
        app.sendPostedEvents()  # the painting
        if playback.frame is not shown:
            times.append(1000 * (time.perf_counter() - began))
            shown = playback.frame
    playback.pause()
    return times


def frames(title, *, presenting=False):
    window.appearance.present(presenting, full_screen=False)
    window.resize(*((1920, 1080) if presenting else (1600, 900)))
    timed(playback.step_round, 30)
    kinds = {"step": timed(playback.step_phase, FRAMES), "play": played()}
    kinds["jump"] = timed(playback.step_round, FRAMES)
    figures = (f"{k} {np.median(t):4.1f} / {np.percentile(t, 95):4.1f}" for k, t in kinds.items())
    print(f"{title:30}median / 95th percentile, ms: {', '.join(figures)}")


def long_run(title, experiment, rounds):
    window.workspace.document.open(Work(experiment.but(horizon=rounds + 10_000)))
    run_ahead(100)
    frames(f"{title}, round 100")
    seconds, longest = run_ahead(rounds)
    print(f"running ahead: {rounds / seconds:,.0f} rounds a second; longest pause {longest:.0f} ms")
    window.step.finish_pending()
    frames(f"{title}, round {rounds:,}")
    frames("the same, presenting", presenting=True)
    places = np.random.default_rng(0).permutation(np.geomspace(1, rounds, 200).astype(int))
    order = iter(places.tolist())
    slowest = max(timed(lambda: playback.go_to(next(order)), 200))
    print(f"slowest of 200 jumps, painted: {slowest:.0f} ms")


def many_arms():
    arms = [Bernoulli(p) for p in np.random.default_rng(0).random(1000)]
    window.workspace.document.open(Work(ten.but(arms=arms, horizon=30_000)))
    run_ahead(20_000)
    frames("1,000 arms, round 20,000")


ten = preset("ten-arms")
against = with_setting(ten.with_only(*preset("best-arm-changes").policies), setting("adversarial"))
tied = ten.but(arms=[Bernoulli(0.5)] * 10, setting=setting("best-arm", delta=0.01))
tied = tied.with_only(policy("kl-lucb"))
CASES = {
    "stochastic": lambda: long_run("10 arms", ten, 1_000_000),
    "many": many_arms,
    "drift": lambda: long_run("drift", preset("sutton-barto-drift"), 300_000),
    "adversary": lambda: long_run("Exp3, 10 arms", against, 300_000),
    "spoiler": lambda: long_run("UCB, spoiler", preset("spoiler"), 300_000),
    "race": lambda: long_run("KL-LUCB, tied arms", tied, 100_000),
    "ellipse": lambda: long_run("LinUCB, 4 arms", preset("arms-in-a-plane"), 30_000),
    "circle": lambda: long_run("LinUCB, 100 arms", preset("hundred-arms"), 30_000),
    "map": lambda: long_run("LinUCB, 3 drugs", preset("three-drugs"), 30_000),
    "penguins": lambda: long_run("LinUCB, penguins", preset("penguins-four-features"), 30_000),
}
for name in sys.argv[1:] or CASES:
    CASES[name]()
window.close()
