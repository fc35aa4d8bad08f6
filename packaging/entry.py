"""Where the frozen app starts, and each of its worker processes."""

import os
import sys

from bandit_gui.cli import main

# A windowed Windows program has no standard streams.
for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
    if getattr(sys, name) is None:
        setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115

if sys.platform == "linux":
    # The loader has read our library path by now. Left in the environment, it would make the
    # editor or browser that we open load our Qt. Our own workers are told to set theirs afresh.
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"

sys.exit(main())
