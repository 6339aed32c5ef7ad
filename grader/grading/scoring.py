"""From a task's checks to its points and its message."""

import math
from typing import TYPE_CHECKING

from ..grades.results import CheckResult, Result, Status, TaskResult
from ..intake.submission import Submission
from ..kit.loader.text import printable, shorten
from ..lesson import Lesson, Task

if TYPE_CHECKING:  # it imports torch, which a coordinator must not
    from ..kit.checks.attempt import Attempt


def score(task: Task, made: "Attempt") -> TaskResult:
    """Checks earn their shares of the points; each broken rule then takes its share of what is left."""
    weights = sum(check.weight for check, _ in made.outcomes)
    shares = (check.weight * (failure.credit if failure else 1) for check, failure in made.outcomes)
    earned = task.points * sum(shares) / weights
    rows = []
    for check, failure in made.outcomes:
        if check.weight:
            worth = round(task.points * check.weight / weights, 2)
            rows.append(
                CheckResult(
                    check.name, not failure, round(worth * failure.credit, 2) if failure else worth, worth
                )
            )
        else:
            lost = earned * check.cost if failure else 0
            earned -= lost
            rows.append(CheckResult(check.name, not failure, 0 - round(lost, 2), 0))
    if made.review:
        return TaskResult(id=task.id, status="needs_review", score=0, max_score=task.points)
    if not made.failures:
        return TaskResult(
            id=task.id,
            status="passed",
            score=task.points,
            max_score=task.points,
            checks=rows,
            message=made.note,
        )
    # Rounding never turns a failure into full marks.
    points = min(round(earned, 2), math.floor(task.points * 100 - 1e-6) / 100)
    first = made.failures[0][1]
    error = (
        printable(shorten(f"{first.raised}: {first.error}".partition("\n")[0], 200)) if first.raised else ""
    )
    return TaskResult(
        id=task.id, status="failed", score=points, max_score=task.points, checks=rows, error=error
    )


def unscored(task: Task, status: Status, message: str, detail: str = "") -> TaskResult:
    return TaskResult(
        id=task.id, status=status, score=0, max_score=task.points, message=message, detail=detail
    )


def stand_in_message(result: TaskResult) -> str:
    names = ", ".join(result.stand_ins)
    return f"Graded with the reference standing in for {names}, so that a fault there costs nothing here."


def make_result(lesson: Lesson, submission: Submission, tasks: list[TaskResult]) -> Result:
    return Result(
        student=submission.student,
        score=round(sum(task.score for task in tasks), 2),
        max_score=lesson.max_score,
        tasks=tasks,
        lesson=lesson.name,
        title=lesson.title,
        feedback=lesson.feedback,
        origin=submission.origin,
        problem=submission.problem,
        code=submission.modules,
        attachments=list(submission.attachments),
        intake_notes=submission.notes,
        submission_digest=submission.digest(),
    )


def grader_error(task: Task, cause: str) -> TaskResult:
    message = "The grader failed here, which is no fault of yours. Your instructor has been told."
    return unscored(task, "grader_error", message, cause)
