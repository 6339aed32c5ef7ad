"""The outline of each task: what lesson.toml and the solution's signature say of it."""

import inspect
import re

from ..errors import InputError
from ..kit.checks.values import leaves, plain
from ..kit.loader.methods import function_of
from ..kit.loader.outline import TaskOutline
from ..kit.loader.work import Work
from ..lesson import Lesson, Task, suggestion
from ..lesson.notebooks import lesson_cells
from ..lesson.selection import Selection
from ..lesson.solutions import Solution

_KEEP = re.compile(
    r"\b(?:leaves? ([^.;]+) unchanged|(?:do|must|should)(?: not|n't) (?:modify|change|mutate) ([^.;]+))", re.I
)
_ALL = {"argument", "arguments", "input", "inputs", "them", "both", "all"}


def outlines(lesson: Lesson, selection: Selection) -> list[TaskOutline]:
    """Return the part's tasks and those that it carries, in the order of work."""
    chosen = {task.id: task for task in [*lesson.tasks, *lesson.carried]}
    return [
        TaskOutline(
            task.id,
            needs=task.needs,
            hints=task.hints,
            revisit=task.revisit,
            form_only=task.form_only,
            explanations=[
                item.name for item in lesson.explanations if item.module == task.module and not item.cell
            ],
            points=0 if task in lesson.carried else task.points,
            carried=task in lesson.carried,
            starter=_starter(lesson, selection.solutions[task.module], task),
            is_variable=not task.cell and not selection.solutions[task.module].definitions(task.name),
            notebook=lesson.key_of(task.module) if task.cell else "",
            cell=task.cell,
            planted=bool(task.planted),
            numpy=(task.arrays or lesson.arrays) == "numpy",
            updates=task.updates,
            rule_cost=lesson.rule_cost,
        )
        for task in (chosen[listed.id] for listed in lesson.all_tasks if listed.id in chosen)
    ]


def _starter(lesson: Lesson, solution: Solution, task: Task) -> str:
    if task.cell:
        cells = lesson_cells(lesson.root / "solutions" / lesson.label_of(task.module), with_hidden=False)
        return next(cell.source for cell in cells if cell.id == task.cell)
    has_code = task.planted or task.gaps or solution.starter is not None
    return solution.stub(task.name) if has_code else ""


def read_signature(lesson: Lesson, task: TaskOutline, reference: Work) -> None:
    if not reference.is_started(task.name) or reference.notes():
        cause = "; ".join(map(str, reference.notes())) or f"{task.name} only raises NotImplementedError"
        raise InputError(f"{lesson.root / 'solutions'}: the solutions do not load. {cause}")
    try:
        found = None if task.is_variable else function_of(reference.find(task.name))
        parameters = inspect.signature(found).parameters  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return
    for name, item in parameters.items():
        if item.kind in (item.VAR_POSITIONAL, item.VAR_KEYWORD):
            continue
        task.parameters.append(name)
        if item.default is not item.empty:
            default = plain(item.default)
            if all(isinstance(leaf, int | float | str | None) for leaf in leaves(default)):
                task.defaults[name] = default
            else:
                task.optional.append(name)
        elif item.kind is item.KEYWORD_ONLY:
            task.optional.append(name)
    said = _KEEP.findall(" ".join((inspect.getdoc(reference.find(task.name)) or "").split()))
    words = {word for groups in said for word in re.findall(r"\w+", "".join(groups))}
    task.kept = [name for name in task.parameters if name in words or words & _ALL]
    for name in task.updates:
        if name not in task.parameters:
            raise InputError(
                f"{lesson.where_task(task.id, 'updates')}: {task.name} has no argument {name}."
                f"{suggestion(name, task.parameters)}"
            )
