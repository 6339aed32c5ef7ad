"""`pytest --watch`: run the current task again at every save, with torch kept loaded."""

import contextlib
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

from ..loader.outline import TaskOutline
from . import screen
from .local import LocalRunner

_POLL_SECONDS = 0.02


def _stamps(folder: Path) -> dict[Path, tuple[int, int]]:
    stamps = {}
    for path in folder.rglob("*.py"):
        # Editors save by replacing the file, so it can be missing for a moment.
        with contextlib.suppress(OSError):
            stamps[path] = (path.stat().st_mtime_ns, path.stat().st_size)
    return stamps


def watch(
    folder: Path, open_runner: Callable[[], LocalRunner], tasks: list[TaskOutline], paint: screen.Paint
) -> None:
    """Follow the first unfinished of `tasks`, and move on when it passes. Ends with Ctrl-C."""
    # The first optimiser takes a second or two to import; better now than after a save.
    torch.optim.Adam([torch.zeros(1, requires_grad=True)]).step()
    start, seen = 0, None
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            stamps = _stamps(folder)
            time.sleep(_POLL_SECONDS)
            if stamps == seen or stamps != _stamps(folder):
                continue
            is_first, seen = seen is None, stamps
            runner = open_runner()
            current = screen.current_task(runner, tasks[start:])
            stop = tasks.index(current) if current else len(tasks) - 1
            shown = tasks[stop if is_first else start : stop + 1]
            lines = [screen.account(task, runner.verdict(task), paint) for task in shown]
            clear = "\033[H\033[2J" if sys.stdout.isatty() else ""
            footer = f"Watching {tasks[stop].module}.py and its folder. Save to run again; Ctrl-C ends."
            print(clear + "\n".join([*screen.notes(runner), *lines, "", footer]), flush=True)
            start = stop
