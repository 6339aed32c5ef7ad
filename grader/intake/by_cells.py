"""Reading a student's copy of an nbgrader notebook by the ids of its cells."""

from itertools import takewhile
from pathlib import PurePosixPath
from typing import Any

from ..kit.loader.cells import cell_id, cell_source
from ..lesson import Explanation
from . import names
from .wanted import Wanted

_LOST = "(This answer's cell is gone from the notebook. Look for the answer there.)"
_ELSEWHERE = "(The work for this task stands in the notebook.)"


def likeliest_notebook(name: str, cells: list[Any], wanted: Wanted) -> str:
    """Return the lesson's notebook that has the most cells in common with this one, by id or by text."""

    def marks(cells: list[Any]) -> set[str]:
        return {
            mark for cell in cells if isinstance(cell, dict) for mark in (cell_id(cell), cell_source(cell))
        }

    def likeness(key: str) -> tuple[bool, float]:
        own_name, own = wanted.notebooks[key]
        is_named = names.split_copy(name)[0].casefold().endswith(PurePosixPath(own_name).stem.casefold())
        share = len(marks(own) & marks(cells)) / len(marks(own))
        return is_named and share > 0.5, share

    return max(wanted.notebooks, key=likeness)


def answers_in(cells: list[Any], notebook: str, wanted: Wanted) -> tuple[dict[str, str], dict[str, str]]:
    """Return each task's code by its name, and each explanation's words by its id: "" if untouched."""
    given = wanted.notebooks[notebook][1]
    handed_out = {cell_source(cell).strip() for cell in given}
    places = {cell_id(cell): at for at, cell in enumerate(cells)}
    tasks, written = {}, {}
    for item in (item for key, item in wanted.in_cells if key == notebook):
        at, [cell] = places.get(item.cell), (cell for cell in given if cell_id(cell) == item.cell)
        text = "" if at is None else cell_source(cells[at]).strip()
        text = "" if text == cell_source(cell).strip() else text
        if isinstance(item, Explanation):
            # Students often answer in a new cell below, and must where the cell is a task's description.
            below = [] if at is None else cells[at + 1 :]
            added = map(cell_source, takewhile(lambda own: _is_added(own, handed_out), below))
            fallback = _LOST if at is None else _ELSEWHERE * bool(cell["metadata"]["nbgrader"].get("task"))
            written[item.id] = "\n\n".join([text, *added]).strip() or fallback
        elif at is not None:
            tasks[item.name] = text
    return tasks, written


def _is_added(cell: Any, handed_out: set[str]) -> bool:
    return isinstance(cell, dict) and not cell_id(cell) and cell_source(cell).strip() not in handed_out - {""}
