"""The `bandit-gui` commands. Each is a module with `configure(parser)` and `run(options)`."""

import argparse
import importlib
import io
import multiprocessing
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from bandit_gui import __version__
from bandit_gui.model.errors import InputError, PolicyError, unknown

# Only the chosen command's module is imported, so most commands never load Qt.
COMMANDS = {
    "trace": ("trace", "print one run, a JSON object per round"),
    "run": ("run", "compare all policies over all runs"),
    "sweep": ("sweep", "run the file's parameter sweeps"),
    "check": ("check", "find the first round where your policy departs from a built-in"),
    "import": ("import_data", "turn a table of data into an experiment file"),
    "export": ("export", "save a chart, a table or an animation"),
    "screenshot": ("screenshot", "save a picture of the window; needs no display"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # a windowed build has no console
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    multiprocessing.freeze_support()  # in the frozen app, worker processes start here too
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a redirected Windows console has no σ
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except (InputError, PolicyError) as error:
        print(f"bandit-gui: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except BrokenPipeError:  # as in `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130


def _dispatch(arguments: list[str]) -> int:
    if arguments and arguments[0] in COMMANDS:
        name = arguments.pop(0)
        module, summary = COMMANDS[name]
        parser = argparse.ArgumentParser(f"bandit-gui {name}", description=summary)
    elif arguments and arguments[0].isalpha() and not os.path.lexists(arguments[0]):
        error = unknown("command", arguments[0], COMMANDS)
        raise InputError(f"{error} (there is no file of that name either; see bandit-gui --help)")
    else:
        module = "window"
        listing = "\n".join(f"  {name:12}{summary}" for name, (_, summary) in COMMANDS.items())
        parser = argparse.ArgumentParser(
            "bandit-gui",
            description="Open Bandit Explorer's window.",
            epilog=f"other commands (bandit-gui COMMAND --help):\n{listing}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    command = importlib.import_module(f"{__name__}.{module}")
    command.configure(parser)
    status: int = command.run(parser.parse_args(arguments))
    return status
