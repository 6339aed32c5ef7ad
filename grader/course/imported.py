"""An assignment that was written for nbgrader keeps its own notebooks, with a score for each test cell."""

import copy
from collections.abc import Iterator
from typing import NamedTuple

import nbformat
from nbformat import NotebookNode, v4

from ..grades.results import UNSETTLED, Result
from ..kit.checks.ordinary.notebooks import cells_in
from ..lesson import Lesson
from ..lesson.notebooks import answers_tested, is_set, lesson_cells, read_notebook
from ..report.feedback import task_fragments
from .cells import Places, answer_id, grade_id
from .graded_notebook import as_text, outputs_of, role_of, score_output, with_summary


class Scored(NamedTuple):
    """A cell that carries points, with the task or the explanation that they belong to."""

    notebook: str
    cell: str
    item: str
    points: float


def scored_cells(lesson: Lesson) -> Iterator[Scored]:
    """For a lesson of any kind. A task's points are shared among its tests as the notebook shares them."""
    if not lesson.notebooks:
        points = {task.id: task.points for task in lesson.tasks} | {e.id: 0 for e in lesson.explanations}
        yield from (Scored(lesson.assignment, grade_id(id), id, points[id]) for id in points)
    for module, name in zip(lesson.notebook_modules, lesson.notebooks, strict=True):
        stem = name.removesuffix(".ipynb")
        pairs = list(answers_tested(lesson_cells(lesson.root / "solutions" / name, with_hidden=True)))
        for task in (task for task in lesson.tasks if task.module == module):
            tests = [t for t, own in pairs if own.id == task.cell and t.points and t.id not in lesson.skipped]
            for test in tests:
                yield Scored(stem, test.id, task.id, test.points * task.points / sum(t.points for t in tests))
        for item in (item for item in lesson.explanations if item.module == module):
            yield Scored(stem, item.cell, item.id, item.manual_points)


def places_of(lesson: Lesson, cells: list[Scored]) -> Places:
    places: Places = {}
    for scored in cells:
        places.setdefault(grade_id(scored.item), []).append((scored.notebook, scored.cell))
    for task in (task for task in lesson.tasks if task.cell):
        places[answer_id(task.id)] = [(lesson.label_of(task.module).removesuffix(".ipynb"), task.cell)]
    return places


def source_files(lesson: Lesson) -> dict[str, bytes]:
    """Return the notebooks and their files as they were written, but for the points that the lesson sets."""
    folder, files = lesson.root / "solutions", {}
    points = {(scored.notebook, scored.cell): scored.points for scored in scored_cells(lesson)}
    for name in lesson.notebooks:
        notebook = read_notebook(folder / name)
        for cell in (cell for cell in notebook.cells if is_set(cell, "grade") or is_set(cell, "task")):
            cell.metadata.nbgrader.points = points.get((name.removesuffix(".ipynb"), role_of(cell)), 0)
        files[name] = (nbformat.writes(notebook, capture_validation_error={}) + "\n").encode()
    return files | {name: path.read_bytes() for name, path in lesson.given_files().items()}


def graded_copy(
    released: NotebookNode, name: str, lesson: Lesson, every: list[Scored], result: Result
) -> NotebookNode:
    """Return a released notebook with a student's answers, and each test's score as its output."""
    notebook, module = copy.deepcopy(released), lesson.notebook_modules[lesson.notebooks.index(name)]
    cells = {role_of(cell): cell for cell in notebook.cells}
    # The code that a student added follows the last of the lesson's cells that came before it.
    added: dict[str, list[NotebookNode]] = {}
    given, last = {cell.source.strip() for cell in notebook.cells}, ""
    for own in cells_in(lesson.key_of(module), result.code):
        last = own.id or last
        if own.id and own.id in cells and is_set(cells[own.id], "solution"):
            cells[own.id].source = own.source.strip("\n")
        elif not own.id and own.source.strip() not in given:
            added.setdefault(last, []).append(v4.new_code_cell(own.source.strip("\n")))
    written = {item.id: item.text for item in result.explanations}
    for item in (item for item in lesson.explanations if item.module == module and written.get(item.id)):
        if is_set(cell := cells[item.cell], "task"):
            added.setdefault(item.cell, []).insert(0, v4.new_markdown_cell(as_text(written[item.id])))
        else:
            cell.source = written[item.id] if cell.cell_type == "code" else as_text(written[item.id])
    # nbgrader gives full marks to a test cell that has no output.
    for cell in (cell for cell in notebook.cells if is_set(cell, "grade") and not is_set(cell, "solution")):
        cell.outputs = [score_output(0)]
    fragments = task_fragments(result)
    for task in (task for task in result.tasks if lesson.task(task.id).module == module):
        tests = [scored for scored in every if scored.item == task.id]
        shares = {check.name: check.score / check.max_score for check in task.checks if check.max_score}
        for test in tests:
            share = 0 if task.status in UNSETTLED else shares.get(test.cell, task.score / task.max_score)
            said = outputs_of(task, fragments[task.id])[:-1] * (test is tests[-1])
            cells[test.cell].outputs = [*said, score_output(min(share, 1) * test.points)]
    body = [each for cell in notebook.cells for each in [cell, *added.pop(role_of(cell) or "\0", [])]]
    return with_summary(notebook, [*(cell for rest in added.values() for cell in rest), *body], result)
