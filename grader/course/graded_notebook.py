"""The autograded notebook: the released one, with a student's cells and the results put into it.

Every cell that nbgrader counts on comes from the release, so no damage to a submission can reach it.
"""

import copy
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, v4

from ..errors import InputError
from ..grades.policy import Policy
from ..grades.results import UNSETTLED, Result, TaskResult
from ..intake import limits
from ..intake.notebooks import notebook_cells
from ..intake.source import definitions, is_started
from ..kit.loader.cells import cell_pieces, cell_source
from ..kit.loader.outline import NOTEBOOK
from ..report.feedback import fragment_style, task_fragments
from ..report.templating import STATUS_WORDS
from .cells import KIT, answer_id, grade_id

# The formgrader shows a long line cut off, and a proof or an explanation is often one long line.
_STYLE = """<style>
#notebook pre, #notebook pre code { white-space: pre-wrap; overflow-wrap: anywhere; word-break: normal; }
#notebook .inner_cell, #notebook .nbgrader_cell { min-width: 0; }
#notebook .kit { font-size: 14px; }
#notebook .kit :is(table, tr, th, td) { margin-left: 0; background: none; text-align: left; }
</style>"""
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")
_OUTPUTS = 20
_CHARACTERS = 10_000


def role_of(cell: NotebookNode) -> str:
    return str(cell.metadata.get("nbgrader", {}).get("grade_id", ""))


def graded_notebook(released: NotebookNode, own: list[NotebookNode], result: Result) -> NotebookNode:
    notebook = copy.deepcopy(released)
    cells = notebook.cells
    places = {role_of(cell): at for at, cell in enumerate(cells)}
    unchanged = {cell.source.strip(): at for at, cell in enumerate(cells)}
    answers = _fill_answers({role: cells[at] for role, at in places.items()}, own, result)

    # A cell that the student added follows the last of the lesson's cells that came before it.
    added, at = defaultdict(list), 0
    for index, cell in enumerate(own):
        if index in answers:
            at = places[answers[index]]
        elif cell.source.strip() in unchanged:
            at = unchanged[cell.source.strip()]
            if cell.cell_type == cells[at].cell_type == "code" and not role_of(cells[at]):
                cells[at].update(outputs=cell.outputs, execution_count=cell.execution_count)
        elif not cell.source.startswith(f"# {KIT}:"):
            added[at].append(cell if cell.cell_type == "code" else v4.new_markdown_cell(as_text(cell.source)))

    fragments = task_fragments(result)
    for task in result.tasks:
        cells[places[grade_id(task.id)]].outputs = outputs_of(task, fragments[task.id])
    body = [each for at, cell in enumerate(cells) for each in [cell] * (role_of(cell) != KIT) + added[at]]
    return with_summary(notebook, body, result)


def with_summary(notebook: NotebookNode, cells: list[NotebookNode], result: Result) -> NotebookNode:
    notebook.cells = [v4.new_markdown_cell(_summary(result)), *cells]
    notebook.nbformat_minor = v4.nbformat_minor
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    return notebook


def _fill_answers(cells: dict[str, NotebookNode], own: list[NotebookNode], result: Result) -> dict[int, str]:
    """Give each answer cell the student's last definition. Return the role that each cell of `own` got."""
    defined = [dict(definitions([cell.source])) if cell.cell_type == "code" else {} for cell in own]
    # The methods of a class share the cell of the first.
    wanted = {answer_id(task.id): task.id for task in result.tasks if answer_id(task.id) in cells}
    wanted |= {grade_id(item.id): item.id for item in result.explanations}
    written = {item.id: item.text for item in result.explanations}
    taken: dict[int, str] = {}
    for role, item in wanted.items():
        name, cell = item.split(".")[1], cells[role]
        holders = [(is_started(names[name]), index) for index, names in enumerate(defined) if name in names]
        if holders and (index := max(holders)[1]) not in taken:
            taken[index] = role
            cell.update(source=own[index].source, execution_count=own[index].execution_count)
        elif written.get(item):
            cell.source = f'{name} = r"""\n{written[item]}\n"""'
        elif holders:
            cell.source = f"# {name} shares a cell with {wanted[taken[index]].partition('.')[2]}."
        elif item not in written:
            cell.source = f"# No cell of the submission starts a definition of {name}."
    return taken


