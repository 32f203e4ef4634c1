"""Tells `ntd` which files this Python process loads. Python runs a module of this name at its start, if it finds one.

Each line of the report is a JSON list: what happened, and the path that it happened to.
"""

from __future__ import annotations

import contextlib
import importlib.util
import json
import os
import sys
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from types import FrameType

HERE = os.path.dirname(os.path.abspath(__file__))
REPORT = os.path.join(HERE, "report")
STANDARD_LIBRARY = os.path.dirname(os.__file__)
STARTS = {"subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.startfile"}
told: set[tuple[str, str]] = set()


def tell(what: str, path: object) -> None:
    """Writes at once, as a worker may end without any clean-up."""
    if not isinstance(path, (str, bytes, os.PathLike)):
        return
    name = os.path.abspath(os.fsdecode(path))
    if name == REPORT or (what, name) in told:
        return
    told.add((what, name))
    if what == "read" and os.path.basename(os.path.dirname(name)) == "__pycache__":
        with contextlib.suppress(ValueError):
            name = importlib.util.source_from_cache(name)
    with open(REPORT, "ab", buffering=0) as report:
        report.write(json.dumps([what, name]).encode() + b"\n")


def is_installed(frame: FrameType | None) -> bool:
    """Whether the nearest caller outside the standard library is a package, as when joblib counts the processors."""
    while frame:
        file = frame.f_code.co_filename
        if "site-packages" in file or "dist-packages" in file:
            return True
        if not file.startswith((STANDARD_LIBRARY, HERE, "<frozen")):
            return False
        frame = frame.f_back
    return True


def watch(event: str, arguments: tuple[Any, ...]) -> None:
    # A fault here would be taken for one of the method's own.
    try:
        if event == "open":
            tell("wrote" if arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL) else "read", arguments[0])
        elif event == "import":
            # Compiled modules are not opened by Python. And a file that appears beside the script would win.
            tell("read", arguments[1])
            tell("read", os.path.join(sys.path[0], arguments[0].partition(".")[0] + ".py"))
        elif event == "sqlite3.connect" or (event == "ctypes.dlopen" and os.sep in str(arguments[0])):
            tell("read", arguments[0])
        elif event in STARTS and not is_installed(sys._getframe()):
            tell("started", HERE)
    except (OSError, LookupError, TypeError, ValueError):
        pass


def main() -> None:
    tell("watching", HERE)
    sys.addaudithook(watch)
    # These came earlier. They say where editable packages lie.
    for module in list(sys.modules.values()):
        tell("read", getattr(module, "__file__", None))
    for folder in filter(os.path.isdir, sys.path):
        for name in os.listdir(folder):
            if name.endswith(".pth"):
                tell("read", os.path.join(folder, name))

    # The module that this one hides still runs.
    hidden = PathFinder.find_spec(__name__, [folder for folder in sys.path if os.path.abspath(folder) != HERE])
    if hidden and hidden.loader:
        hidden.loader.exec_module(importlib.util.module_from_spec(hidden))


main()
