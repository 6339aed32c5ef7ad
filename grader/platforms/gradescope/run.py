"""Grade ROOT/submission into ROOT/results/results.json, which is valid whenever this process is killed."""

import json
import os
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from markupsafe import Markup

from ...errors import InputError, KitError
from ...files import write_atomically
from ...grades.arithmetic import make_grade
from ...grades.lateness import judge
from ...grades.policy import Policy
from ...grades.results import UNSETTLED, Origin, Result, TaskResult
from ...grades.values import hundredths, parse_time
from ...grading.opening import open_grader
from ...grading.settings import Settings
from ...intake import read_submission
from ...lesson import load_lesson
from ...report.feedback import cards_of, task_fragments
from ...sandbox.routes import SandboxFault
from .. import LAYOUTS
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


class _Results:
    """The file, kept up to date with the furthest that grading has come."""

    def __init__(self, root: Path, visibility: Visibility, policy: Policy) -> None:
        self._path, self._visibility = root / "results/results.json", visibility
        self._started = time.monotonic()
        self._first: Result | None = None
        self.latest: tuple[Result, list[str]] | None = None
        path = root / "submission_metadata.json"
        about = json.loads(path.read_bytes()) if path.exists() else {}
        # A student who has an extension has an assignment of their own. The latest deadline counts.
        assignments = [each.get("assignment") or {} for each in (about, *about.get("users", []))]
        self._deadlines = [parse_time(each["due_date"]) for each in assignments if each.get("due_date")]
        origin = Origin(submitted_at=parse_time(about["created_at"]) if about.get("created_at") else None)
        self._lateness = judge(origin, policy, [*self._deadlines], None)

    def save(self, result: Result, unfinished: list[str]) -> None:
        if self.latest and len(unfinished) > len(self.latest[1]):
            return  # a second try has yet to catch up with the first
        self._first, self.latest = self._first or result, (result, unfinished)
        results = for_gradescope(result, self._visibility, self._first, unfinished)
        results["extra_data"]["deadline"] = max(self._deadlines).isoformat() if self._deadlines else None
        if self._lateness.state == "late":
            penalty = hundredths(result.score * self._lateness.percent / 100)
            results["score"] = hundredths(result.score - penalty)
            results["output"] += f"\n{self._lateness.account}"
        results["execution_time"] = round(time.monotonic() - self._started)
        write_atomically(self._path, json.dumps(results, indent=1))


def run(root: Path) -> None:
    options = json.loads((root / "source/options.json").read_bytes())
    policy = msgspec.convert(options.get("policy", {}), Policy)
    results = _Results(root, Visibility(options["visibility"]), policy)
    lesson = load_lesson(root / "source/lesson", options.get("part"))
    submission = read_submission(root / "submission", lesson, LAYOUTS)
    is_user = os.environ.get("AUTOGRADER_CONFINEMENT") == "user"
    settings = Settings(confinement="user" if is_user else "best", secrets=(str(root),))

    def grade() -> None:
        # In this process and not in a worker: memory is what the container is short of.
        with open_grader(lesson, settings) as grader:
            results.save(grader.grade(submission, on_progress=results.save), [])

    try:
        grade()
    except SandboxFault:
        grade()
    finally:
        if results.latest:
            print(for_staff(*results.latest), flush=True)


def main() -> None:
    # When the time is up, the sandbox is still closed and the staff are still told what was found.
    signal.signal(signal.SIGTERM, _stop)
    try:
        run(Path(sys.argv[1]))
    except (InputError, KitError, OSError) as error:
        sys.exit(f"grader: {error}")
    except KeyboardInterrupt:
        sys.exit("grader: stopped, as the time was up.")


def _stop(*_: object) -> None:
    # `timeout` signals the process and then its group.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
