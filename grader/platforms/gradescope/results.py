"""A result in the form of Gradescope's results.json."""

from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from ...grades.arithmetic import make_grade
from ...grades.policy import Policy
from ...grades.results import UNSETTLED, Result, TaskResult
from ...report.feedback import cards_of, task_fragments
from . import Visibility

_attention = "ATTENTION: {}".format


def for_gradescope(
    result: Result, visibility: Visibility, as_read: Result | None = None, unfinished: Sequence[str] = ()
) -> dict[str, Any]:
    """Students may see all of this, so no task's `detail` is in it.

    `as_read` is the result before any task was run. Only its notes are shown while the tasks are not, as
    later ones say which tasks failed. `unfinished` are the tasks that there was no time for.
    """
    is_open = visibility == Visibility.visible
    early = result if is_open or as_read is None else as_read
    lines = _opening(result, early.attention, unfinished)
    order = _mending_order(result)
    lines += [*(order if is_open else []), *early.intake_notes, *early.load_notes]
    pages = task_fragments(result)
    tests = [_test(number, task, pages[task.id], visibility) for number, task in enumerate(result.tasks, 1)]
    if not is_open and tests:
        later = [_attention(sentence) for sentence in result.attention if sentence not in early.attention]
        later += [*order, *(note for note in result.load_notes if note not in early.load_notes)]
        tests[0]["output"] = _preface(later) + tests[0]["output"]
    return {
        "score": result.score,
        # Whether the upload could be read is shown at once, whatever the tasks' visibility.
        "visibility": "visible",
        "stdout_visibility": "hidden",
        # The default format would render a student's own text as HTML.
        "output_format": "text",
        "output": "\n".join(lines),
        "extra_data": {
            "needs_review": result.has(*UNSETTLED) or bool(result.attention),
            "unfinished": list(unfinished),
            "confinement": result.confinement,
        },
        "tests": tests,
    }


def for_staff(result: Result, unfinished: Sequence[str] = ()) -> str:
    parts = [f"NOT FULLY GRADED. No verdict on: {', '.join(unfinished)}"] if unfinished else []
    parts += map(_attention, result.attention)
    parts += [f"{result.score:g} of {result.max_score:g}; confinement: {result.confinement or 'not needed'}"]
    parts += [f"{task.id}: {task.status}\n{task.detail}" for task in result.tasks if task.detail]
    parts += [
        f"{item.id}{f' ({item.manual_points:g} points by hand)' if item.manual_points else ''}\n"
        f"{item.text or '(nothing written)'}"
        for item in result.explanations
    ]
    return "\n\n".join(parts)


def _opening(result: Result, attention: list[str], unfinished: Sequence[str]) -> list[str]:
    if result.problem:
        return [f"NOT GRADED: {result.problem} Hand it in again, or tell your instructor."]
    lines = []
    if unfinished:
        lines.append(
            f"NOT FULLY GRADED: the autograder ran out of time or memory, or broke, at {unfinished[0]}. "
            "The tasks that it finished keep their points, and this is not your final grade. If your code "
            "there is slow or waits for something, mend it and hand in again. Otherwise tell your instructor."
        )
    lines += map(_attention, attention)
    if unsettled := [task.id for task in result.tasks if task.status in UNSETTLED]:
        lines.append(f"NEEDS REVIEW: {', '.join(unsettled)}. This counts 0 until your instructor marks it.")
    started = sum(task.status != "not_started" for task in result.tasks)
    return [*lines, f"Your submission has work on {started} of the {len(result.tasks)} tasks."]


def _mending_order(result: Result) -> list[str]:
    ids = [card.task.id for card in cards_of(make_grade(result, [], Policy())).to_mend]
    then = f" Then: {', '.join(ids[1:])}." if ids[1:] else ""
    return [f"Mend this first: {ids[0]}.{then}"] if ids else []


def _preface(lines: list[str]) -> str:
    """Gradescope has no text that appears along with the tasks, so the first of them carries it."""
    if not lines:
        return ""
    items = Markup().join(Markup("<li>{}</li>").format(line) for line in lines)
    return f"<p><b>On your whole submission</b></p><ul>{items}</ul><hr>"


def _test(number: int, task: TaskResult, fragment: str, visibility: Visibility) -> dict[str, Any]:
    return {
        "name": task.id + (" (needs review)" if task.status in UNSETTLED else ""),
        "number": str(number),
        "score": task.score,
        "max_score": task.max_score,
        "status": "passed" if task.status == "passed" else "failed",
        "output": fragment if fragment and task.status != "not_started" else str(Markup.escape(task.message)),
        "output_format": "html",
        "visibility": visibility,
        "tags": [task.status],
    }