def set_explanation_points(notebook: NotebookNode, result: Result, policy: Policy) -> None:
    """An explanation without points keeps its box for a comment, and has none for a score."""
    cells = {role_of(cell): cell for cell in notebook.cells}
    for item in result.explanations:
        points = item.manual_points if policy.explanation_points is None else policy.explanation_points
        flags = cells[grade_id(item.id)].metadata.nbgrader
        flags.update(grade=bool(points), points=points)
        if not points:
            del flags["points"]


def outputs_of(task: TaskResult, fragment: str) -> list[NotebookNode]:
    # No figure for what waits: this text stays as it is when the task is marked.
    points = "" if task.status in UNSETTLED else f": {task.score:g} of {task.max_score:g}"
    outputs = [v4.new_output("stream", text=f"{STATUS_WORDS[task.status].capitalize()}{points}\n")]
    if task.message and task.status != "not_started":
        outputs.append(v4.new_output("display_data", {"text/html": fragment, "text/plain": task.message}))
    return [*outputs, score_output(min(task.score, task.max_score))]


def score_output(score: float) -> NotebookNode:
    """nbgrader reads the result as the score, and gives full marks where it finds no plain number."""
    return v4.new_output("execute_result", {"text/plain": repr(float(score) + 0)})


def _summary(result: Result) -> str:
    lines = [f"NEEDS YOUR ATTENTION: {sentence}" for sentence in result.attention]
    if files := ", ".join(result.attachments):
        lines.append(f"Attached, in reports/ under attachments/{result.student}: {files}")
    lines.append(f"Autograded: {result.score:g} of {result.max_score:g}, before marks and any late penalty.")
    for status, words in STATUS_WORDS.items() if not result.problem else ():
        if status != "passed" and (ids := [task.id for task in result.tasks if task.status == status]):
            lines.append(f"{words.capitalize()}: {', '.join(ids)}")
    return (
        as_text("\n".join([*lines, *result.intake_notes, *result.load_notes]))
        + "\n\nThe grader's verdict stands under each task. Other output is as it was handed in, and the "
        'number beside a cell is what "cell 7" in a message refers to.'
        f"\n\n{fragment_style()}\n\n{_STYLE}"
    )


def as_text(text: str) -> str:
    """Fence a student's text, so that no markup in it runs in an instructor's browser."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def handed_in(folder: Path, result: Result) -> list[NotebookNode]:
    """The student's cells, numbered as in messages, with nothing left in them that could trip nbgrader."""
    cells = []
    for module, pieces in result.code.items():
        if module == NOTEBOOK and (found := _cells_of(folder, pieces)):
            cells += [_cell(number, cell) for number, cell in enumerate(found, 1) if isinstance(cell, dict)]
        else:
            cells += [v4.new_code_cell(text) for _, text in pieces]
    return [cell for cell in cells if cell.source.strip()]


def _cells_of(folder: Path, pieces: list[tuple[str, str]]) -> list[Any]:
    """Of the notebook that was graded, which is known by its code."""
    for path in sorted(folder.glob("*.ipynb")):
        if not path.is_symlink() and path.is_file() and path.stat().st_size <= limits.NOTEBOOK_BYTES:
            try:
                if cell_pieces(cells := notebook_cells(path.read_bytes())) == pieces:
                    return cells
            except (InputError, OSError):
                continue
    return []


def _cell(number: int, cell: dict[str, Any]) -> NotebookNode:
    if cell.get("cell_type") in ("markdown", "raw", "heading"):
        return v4.new_markdown_cell(cell_source(cell))
    saved = cell.get("outputs")
    outputs = list(filter(None, map(_kept, saved[:_OUTPUTS]))) if isinstance(saved, list) else []
    return v4.new_code_cell(cell_source(cell), execution_count=number, outputs=outputs)


def _kept(output: Any) -> NotebookNode | None:
    """Printed tables and plots help in marking an explanation. HTML could carry a script, so it goes."""
    match output:
        case {"output_type": "stream", "name": "stdout", "text": text}:
            return v4.new_output("stream", text=cell_source({"source": text})[:_CHARACTERS])
        case {"data": {"image/png": picture}} if _BASE64.fullmatch(data := cell_source({"source": picture})):
            return v4.new_output("display_data", {"image/png": data})
    return None
