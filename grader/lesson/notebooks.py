"""An nbgrader notebook in solutions/, read as its cells and as a module."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..kit.checks.ordinary.notebooks import Cell
from ..kit.loader import statements
from ..kit.loader.cells import CELL_ID, cell_id, plain_python
from .hidden import without_hidden
from .reading import read_text
from .solutions import BEGIN, END, Region, Solution, find_regions, names_made, parse

CODE_STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
TEXT_STUB = "YOUR ANSWER HERE"
_REGION = re.compile(
    r"^([ \t]*)\W*BEGIN SOLUTION.*?END SOLUTION[^\n]*", re.MULTILINE | re.DOTALL | re.IGNORECASE
)


def read_notebook(path: Path) -> Any:
    import nbformat  # it can take a second, which every command and worker would wait for

    try:
        notebook = nbformat.reads(read_text(path), 4, capture_validation_error={})
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise InputError(f"{path}: this is not a notebook that Jupyter can open.") from None
    ids = [found for cell in notebook.cells if (found := cell_id(cell))]
    if twice := next((found for found in ids if ids.count(found) > 1), None):
        raise InputError(f"{path}: two cells have the id {twice}. Give one of them another.")
    return notebook


def is_set(cell: Any, flag: str) -> bool:
    return bool(cell.metadata.get("nbgrader", {}).get(flag))


def points_of(cell: Any) -> float:
    return float(cell.metadata.get("nbgrader", {}).get("points") or 0)


def lesson_cells(path: Path, with_hidden: bool) -> list[Cell]:
    """Return the code cells. Where no test has points, all count alike."""
    cells = []
    for number, cell in enumerate(read_notebook(path).cells, 1):
        if cell.cell_type == "code":
            place = f"{path}, cell {number}"
            shown = plain_python(released(cell, place))
            text = plain_python(cell.source) if with_hidden else shown
            roles = [("answer", "solution"), ("test", "grade"), ("locked", "locked")]
            role: Any = next((role for role, flag in roles if is_set(cell, flag)), "free")
            kind = "hidden" if with_hidden else "public"
            file = f"<{'test' if role == 'test' else 'given'} {path.stem}, {kind} cell {number}>"
            cells.append(Cell(text, cell_id(cell), role, points_of(cell), file, shown))
    if not any(cell.points for cell in cells if cell.role == "test"):
        cells = [replace(cell, points=1) for cell in cells]
    return cells


def released(cell: Any, place: str) -> str:
    """Return a cell's text as nbgrader hands it out."""
    stub = CODE_STUB if cell.cell_type == "code" else TEXT_STUB
    text, count = _REGION.subn(lambda found: found[1] + stub.replace("\n", "\n" + found[1]), cell.source)
    if re.search(r"^\W*(BEGIN|END) SOLUTION", text, re.MULTILINE | re.IGNORECASE):
        raise InputError(f"{place}: a marker of a solution has no partner.")
    return stub if is_set(cell, "solution") and not count else without_hidden(text, place)


def handout_of(path: Path) -> bytes:
    """Return the notebook that students get: no solution, no hidden test and no output."""
    import nbformat

    notebook = read_notebook(path)
    for number, cell in enumerate(notebook.cells, 1):
        cell.source = released(cell, f"{path}, cell {number}")
        cell.update({"outputs": [], "execution_count": None} if cell.cell_type == "code" else {})
    notebook.metadata.pop("widgets", None)
    return (nbformat.writes(notebook, capture_validation_error={}) + "\n").encode()


def as_solution(path: Path, module: str, names: dict[str, str]) -> Solution:
    """Join the cells into one text, each ending in its id. `names` has the task's name for an answer's id."""
    lines, regions, spans = list[str](), [], {}
    for cell in lesson_cells(path, with_hidden=True):
        text = "" if cell.role == "test" else cell.source
        try:
            ast.parse(text)
        except SyntaxError as error:
            if cell.role == "answer":
                raise InputError(f"{path}: the cell {cell.id} is not valid Python: {error.msg}.") from None
            text = ""
        if cell.role == "answer" and not find_regions(path, text):
            text = f"{BEGIN}\n{text}\n{END}"
        start, own = len(lines), f"{text}\n".splitlines(keepends=True)
        for first, last in find_regions(path, text):
            indent = re.split(r"\S", own[first])[0]
            regions.append(Region(names.get(cell.id, ""), start + first, start + last + 1, indent))
        if cell.id in names:
            spans[names[cell.id]] = slice(start, start + len(own))
        lines += [*own, f"{CELL_ID}{cell.id}\n"]
    return Solution(module, lines, regions, spans, parse(path, "".join(lines)), is_notebook=True)


def answers_tested(cells: list[Cell]) -> Iterator[tuple[Cell, Cell]]:
    """Pair each test cell with the last answer before it whose names it reads, or else just the last."""
    code = [statements.parse("", "", cell.source)[0] for cell in cells]
    answers = [at for at, cell in enumerate(cells) if cell.role == "answer"]
    for at, test in enumerate(cells):
        if test.role == "test" and answers:
            read = {n for item in code[at] for n in item.reads} - {n for item in code[at] for n in item.binds}
            before = [other for other in answers if other < at] or answers[:1]
            used = [other for other in before if read.intersection(names_made(s.node for s in code[other]))]
            yield test, cells[(used or before)[-1]]
