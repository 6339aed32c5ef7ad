"""The `kit` of a notebook: the commands that its cells call."""

import contextlib
import functools
import io
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..loader.outline import PACKAGE
from ..state import as_it_stands, restore_settings
from . import debugging, screen
from .hand_in import hand_in
from .local import EXERCISES, Refusal, read_outline, recorded, require_working_torch
from .session import SAVE, NotebookRunner, log_of
from .updating import take_notebook

_TOO_SLOW = (
    "nbgrader's time limit stopped this check. That says nothing about your grade. "
    "On a slow machine, run: nbgrader validate --Execute.timeout=600 NOTEBOOK"
)


def _command(method: Callable[..., None]) -> Callable[..., None]:
    """A refusal is shown as its sentence, with no traceback."""

    @functools.wraps(method)
    def run(*arguments: Any, **options: Any) -> None:
        try:
            # Under nbgrader, only the checks have anything to say.
            if method.__name__ == "check" or not _is_nbgrader():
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
        from IPython.display import display

        require_working_torch()
        if recorded("data"):
            # Code finds the lesson's data files beside `__file__`, which a kernel does not set.
            namespace.setdefault("__file__", str(EXERCISES / "notebook.py"))
        self._log = log_of(namespace["get_ipython"]())
        display({"text/plain": "The checks are ready."}, raw=True, metadata={"kit": self._log.mark})

    @_command
    def check(self, name: str, show_prints: bool = False) -> None:
        """Run one task's public tests. With `show_prints`, all that your code prints is shown."""
        if os.environ.get("NBGRADER_EXECUTION") == "autograde":
            # Otherwise the public tests alone would decide the grade, and nobody would notice.
            raise Refusal("Not graded: this course's nbgrader_config.py lacks the c.KitExporter lines.")
        with self._runner(show_prints) as runner:
            verdict = runner.verdict(task := screen.find_task(runner.tasks, name))
            if _is_nbgrader() and verdict.made:
                # Validation gives a cell 30 seconds, so it goes without the search for the faulty line.
                verdict.words = verdict.made.describe
            lines = [screen.account(task, verdict), *screen.notes(runner, task) * (not verdict.holds)]
        if runner.copies(task) > 1:
            lines.append(f"Note: several cells define {task.owner}. The lowest one counts.")
        if verdict.failing_call:
            lines.append(f'\nTo step through this call, run kit.debug("{task.name}") in a new cell.')
        is_fine = verdict.holds or verdict.standing in ("for review", "optional")
        (print if is_fine else _complain)("\n".join(lines))
        if verdict.standing == "failed" and verdict.made and (steps := verdict.made.failures[0][1].steps):
            sys.modules["IPython.display"].display({"image/svg+xml": steps.svg()}, raw=True)

    @_command
    def debug(self, name: str) -> None:
        """Make a task's failing call again, under the debugger."""
        with self._runner() as runner:
            debugging.step_through(runner, screen.find_task(runner.tasks, name))

    def ready(self, *names: str, start: bool = True) -> bool:
        """Tell whether an experiment on these tasks should run now, and say why if not."""
        if _is_nbgrader():
            return False
        with self._runner() as runner:
            tasks = [task for task in runner.tasks if task.name in names]
            unfinished = [task.name for task in tasks if not runner.verdict(task).holds]
        if unfinished:
            print(f"This experiment runs your own code.\nFirst get these to pass: {', '.join(unfinished)}.")
        elif not start:
            print("This experiment takes a while. Change start=False to start=True, and run the cell again.")
        return start and not unfinished

    @_command
    def progress(self) -> None:
        """Check every task, and show where you stand."""
        with self._runner() as runner:
            print("\n".join(screen.overview(runner, runner.tasks)))

    @_command
    def hand_in(self, *also: str, notebook: str | None = None) -> None:
        """Load the saved notebook as the grader will, say what would be lost, and write hand-in.zip.

        A notebook may lie among private files, so only those that its code names come along, and `also`.
        """
        path = self._saved(notebook)
        for name in also:
            if not (path.parent / name).is_file() or Path(name).is_absolute() or ".." in Path(name).parts:
                raise Refusal(f"There is no file {name} in the notebook's folder, {path.parent.resolve()}.")
        with self._runner(path=path) as runner:
            names = dict.fromkeys(name for task in runner.tasks for name in [task.owner, *task.explanations])
            unsaved = ", ".join(filter(runner.is_unsaved, names))
            warnings = [f"The notebook is not saved: the zip lacks your latest {unsaved}.\n{SAVE}"]
            beside = [*also, *runner.beside]
            text, is_sound = hand_in(runner, path.parent, path.name, beside, warnings * bool(unsaved))
        (print if is_sound else _complain)(text)

    @_command
    def take_work(self, old: str, notebook: str | None = None) -> None:
        """Write a copy of this notebook that holds your work from an older one."""
        print(take_notebook(Path(old), self._saved(notebook), read_outline()))

    def _saved(self, name: str | None) -> Path:
        path = self._log.file()
        if not (path := Path(name) if name else path) or not path.is_file():
            raise Refusal(
                f"{name or 'The file of this notebook'} was not found in {Path.cwd()}. Save the notebook "
                'there, and give its name, as in kit.hand_in(notebook="NAME.ipynb"). '
                "On Colab, download it first, then upload it to the Files pane."
            )
        return path

    @contextlib.contextmanager
    def _runner(self, show_prints: bool = False, path: Path | None = None) -> Iterator[NotebookRunner]:
        path = path or self._log.file()
        # `nbgrader validate` fails a cell for anything on stderr, even a warning from a right answer.
        errors = contextlib.redirect_stderr(sys.stdout if show_prints else io.StringIO())
        with _own_state_kept(), _own_modules_kept(self._log.folder), errors:
            yield NotebookRunner(self._log, path, show_prints)


def _complain(text: str) -> None:
    """`nbgrader validate` counts stderr as a failure, and unlike an exception it lets Run All go on."""
    print(text, file=sys.stderr)


def _is_nbgrader() -> bool:
    return "NBGRADER_EXECUTION" in os.environ


@contextlib.contextmanager
def _own_state_kept() -> Iterator[None]:
    """The tests seed everything and reset torch; the student's next cell must not notice."""
    threads, resume = torch.get_num_threads(), as_it_stands()
    entropy = vars(np.random.bit_generator)["randbits"]
    try:
        restore_settings()
        yield
    finally:
        resume()
        torch.set_num_threads(threads)
        vars(np.random.bit_generator)["randbits"] = entropy
        torch.jit._state.enable()


@contextlib.contextmanager
def _own_modules_kept(folder: Path) -> Iterator[None]:
    """Let the loader read each helper anew, and then give the kernel back those that it had imported."""

    def is_own(name: str) -> bool:
        file = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")
        return name == PACKAGE or (name != "__main__" and folder in (file.parent, file.parent.parent))

    def take_out() -> dict[str, Any]:
        ours = {name for name in [*sys.modules] if "." not in name and is_own(name)}
        return {name: sys.modules.pop(name) for name in [*sys.modules] if name.partition(".")[0] in ours}

    imported, finders, places = take_out(), sys.meta_path[:], sys.path[:]
    sys.path[:] = [place for place in places if Path(place).resolve() != folder]
    try:
        yield
    finally:
        take_out()
        sys.modules.update(imported)
        sys.meta_path[:], sys.path[:] = finders, places
