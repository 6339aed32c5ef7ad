"""The outline of each task: what lesson.toml and the solution's signature say of it."""

import inspect
import re

from ..errors import InputError
from ..kit.checks.values import leaves, plain
from ..kit.loader.methods import function_of
from ..kit.loader.outline import TaskOutline
from ..kit.loader.work import Work
from ..lesson import Lesson, suggestion
from ..lesson.selection import Selection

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
            explanations=[item.name for item in lesson.explanations if item.module == task.module],
            points=0 if task in lesson.carried else task.points,
            carried=task in lesson.carried,
            starter=selection.solutions[task.module].stub(task.name) if task.planted or task.gaps else "",
            planted=bool(task.planted),
            numpy=(task.arrays or lesson.arrays) == "numpy",
            updates=task.updates,
            rule_cost=lesson.rule_cost,
        )
        for task in (chosen[listed.id] for listed in lesson.all_tasks if listed.id in chosen)
    ]


def read_signature(lesson: Lesson, task: TaskOutline, reference: Work) -> None:
    if not reference.is_started(task.name) or reference.notes:
        cause = "; ".join(reference.notes) or f"{task.name} only raises NotImplementedError"
        raise InputError(f"{lesson.root / 'solutions'}: the solutions do not load. {cause}")
    for name, item in inspect.signature(function_of(reference.find(task.name))).parameters.items():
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
