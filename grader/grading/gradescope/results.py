"""A result in the form of Gradescope's results.json."""

from typing import Any

from ...grades.results import UNSETTLED, Result, TaskResult
from . import Visibility


def for_gradescope(result: Result, visibility: Visibility) -> dict[str, Any]:
    """Students may see all of this, so no task's `detail` is in it."""
    unsettled = [task.id for task in result.tasks if task.status in UNSETTLED]
    if result.problem:
        lines = [f"NOT GRADED: {result.problem} Hand it in again, or tell your instructor."]
    else:
        started = sum(task.status != "not_started" for task in result.tasks)
        lines = [f"Your submission has work on {started} of the {len(result.tasks)} tasks."]
        if unsettled:
            lines.append(
                f"NEEDS REVIEW: {', '.join(unsettled)}. This counts 0 until your instructor marks it."
            )
    return {
        "score": result.score,
        # Whether the upload could be read is shown at once, whatever the tasks' visibility.
        "visibility": "visible",
        "stdout_visibility": "hidden",
        # The default format would render a student's own text as HTML.
        "output_format": "text",
        "output": "\n".join([*lines, *result.intake_notes, *result.load_notes]),
        "extra_data": {"needs_review": bool(unsettled), "confinement": result.confinement},
        "tests": [_test(number, task, visibility) for number, task in enumerate(result.tasks, 1)],
    }


def for_staff(result: Result) -> str:
    parts = [f"{result.score:g} of {result.max_score:g}; confinement: {result.confinement or 'not needed'}"]
    parts += [f"{task.id}: {task.status}\n{task.detail}" for task in result.tasks if task.detail]
    parts += [
        f"{item.id} ({item.manual_points:g} points by hand)\n{item.text or '(nothing written)'}"
        for item in result.explanations
    ]
    return "\n\n".join(parts)


def _test(number: int, task: TaskResult, visibility: Visibility) -> dict[str, Any]:
    return {
        "name": task.id + (" (needs review)" if task.status in UNSETTLED else ""),
        "number": str(number),
        "score": task.score,
        "max_score": task.max_score,
        "status": "passed" if task.status == "passed" else "failed",
        "output": task.message,
        "output_format": "text",
        "visibility": visibility,
        "tags": [task.status],
    }
