"""Run Bandit Explorer from this folder, first installing whatever it needs.

    python3 start.py [ARGUMENTS]         the app; arguments go to bandit-gui
    python3 start.py test [ARGUMENTS]    the tests, with no display; arguments go to pytest
    python3 start.py build               the downloads for this system, in dist/

Python packages go into a private environment in this folder, so only the standard library is
used here.
"""

from __future__ import annotations  # so that an old Python gets as far as the version check

import ctypes
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
COMMANDS_WITHOUT_QT = {"trace", "run", "sweep", "check", "import", "-h", "--help", "--version"}
COMMANDS_WITHOUT_DISPLAY = {"test", "screenshot", "export"}

# What Qt loads from a Linux system, and the Debian package that holds it.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11.so.6": "libx11-6",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
DISPLAY_LIBRARIES = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}
BUILD_TOOLS = {"objdump": "binutils"}


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def succeeds(*command: str | Path) -> bool:
    """Standard output is kept for the results of the command that was asked for."""
    return subprocess.run(command, stdout=sys.stderr, cwd=ROOT).returncode == 0


def install_system_packages(missing: dict[str, str]) -> None:
    """`missing` maps what is absent to its Debian package."""
    if not missing:
        return
    lack, packages = f"This system lacks {', '.join(missing)}.", list(missing.values())
    if not shutil.which("apt-get"):
        sys.exit(
            f"{lack}\nInstall the packages that provide them, then run this again. "
            f"Debian calls them: {' '.join(packages)}"
        )
    install = ["apt-get", "install", "-y", "--no-install-recommends", *packages]
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if not sudo or shutil.which("sudo"):
        say(f"{lack} Installing with:\n    {' '.join(sudo + install)}")
        succeeds(*sudo, "apt-get", "update")  # one dead source need not stop the install
        if succeeds(*sudo, *install):
            return
    sys.exit(
        f"{lack} Run this as root, then start again:\n    apt-get update && {' '.join(install)}"
    )


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_for(command: str) -> dict[str, str]:
    if sys.platform != "linux" or command in COMMANDS_WITHOUT_QT:
        return {}
    libraries = QT_LIBRARIES | ({} if command in COMMANDS_WITHOUT_DISPLAY else DISPLAY_LIBRARIES)
    missing = {name: package for name, package in libraries.items() if not loads(name)}
    if command == "build":
        missing |= {name: apt for name, apt in BUILD_TOOLS.items() if not shutil.which(name)}
    return missing


def create_environment(folder: Path, python: Path) -> bool:
    """Debian ships Python without ensurepip; the system's pip, if any, can stand in for it."""
    venv = (sys.executable, "-m", "venv", "--clear", folder)
    if not importlib.util.find_spec("ensurepip"):
        seed = (sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "pip")
        if importlib.util.find_spec("pip") and succeeds(*venv, "--without-pip") and succeeds(*seed):
            return True
        install_system_packages({"Python's ensurepip": f"python3.{sys.version_info.minor}-venv"})
    return succeeds(*venv)


def environment(folder: Path, group: str | None = None, *, pinned: bool = False) -> Path:
    """The Python of an environment that holds the project and one of its dependency groups."""
    import tomllib

    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    project = (ROOT / "pyproject.toml").read_text("utf-8")
    pins = CONSTRAINTS.read_text("utf-8") if pinned else ""
    wanted = hashlib.sha256(f"{ROOT}{project}{pins}".encode()).hexdigest()
    stamp = folder / f"{group or 'app'}.installed"
    if python.exists() and stamp.exists() and stamp.read_text() == wanted:
        return python

    say(f"Setting up {folder}. This takes a minute or two, once.")
    pip = (python, "-m", "pip", "--disable-pip-version-check")
    usable = python.exists() and not subprocess.run([*pip, "-V"], capture_output=True).returncode
    if not usable and not create_environment(folder, python):
        sys.exit(f"Could not create {folder}. Is this folder writable?")
    extra = tomllib.loads(project)["dependency-groups"][group] if group else []
    if pinned:
        extra += ["--constraint", CONSTRAINTS]
    if not succeeds(*pip, "install", "--no-compile", "--editable", ".", *extra):
        sys.exit("Could not install the packages (see above). Check the connection and try again.")
    for each in (stamp, folder / "app.installed"):
        each.write_text(wanted)
    return python


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Bandit Explorer needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    name = arguments[0] if arguments else ""
    install_system_packages(missing_for(name))
    if name == "test":
        python = environment(ROOT / ".venv", "dev")
        os.chdir(ROOT)
        command = ["-m", "pytest", "--numprocesses=auto", "--maxprocesses=8", *arguments[1:]]
    elif name == "build":
        python = environment(ROOT / "build" / "venv", "build", pinned=True)
        command = [str(ROOT / "packaging" / "build.py"), *arguments[1:]]
    else:
        python = environment(ROOT / ".venv")
        command = ["-P", "-m", "bandit_gui", *arguments]  # -P: a user's random.py shadows nothing
    if os.name == "nt":  # where exec would return to the prompt at once
        return subprocess.run([python, *command]).returncode
    os.execv(python, [str(python), *command])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
