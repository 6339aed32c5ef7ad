"""The one account of a failed task, for pytest, the notebook and grading alike."""

import linecache
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from ..checks.account import Account, Place
from ..checks.attempt import Attempt
from ..checks.student import Ask
from ..loader.outline import TaskOutline
from ..loader.text import printable, shorten
from . import inspection
from .fingerprints import same_behaviour

# Gives the place of a line of a file, in a definition of this name, or None if it is not the student's.
PlaceOf = Callable[[str, str, int], Place | None]


def place_here(file: str, name: str, line: int) -> Place:
    """For code that runs in this process. Jupyter's names for cells mean nothing to a reader."""
    path = PurePath(file)
    label = path.name if path.suffix == ".py" and path.stem.isidentifier() else f"the cell of {name}"
    return Place(label, line, printable(shorten(linecache.getline(file, line).strip(), 200)))


def explain(task: TaskOutline, made: Attempt, ask: Ask, recorded: dict[str, Any]) -> Account:
    """Explain `made`, a failed attempt at every public case. `recorded` is the task's recording."""
    (check, failure), *others = made.failures
    account = failure.account(check.name)
    account.also_failing = [] if made.stopped else [other.name for other, _ in others]
    spans = ask(inspection.extent, {"others": recorded["others"]}).get("value", [])
    account.places = [
        place_here(file, name, line)
        for at, line in failure.frames
        for file, name, first, last in spans
        if at == file and first <= line <= last
    ][-1:]
    alike = [known["says"] for known in recorded["mistakes"] if same_behaviour(made.trace, known["trace"])]
    if len(alike) == 1:
        name_mistake(account, task, alike[0])
    return account


def name_mistake(account: Account, task: TaskOutline, says: str) -> None:
    account.mistake = says
    account.revisit = task.revisit and f"{task.revisit[0].upper()}{task.revisit[1:]}."
