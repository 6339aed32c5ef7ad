"""The short comment that goes into a gradebook beside a grade."""

import re

from ...grades.arithmetic import Grade
from ...grades.values import plain

_NAMED = 5
# Nothing in it is free text, so it can be told from anything that a person wrote or added.
_OURS = re.compile(
    r"(<p>)?Autograder: [\d.]+ out of [\d.]+\.( Points lost on [\w.]+(, [\w.]+)*( and \d+ more)?\.)?"
    r"( Late penalty: [\d.]+%\.)?(</p>)?"
)


def comment_on(grade: Grade) -> str:
    lost = [task.id for task in grade.result.tasks if grade.points(task) < task.max_score]
    lost += [item.id for item in grade.result.explanations if grade.points(item) < item.manual_points]
    # A score for the whole takes the place of the tasks'.
    lost = [] if grade.is_settled("") else [id for id in lost if id not in grade.excused_tasks]
    text = f"Autograder: {plain(grade.so_far)} out of {plain(grade.maximum)}."
    if lost:
        more = f" and {len(lost) - _NAMED} more" if len(lost) > _NAMED else ""
        text += f" Points lost on {', '.join(id.partition('.')[2] or id for id in lost[:_NAMED])}{more}."
    return text + (f" Late penalty: {plain(grade.lateness.percent)}%." if grade.lateness.percent else "")


def may_replace(cell: str) -> bool:
    return not cell.strip() or bool(_OURS.fullmatch(cell.strip()))
