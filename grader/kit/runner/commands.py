"""The options that take the place of a test run: --hint, --watch, --hand-in and --take-work."""

import bdb
import contextlib
from collections.abc import Iterator
from typing import Any

import pytest

from ..loader.files import read_sources
from ..loader.outline import PACKAGE, TaskOutline
from ..loader.work import Options, Work
from . import screen
from .local import TESTS, LocalRunner, no_breakpoints, read_outline

EXERCISES = TESTS.parent / PACKAGE


def open_runner(show_prints: bool = False) -> LocalRunner:
    tasks = read_outline()
    work = Work(read_sources(EXERCISES), tasks, Options(folder=EXERCISES))
    runner = LocalRunner(work, tasks, show_prints)
    runner.quits = (bdb.BdbQuit, pytest.exit.Exception)
    return runner


def painter(writer: Any) -> screen.Paint:
    return lambda text, colour: writer.markup(text, **{colour: True})


@contextlib.contextmanager
def own_terminal(config: pytest.Config) -> Iterator[None]:
    """Take the screen and the keyboard back from pytest."""
    if not (capture := config.pluginmanager.get_plugin("capturemanager")):
        yield
        return
    capture.suspend_global_capture(in_=True)
    try:
        yield
    finally:
        capture.resume_global_capture()


def run(config: pytest.Config, runner: LocalRunner, tasks: list[TaskOutline]) -> int | None:
    """Carry out the command that the options name, and return its exit status. None if they name none."""
    option = config.option
    if option.hint is not None:
        with no_breakpoints():
            task = tasks[0] if len(tasks) == 1 else screen.current_task(runner, tasks)
        if task:
            print(screen.hints(task, option.hint, f"pytest --task {task.name} --hint {{}}"))
        else:
            print("Every task passes. To see a task's hints anyway, add --task NAME.")
    elif option.take_work:
        from .updating import take_folder

        print(take_folder(option.take_work, TESTS.parent, runner))
    elif option.hand_in:
        from .hand_in import hand_in_folder

        text, is_sound = hand_in_folder(runner, EXERCISES)
        print(text)
        return 0 if is_sound else 1
    elif option.watch:
        from _pytest.config import create_terminal_writer

        from .watch import Watcher

        if capture := config.pluginmanager.get_plugin("capturemanager"):
            capture.stop_global_capturing()
        paint = painter(create_terminal_writer(config))
        Watcher(EXERCISES, open_runner, option.capture == "no", tasks, paint).run()
    else:
        return None
    return 0
