"""An nbgrader notebook is run from the top, with the lesson's own test cells in their places."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType
from typing import Any, Literal

from ...loader.cells import CELL_ID
from ...loader.files import Sources, file_name, remember
from ...loader.outline import TaskOutline
from .outcome import Outcome


@dataclass
class Cell:
    source: str
    # nbgrader's name for it.
    id: str = ""
    role: Literal["free", "answer", "locked", "test"] = "free"
    points: float = 0
    # The name that tracebacks know it by.
    file: str = ""
    # Its text in the handout, by which it is found where the ids are lost.
    shown: str = ""


def cells_in(module: str, sources: Sources) -> list[Cell]:
    """Return the cells of a notebook, or of a script that was made from one."""
    cells = []
    for label, text in sources.get(module, []):
        file, start = file_name(module, label), 0
        for found in re.finditer(rf"^{CELL_ID}(.*)$|\Z", text, re.MULTILINE):
            if (source := text[start : found.start()]).strip() or found[1]:
                lines_above = "\n" * text.count("\n", 0, start)
                cells.append(Cell(lines_above + source, (found[1] or "").strip(), file=file))
            start = found.end()
    return cells


def is_untouched(task: TaskOutline, sources: Sources) -> bool:
    """Tell whether the cell of a notebook's task is as it was handed out, or gone with its notebook."""

    def code(text: str) -> list[str]:
        return re.sub(r"#.*|(?<=NotImplementedError)\(.*", "", text).split()

    own = [cell for cell in cells_in(task.notebook, sources) if cell.id == task.cell]
    return bool(task.cell) and (
        code(own[-1].source) == code(task.starter) if own else task.notebook not in sources
    )


def in_order(own: list[Cell], lessons: list[Cell]) -> list[Cell]:
    """Return a student's cells, with the lesson's locked cells and tests in place of their copies.

    One that was deleted goes before the next cell that is still there. A copy of a cell keeps its id, so only
    the last counts as the cell itself.
    """
    by_text = {cell.source.strip(): at for at, cell in enumerate(own)}
    places = {cell.id: at for at, cell in enumerate(own) if cell.id}
    steps: dict[float, Cell] = dict(enumerate(own))
    taken, following = set(), float(len(own))
    for cell in reversed(lessons):
        at = places.get(cell.id)
        if at is None and cell.role != "answer" and cell.shown.strip():
            at = by_text.get(cell.shown.strip())
        following = following - 1e-4 if at is None or at in taken else at
        taken.add(at)
        if cell.role in ("locked", "test"):
            steps[following] = cell
    return [steps[place] for place in sorted(steps)]


def run_cell(namespace: dict[str, Any], file: str, source: str) -> BaseException | None:
    """As in a kernel, an error ends its own cell only."""
    try:
        exec(compile(source, file, "exec", dont_inherit=True), namespace)
    except (Exception, SystemExit) as error:
        return error
    return None


def run_test_cell(cell: Cell, namespace: dict[str, Any], after: Callable[[ast.stmt], None]) -> Outcome:
    """A number that the cell ends in is its score, as in nbgrader. `after` is told of each statement."""
    remember(cell.file, cell.source)
    value: Any = None
    try:
        for node, code in _compiled(cell.file, cell.source):
            value = eval(code, namespace)
            after(node)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return Outcome(error)
    is_score = type(value) in (int, float) and not cell.source.rstrip().endswith(";")
    return Outcome(credit=value / cell.points if is_score and 0 <= value < cell.points else 1)


@lru_cache(maxsize=512)
def _compiled(file: str, source: str) -> list[tuple[ast.stmt, CodeType]]:
    """Return each statement with its code. That of an expression gives its value."""
    from _pytest.assertion.rewrite import rewrite_asserts

    def code(node: ast.stmt) -> CodeType:
        if isinstance(node, ast.Expr):
            return compile(ast.Expression(node.value), file, "eval")
        rewrite_asserts(tree := ast.Module([node], []), source.encode())
        return compile(tree, file, "exec")

    return [(node, code(node)) for node in ast.parse(source).body]
