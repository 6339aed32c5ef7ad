"""The public tests inside a notebook, on whatever its cells have defined so far."""

import contextlib
import inspect
import io
import linecache
import os
import random
import sys
import textwrap
import traceback
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, cast

import numpy as np
import torch

from ..loader.outline import TaskOutline
from ..loader.statements import parse
from ..loader.torch_state import restore_settings
from ..loader.work import Work
from . import screen
from .local import LocalRunner, read_outline


class LiveWork:
    """What a `LocalRunner` needs of `Work`, over the names of a running notebook."""

    def __init__(self, namespace: dict[str, Any], tasks: list[TaskOutline]) -> None:
        self.notes: list[str] = []
        self._namespace = namespace
        self._names = [task.name for task in tasks]

    def activate(self) -> None:
        pass

    def find(self, name: str) -> Any:
        def missing(*args: Any, **kwargs: Any) -> None:
            raise NotImplementedError(name)

        return self._namespace.get(name, missing)

    def is_started(self, name: str) -> bool:
        functions = self._functions(name)
        return name in self._namespace and not (functions and all(map(_is_stub, functions)))

    def obstacle(self, name: str) -> str:
        return "" if name in self._namespace else f"{name} is not defined. Run the cell that defines it."

    def uses(self) -> dict[str, list[str]]:
        uses = {}
        for task in self._names:
            seen, waiting = {task}, [task]
            while waiting:
                new = {name for item in self._functions(waiting.pop()) for name in _names(item.__code__)}
                waiting += new - seen
                seen |= new
            uses[task] = [name for name in self._names if name in seen and name != task]
        return uses

    def where(self, error: BaseException) -> str:
        for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
            if frame.f_globals is self._namespace:
                line = linecache.getline(frame.f_code.co_filename, number).strip()
                return f"the cell of {frame.f_code.co_name}, line {number}: {line}"
        return ""

    def _functions(self, name: str) -> list[FunctionType]:
        """The notebook's own function of this name, or the methods of its class."""
        value = self._namespace.get(name)
        members = vars(value).values() if isinstance(value, type) else [value]
        functions = (inspect.unwrap(member) for member in members if isinstance(member, FunctionType))
        return [item for item in functions if getattr(item, "__globals__", None) is self._namespace]


class Kit:
    """The `kit` of a notebook's cells."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._tasks = read_outline()

    def check(self, name: str, show_prints: bool = False) -> None:
        """Run one task's public tests. With `show_prints`, all that your code prints is shown."""
        if os.environ.get("NBGRADER_EXECUTION") == "autograde":
            # Otherwise the public tests alone would decide the grade, and nobody would notice.
            return _complain("Not graded: this course's nbgrader_config.py lacks the c.KitExporter lines.")
        try:
            task = screen.find_task(self._tasks, name)
        except LookupError as error:
            return _complain(str(error))
        with self._runner(show_prints) as runner:
            verdict = runner.verdict(task)
        is_fine = verdict.standing in ("passed", "for review")
        return (print if is_fine else _complain)(screen.account(task, verdict))

    def ready(self, *names: str, start: bool = True) -> bool:
        """Tell whether an experiment on these tasks should run now, and say why if not."""
        if _is_nbgrader():
            return False
        with self._runner() as runner:
            tasks = [task for task in self._tasks if task.name in names]
            unfinished = [task.name for task in tasks if runner.verdict(task).standing != "passed"]
        if unfinished:
            print(f"This experiment runs your own code. First get these to pass: {', '.join(unfinished)}.")
        elif not start:
            print("This experiment takes a while. Change start=False to start=True, and run the cell again.")
        return start and not unfinished

    def progress(self) -> None:
        """Check every task, and show where you stand."""
        if not _is_nbgrader():
            with self._runner() as runner:
                lines = screen.overview(runner, self._tasks)
            print("\n".join(lines))

    @contextlib.contextmanager
    def _runner(self, show_prints: bool = False) -> Iterator[LocalRunner]:
        # `nbgrader validate` fails a cell for anything on stderr, even a warning from a right answer.
        with _own_state_kept(), contextlib.redirect_stderr(sys.stdout if show_prints else io.StringIO()):
            yield LocalRunner(cast(Work, LiveWork(self._namespace, self._tasks)), self._tasks, show_prints)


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


def _is_stub(function: FunctionType) -> bool:
    try:
        statements, _ = parse("", "", textwrap.dedent(inspect.getsource(function)))
    except (OSError, SyntaxError):
        return False
    return len(statements) == 1 and statements[0].is_stub


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
