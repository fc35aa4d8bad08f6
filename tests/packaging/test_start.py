"""start.py, against stand-ins for the system's installers."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="uses shell scripts and apt's names"
)
MISSING = {"libxcb-cursor.so.0": "libxcb-cursor0"}


@pytest.fixture
def start():
    return runpy.run_path(str(ROOT / "start.py"))


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Make the path hold only these programs, each of which logs its call and gives a status."""
    log = tmp_path / "calls"
    log.touch()
    monkeypatch.setenv("PATH", str(tmp_path))

    def programs(statuses):
        for name, status in statuses.items():
            (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f'#!/bin/sh\necho "{file.name} $*" >> "{log}"\nexit {status}\n')
            file.chmod(0o755)
        return lambda: log.read_text().splitlines()

    return programs


@pytest.mark.parametrize(("user", "prefix"), [(0, ""), (1000, "sudo ")])
def test_missing_libraries_are_installed(start, programs, monkeypatch, capfd, user, prefix):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    calls = programs({"apt-get": 0, "sudo": 0})
    start["install_system_packages"]({})
    assert calls() == []
    start["install_system_packages"](MISSING)
    install = f"{prefix}apt-get install -y --no-install-recommends libxcb-cursor0"
    assert calls() == [f"{prefix}apt-get update", install]
    output, messages = capfd.readouterr()
    assert install in messages and not output


@pytest.mark.parametrize("present", [{}, {"apt-get": 0}, {"apt-get": 0, "sudo": 1}])
def test_what_cannot_be_installed_is_named(start, programs, monkeypatch, present):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    programs(present)
    with pytest.raises(SystemExit, match=r"(?s)libxcb-cursor\.so\.0.*libxcb-cursor0"):
        start["install_system_packages"](MISSING)


def test_packages_are_installed_once_for_each_group(start, programs, tmp_path):
    calls = programs({"venv/bin/python": 0})
    for group in (None, None, "dev", "dev", None):
        start["environment"](tmp_path / "venv", group)
    assert ["pytest" in call for call in calls() if " install " in call] == [False, True]


def test_a_failed_install_is_tried_again(start, programs, tmp_path):
    calls = programs({"venv/bin/python": '$(case "$*" in *install*) echo 1;; *) echo 0;; esac)'})
    for _ in range(2):
        with pytest.raises(SystemExit, match="Could not install"):
            start["environment"](tmp_path / "venv")
    assert sum(" install " in call for call in calls()) == 2


def test_arguments_and_status_pass_through(programs, tmp_path):
    for name in (
        "start.py",
        "pyproject.toml",
        "bandit_gui/qt_libraries.py",
        "bandit_gui/__init__.py",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes((ROOT / name).read_bytes())
    calls = programs({".venv/bin/python": '$(case "$*" in *trace*) echo 2;; *) echo 0;; esac)'})
    command = [sys.executable, "-S", tmp_path / "start.py", "trace", "a b.bandit"]
    assert subprocess.run(command, capture_output=True).returncode == 2
    assert calls()[-1].endswith("-m bandit_gui trace a b.bandit")
