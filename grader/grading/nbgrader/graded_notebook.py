"""The autograded notebook: the released one, with a student's cells and the results put into it.

Every cell that nbgrader counts on comes from the release, so no damage to a submission can reach it.
"""

import copy
import re
import textwrap
from collections import defaultdict

from nbformat import NotebookNode, v4

from ...grades.results import UNSETTLED, Result, TaskResult
from ...intake.source import definitions
from .cells import KIT, answer_id, grade_id

_HEADS = {
    "passed": "Passed",
    "failed": "Failed",
    "not_started": "Not started",
    "needs_review": "Waiting for your instructor",
    "grader_error": "Waiting for your instructor",
}


def role_of(cell: NotebookNode) -> str:
    return str(cell.metadata.get("nbgrader", {}).get("grade_id", ""))


def marked_notebook(released: NotebookNode, own: list[NotebookNode], result: Result) -> NotebookNode:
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
            added[at].append(
                cell if cell.cell_type == "code" else v4.new_markdown_cell(_as_text(cell.source))
            )

    for task in result.tasks:
        cells[places[grade_id(task.id)]].outputs = _outputs(task)
    notebook.cells = [v4.new_markdown_cell(_summary(result))]
    for at, cell in enumerate(cells):
        notebook.cells += [cell] * (role_of(cell) != KIT) + added[at]
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    return notebook


def _fill_answers(cells: dict[str, NotebookNode], own: list[NotebookNode], result: Result) -> dict[int, str]:
    """Give each answer cell the student's last definition. Return the role that each cell of `own` got."""
    defined = [definitions([cell.source]) if cell.cell_type == "code" else {} for cell in own]
    # The methods of a class share the cell of the first.
    wanted = {answer_id(task.id): task.id for task in result.tasks if answer_id(task.id) in cells}
    wanted |= {grade_id(item.id): item.id for item in result.explanations}
    written = {item.id: item.text for item in result.explanations}
    taken: dict[int, str] = {}
    for role, item in wanted.items():
        name, cell = item.split(".")[1], cells[role]
        holders = [(names[name], index) for index, names in enumerate(defined) if name in names]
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


def _outputs(task: TaskResult) -> list[NotebookNode]:
    message = "" if task.status == "not_started" else task.message
    text = f"{_HEADS[task.status]}: {task.score:g} of {task.max_score:g}\n{message}".rstrip() + "\n"
    # nbgrader reads the result as the score, and gives full marks where it finds no plain number.
    score = repr(float(min(task.score, task.max_score)) + 0)
    return [v4.new_output("stream", text=text), v4.new_output("execute_result", {"text/plain": score})]


def _summary(result: Result) -> str:
    lines = [
        f"Autograded: {result.score:g} of {result.max_score:g}, before marks by hand and any late penalty."
    ]
    if result.problem:
        lines.append(f"The submission could not be read. {result.problem}")
    else:
        for task in result.tasks:
            if task.status == "failed":
                lines.append(f"Failed: {task.id} ({task.score:g} of {task.max_score:g})")
            elif task.status in UNSETTLED:
                lines.append(f"{_HEADS[task.status]}: {task.id} (counts 0 until it is marked)")
        if unstarted := [task.id.partition(".")[2] for task in result.tasks if task.status == "not_started"]:
            lines.append(textwrap.fill(f"Not started: {', '.join(unstarted)}", 110, subsequent_indent="  "))
    return (
        _as_text("\n".join([*lines, *result.intake_notes, *result.load_notes]))
        + "\n\nThe grader's verdict stands under each task. Other output is as it was handed in, and the "
        'number beside a cell is what "cell 7" in a message refers to.'
    )


def _as_text(text: str) -> str:
    """Fence a student's text, so that no markup in it runs in an instructor's browser."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
