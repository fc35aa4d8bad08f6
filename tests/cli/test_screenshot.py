import os
import subprocess
import sys

import pytest
from PIL import Image

from bandit_gui.cli import main


def test_the_real_window_is_pictured_with_no_display(tmp_path):
    output = tmp_path / "a picture.png"
    charts_only = {
        k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "QT_QPA_PLATFORM"
    }
    command = ["screenshot", "--round", "87", "--size", "1280x720", "--output", output]
    done = subprocess.run(
        [sys.executable, "-m", "bandit_gui", *command], env=charts_only, capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    with Image.open(output) as image:
        assert image.size == (1280, 720)
        counts = {colour: n for n, colour in image.convert("RGB").getcolors(1 << 20)}
    assert counts[0x00, 0x8A, 0x62] > 300  # the third arm's marks


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--round", "301"], "--round must be from 1 to 300"),
        (["--size", "huge"], "--size must be like"),
        (["--policy", "9"], "--policy must be from 1 to 3"),
        (["missing.bandit"], "missing.bandit"),
    ],
)
def test_bad_input_is_one_message(tmp_path, capsys, flags, cause):
    assert main(["screenshot", "--output", str(tmp_path / "x.png"), *flags]) == 2
    assert cause in capsys.readouterr().err
