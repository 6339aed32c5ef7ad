"""The options that take the place of a test run: --hint, --watch and --hand-in."""

import contextlib
from collections.abc import Iterator
from typing import Any

import pytest

from ..loader.outline import TaskOutline
from . import screen
from .local import LocalRunner, no_breakpoints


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
    elif option.hand_in:
        from .hand_in import hand_in_folder

        text, is_sound = hand_in_folder(runner)
        print(text)
        return 0 if is_sound else 1
    elif option.watch:
        from _pytest.config import create_terminal_writer

        from .watch import Watcher

        if capture := config.pluginmanager.get_plugin("capturemanager"):
            capture.stop_global_capturing()
        paint = painter(create_terminal_writer(config))
        Watcher(option.capture == "no", tasks, paint).run()
    else:
        return None
    return 0
