"""A task's status as the pages show it, once people have had their say."""

from ..grades.arithmetic import Grade
from ..grades.results import UNSETTLED, TaskResult

STATUS_WORDS = {
    "passed": "passed",
    "failed": "failed",
    "not_started": "not started",
    "needs_review": "needs review",
    "grader_error": "grader error",
    "by_hand": "marked by hand",
}


def status_of(grade: Grade, task: TaskResult) -> tuple[str, str]:
    """Return a style, which is a key of STATUS_WORDS, and the words."""
    points = grade.points(task)
    if task.id in grade.excused_tasks:
        return "by_hand", "excused"
    if task.id in grade.scores and points >= task.max_score:
        return "passed", "passed" if task.status == "passed" else "accepted"
    if task.id in grade.scores:
        return "by_hand", "marked by hand"
    if task.status in UNSETTLED and grade.is_settled(task.id):
        return "by_hand", "settled"
    return task.status, STATUS_WORDS[task.status]
