"""`pytest --watch`: run the current task again at every save, with torch kept loaded."""

import bdb
import contextlib
import os
import select
import shutil
import sys
import textwrap
import time
from collections.abc import Iterator
from pathlib import Path

import torch

from ..loader.outline import TaskOutline
from . import debugging, screen
from .local import EXERCISES, LocalRunner, open_runner

_POLL_SECONDS = 0.02
_KEYS = "Save to run again, or press: h hint, n next task, d debugger, q quit."


class Watcher:
    """Follows the first unfinished of `tasks`, and moves on when it passes."""

    def __init__(self, show_prints: bool, tasks: list[TaskOutline], paint: screen.Paint) -> None:
        self._show_prints = show_prints
        self._tasks, self._paint = tasks, paint
        self._task = tasks[0]
        self._hints = 0
        self._seen: dict[Path, tuple[int, int]] = {}

    def run(self) -> None:
        # The first optimiser takes a second or two to import; better now than after a save.
        torch.optim.Adam([torch.zeros(1, requires_grad=True)]).step()
        with contextlib.suppress(KeyboardInterrupt, bdb.BdbQuit):
            runner = self._load()
            self._move_on(runner)
            self._show(runner)
            while (key := self._wait()) != "q":
                finished = []
                if not key:
                    runner = self._load()
                    finished = self._move_on(runner)
                elif key == "h":
                    self._hints += 1
                elif key == "n":
                    self._skip(runner)
                else:
                    _clear()
                    debugging.step_through(runner, self._task)
                    print(f"\n{self._footer(runner)}", flush=True)
                    continue
                self._show(runner, finished)

    def _load(self) -> LocalRunner:
        self._seen = _stamps()
        # The debugger's prompt must not be hidden with the prints.
        stops = any(b"breakpoint()" in path.read_bytes() for path in self._seen)
        return open_runner(self._show_prints or stops)

    def _move_on(self, runner: LocalRunner) -> list[TaskOutline]:
        """Go to the first task from here on that needs work. Return those that were passed on the way."""
        ahead = self._tasks[self._tasks.index(self._task) :]
        self._go_to(screen.current_task(runner, ahead) or ahead[-1])
        return ahead[: ahead.index(self._task)]

    def _skip(self, runner: LocalRunner) -> None:
        self._tasks = runner.tasks
        after = self._tasks.index(self._task) + 1
        self._go_to(screen.current_task(runner, self._tasks[after:] + self._tasks[:after]) or self._task)

    def _go_to(self, task: TaskOutline) -> None:
        if task != self._task:
            self._task, self._hints = task, 0

    def _show(self, runner: LocalRunner, finished: list[TaskOutline] | None = None) -> None:
        shown = [*(finished or []), self._task]
        accounts = [screen.account(task, runner.verdict(task), self._paint) for task in shown]
        lines = [*screen.notes(runner), *accounts]
        if self._hints:
            hints = screen.hints(self._task, self._hints, "press h").split("\n")
            lines += ["", *(textwrap.fill(hint, shutil.get_terminal_size().columns - 1) for hint in hints)]
        _clear()
        print("\n".join([*lines, "", self._footer(runner)]), flush=True)

    def _footer(self, runner: LocalRunner) -> str:
        task, whole = self._task, sum(task.points for task in runner.tasks)
        return (
            f"{_KEYS}\nWatching {task.module}.py: {task.name} is worth {task.points:g} of {whole:g} points."
        )

    def _wait(self) -> str:
        """Return the next key that means something, or nothing once a save is complete."""
        with _single_keys():
            while True:
                stamps = _stamps()
                time.sleep(_POLL_SECONDS)
                if stamps != self._seen and stamps == _stamps():
                    return ""
                if (key := _pressed().lower()) in ("h", "n", "d", "q"):
                    return key


def _clear() -> None:
    print("\033[H\033[2J" * sys.stdout.isatty(), end="")


def _stamps() -> dict[Path, tuple[int, int]]:
    stamps = {}
    for path in [*EXERCISES.rglob("*.py"), *EXERCISES.parent.glob("*.py")]:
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
