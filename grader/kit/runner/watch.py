"""`pytest --watch`: run the current task again at every save, with torch kept loaded."""

import bdb
import contextlib
import os
import select
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import torch

from ..loader.outline import TaskOutline
from . import debugging, screen
from .local import EXERCISES, open_runner

_POLL_SECONDS = 0.02
_KEYS = "Save to run again, or press: h hint, n next task, d debugger, q quit."


def watch(tasks: list[TaskOutline], show_prints: bool, paint: screen.Paint) -> None:
    """Follow the first unfinished of `tasks`, and move on when it passes."""
    # The first optimiser takes a second or two to import; better now than after a save.
    torch.optim.Adam([torch.zeros(1, requires_grad=True)]).step()
    task, key, hints = tasks[0], "", 0
    with contextlib.suppress(KeyboardInterrupt, bdb.BdbQuit):
        while key != "q":
            before, finished = task, []
            if not key:
                seen = _stamps()
                # The debugger's prompt must not be hidden with the prints.
                has_breakpoint = any(b"breakpoint()" in path.read_bytes() for path in seen)
                runner = open_runner(show_prints or has_breakpoint)
                ahead = tasks[tasks.index(task) :]
                task = screen.current_task(runner, ahead) or ahead[-1]
                finished = ahead[: ahead.index(task)]
            elif key == "n":
                tasks, after = runner.tasks, runner.tasks.index(task) + 1
                task = screen.current_task(runner, tasks[after:] + tasks[:after]) or task
            hints = hints + (key == "h") if task == before else 0
            lines = [screen.account(shown, runner.verdict(shown), paint) for shown in [*finished, task]]
            lines += ["", screen.hints(task, hints, "press h")] * bool(hints)
            print("\033[H\033[2J" * sys.stdout.isatty(), end="")
            if key == "d":
                debugging.step_through(runner, task)
            else:
                print("\n".join([*screen.notes(runner), *lines]))
            worth = f"{task.points:g} of {sum(other.points for other in runner.tasks):g} points"
            print(f"\n{_KEYS}\nWatching {task.module}.py: {task.name} is worth {worth}.", flush=True)
            key = _wait(seen)


def _wait(seen: dict[Path, tuple[int, int]]) -> str:
    """Return the next key that means something, or nothing once a save is complete."""
    with _single_keys():
        while True:
            stamps = _stamps()
            time.sleep(_POLL_SECONDS)
            if stamps != seen and stamps == _stamps():
                return ""
            if (key := _pressed().lower()) in ("h", "n", "d", "q"):
                return key


def _stamps() -> dict[Path, tuple[int, int]]:
    stamps = {}
    for path in [*EXERCISES.rglob("*.py"), *EXERCISES.glob("*.ipynb"), *EXERCISES.parent.glob("*.py")]:
        # Editors save by replacing the file, so it can be missing for a moment.
        with contextlib.suppress(OSError):
            stamps[path] = (path.stat().st_mtime_ns, path.stat().st_size)
    return stamps


@contextlib.contextmanager
def _single_keys() -> Iterator[None]:
    """Make the terminal pass on a key without waiting for Enter."""
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
        return
    import termios
    import tty

    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin, termios.TCSANOW)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


def _pressed() -> str:
    if sys.platform == "win32":
        import msvcrt

        return msvcrt.getwch() if msvcrt.kbhit() else ""
    if not select.select([sys.stdin], [], [], 0)[0]:
        return ""
    # All that is there, so that the bytes of an arrow key are not taken for letters.
    return os.read(sys.stdin.fileno(), 64).decode(errors="replace").strip()
