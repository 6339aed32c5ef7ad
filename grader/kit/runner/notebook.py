"""The `kit` of a notebook: the public tests, on whatever its cells have defined so far."""

import contextlib
import functools
import io
import os
import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch

from ..loader.torch_state import restore_settings
from ..loader.work import Work
from . import debugging, screen
from .local import LocalRunner, Refusal, read_outline, require_working_torch
from .notebook_work import CellErrors, LiveWork

_TOO_SLOW = (
    "nbgrader's time limit stopped this check. That says nothing about your grade. "
    "On a slow machine, run: nbgrader validate --Execute.timeout=600 NOTEBOOK"
)


def _command(method: Callable[..., None]) -> Callable[..., None]:
    """A refusal is shown as its sentence, with no traceback."""

    @functools.wraps(method)
    def run(*arguments: Any, **options: Any) -> None:
        try:
            method(*arguments, **options)
        except Refusal as refusal:
            _complain(str(refusal))
        except KeyboardInterrupt:
            if not _is_nbgrader():
                raise
            _complain(_TOO_SLOW)

    return run


class Kit:
    def __init__(self, namespace: dict[str, Any]) -> None:
        require_working_torch()
        self._namespace = namespace
        self._tasks = read_outline()
        self._errors = CellErrors(namespace)

    @_command
    def check(self, name: str, show_prints: bool = False) -> None:
        """Run one task's public tests. With `show_prints`, all that your code prints is shown."""
        if os.environ.get("NBGRADER_EXECUTION") == "autograde":
            # Otherwise the public tests alone would decide the grade, and nobody would notice.
            raise Refusal("Not graded: this course's nbgrader_config.py lacks the c.KitExporter lines.")
        task = screen.find_task(self._tasks, name)
        with self._runner(show_prints) as runner:
            verdict = runner.verdict(task)
            if _is_nbgrader() and verdict.made and verdict.standing == "failed":
                # Validation gives a cell 30 seconds, so it goes without the search for the faulty line.
                verdict.words = verdict.made.describe
            text = screen.account(task, verdict)
        if verdict.failing_call:
            text += f'\n\nTo step through this call, run kit.debug("{task.name}") in a new cell.'
        (print if verdict.standing in ("passed", "for review") else _complain)(text)

    @_command
    def debug(self, name: str) -> None:
        """Make a task's failing call again, under the debugger."""
        task = screen.find_task(self._tasks, name)
        if not _is_nbgrader():
            with self._runner() as runner:
                debugging.step_through(runner, task)

    def ready(self, *names: str, start: bool = True) -> bool:
        """Tell whether an experiment on these tasks should run now, and say why if not."""
        if _is_nbgrader():
            return False
        with self._runner() as runner:
            tasks = [task for task in self._tasks if task.name in names]
            unfinished = [task.name for task in tasks if runner.verdict(task).standing != "passed"]
        if unfinished:
            print(f"This experiment runs your own code.\nFirst get these to pass: {', '.join(unfinished)}.")
        elif not start:
            print("This experiment takes a while. Change start=False to start=True, and run the cell again.")
        return start and not unfinished

    def progress(self) -> None:
        """Check every task, and show where you stand."""
        if not _is_nbgrader():
            with self._runner() as runner:
                lines = screen.overview(runner, self._tasks)
            print("\n".join(lines))

    @_command
    def hand_in(self, *files: str, notebook: str | None = None) -> None:
        """Load the saved notebook as the grader will, say what would be lost, and write hand-in.zip.

        `files` are further files to put in, such as a scanned proof.
        """
        from .notebook_hand_in import hand_in_notebook

        if not _is_nbgrader():
            with self._runner() as runner:
                text, is_sound = hand_in_notebook(runner, self._saved(notebook), files)
            (print if is_sound else _complain)(text)

    @_command
    def take_work(self, old: str, notebook: str | None = None) -> None:
        """Write a copy of this notebook that holds your work from an older one."""
        from .notebook_updating import take_notebook

        if not _is_nbgrader():
            print(take_notebook(Path(old), self._saved(notebook), self._tasks))

    def _saved(self, name: str | None) -> Path:
        """This notebook's file. Jupyter and VS Code each say which it is, in their own way."""
        told = (str(self._namespace.get(key, "")) for key in ("__vsc_ipynb_file__", "__session__"))
        paths = (
            [Path(name)] if name else [path for text in told for path in (Path(text), Path(Path(text).name))]
        )
        beside = sorted(Path().glob("*.ipynb"))
        found = [path for path in paths if path.is_file()] or (
            beside if not name and len(beside) == 1 else []
        )
        if not found:
            raise Refusal(
                f"{name or 'The file of this notebook'} was not found in {Path.cwd()}. Save the notebook "
                'there, and give its name, as in kit.hand_in(notebook="NAME.ipynb"). '
                "On Colab, download it first, then upload it to the Files pane."
            )
        return found[0]

    @contextlib.contextmanager
    def _runner(self, show_prints: bool = False) -> Iterator[LocalRunner]:
        work = LiveWork(self._namespace, self._tasks, self._errors.stale())
        # The debugger's prompt must not be hidden with the prints.
        show_prints = show_prints or any("breakpoint" in item.reads for item in work.definitions.values())
        # `nbgrader validate` fails a cell for anything on stderr, even a warning from a right answer.
        with _own_state_kept(), contextlib.redirect_stderr(sys.stdout if show_prints else io.StringIO()):
            yield LocalRunner(cast(Work, work), self._tasks, show_prints)


def _complain(text: str) -> None:
    """`nbgrader validate` counts stderr as a failure, and unlike an exception it lets Run All go on."""
    print(text, file=sys.stderr)


def _is_nbgrader() -> bool:
    return "NBGRADER_EXECUTION" in os.environ


@contextlib.contextmanager
def _own_state_kept() -> Iterator[None]:
    """The tests seed everything and reset torch; the student's next cell must not notice."""
    threads, dtype = torch.get_num_threads(), torch.get_default_dtype()
    python, numpy, entropy = (
        random.getstate(),
        np.random.get_state(),
        vars(np.random.bit_generator)["randbits"],
    )
    try:
        with torch.random.fork_rng(devices=[]):
            restore_settings()
            yield
    finally:
        torch.set_num_threads(threads)
        torch.set_default_dtype(dtype)
        random.setstate(python)
        np.random.set_state(numpy)
        vars(np.random.bit_generator)["randbits"] = entropy
