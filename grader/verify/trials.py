"""One trial of the suite. These run in a worker, beside its `Grader`."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal
from unittest import mock

from ..grades.results import Result
from ..intake.submission import Submission
from ..kit.loader.outline import builds_on
from ..lesson.catalogue import Answer
from . import locating

if TYPE_CHECKING:
    from ..grading.grader import Grader

Kind = Literal["reference", "stubs", "release", "wrong", "right", "idle"]


@dataclass
class Trial:
    kind: Kind
    answer: Answer | None = None
    # Also grade the tasks that cannot reach the changed one.
    every_task: bool = False


@dataclass
class Finding:
    """What a trial showed. Any miss fails the verification."""

    misses: list[str] = field(default_factory=list)
    is_diagnosed: bool = False
    fails_publicly: bool = False
    # The largest error of its numbers as a multiple of the tolerance, where a tolerance decided.
    error: float | None = None
    detail: str = ""
    remark: str = ""
    located: locating.Outcome | None = None


def run_trial(grader: "Grader", trial: Trial) -> Finding:
    suite = grader.suite
    if trial.answer:
        return _answer(grader, trial, trial.answer)
    if trial.kind == "release":
        from ..release.folder import folder_files
        from .leaks import find_leaks

        return Finding(find_leaks(suite, folder_files(suite)))
    is_reference = trial.kind == "reference"
    result = grader.grade(Submission(student=trial.kind, modules=suite.sources(None if is_reference else ())))
    wanted = "passed" if is_reference else "not_started"
    if suite.lesson.notebooks and not is_reference and result.score < result.max_score:
        return Finding(
            remark=f"the handout earns {result.score:g} as it is, as in nbgrader" * bool(result.score)
        )
    misses = [f"{t.id} is {t.status}, not {wanted}.\n{t.detail}" for t in result.tasks if t.status != wanted]
    return Finding(misses or (list(_unlisted_needs(grader)) if is_reference else []))


def _unlisted_needs(grader: "Grader") -> Iterator[str]:
    """Name each task that another's probes or scripts call, though no stand-in would be put in for it."""
    from ..kit.checks.attempt import attempt

    suite = grader.suite
    for task in suite.tasks:
        with mock.patch.object(suite.reference, "find", wraps=suite.reference.find) as find:
            for side in suite.checks:
                attempt(
                    suite.checks_of(task, side), suite.student(task, suite.asker(suite.reference, task), side)
                )
        # Naming a class names all its methods, of which the tests may need only some.
        named = {call.args[0] for call in find.mock_calls} - {
            task.owner,
            *(n.split(".")[1] for n in task.needs),
        }
        if ids := [other.id for other in suite.tasks if other.owner in named]:
            yield (
                f"The tests of {task.id} call {', '.join(ids)}, so a fault there would cost both. "
                f"In lesson.toml, list that task first, and give this one needs = {json.dumps(ids)}."
            )


def affected(grader: "Grader", task_id: str) -> list[str]:
    """Return the ids of a task and of all that build on it. No other task runs its code."""
    suite = grader.suite
    uses = suite.reference.uses()
    return [
        t.id for t in suite.tasks if task_id in [t.id, *(base.id for base in builds_on(t, suite.tasks, uses))]
    ]


def _answer(grader: "Grader", trial: Trial, answer: Answer) -> Finding:
    from ..grading.known_mistakes import trace

    suite, task_id = grader.suite, answer.task.id
    only = None if trial.every_task else [task_id] if trial.kind == "idle" else affected(grader, task_id)
    submission = Submission(student=answer.id, modules=suite.sources_with(answer))
    result = grader.grade(submission, only, explain=trial.kind != "idle")
    own = next(task for task in result.tasks if task.id == task_id)
    finding = Finding(_costs_elsewhere(result, task_id), detail=own.detail)
    made = grader.attempts.pop(task_id, None)
    if trial.kind == "idle":
        if any(check.is_ordinary for check in suite.checks["hidden"][task_id]):
            # One test is one case, which some answer with no work in it will often meet.
            finding.remark = "it has no work in it, yet passes every test" * (own.status == "passed")
        elif own.score or own.status not in ("failed", "needs_review"):
            finding.misses.append(
                f"It has no work in it, yet is {own.status} with {own.score:g} points. "
                f"Give each check inputs with different results, or make it a rule.\n{own.detail}"
            )
        return finding
    finding.fails_publicly = any(trace(suite, answer, "public"))
    if answer.is_right:
        if own.status != "passed":
            finding.misses.append(f"It is right, yet {own.status}.\n{own.detail or own.message}")
        elif finding.fails_publicly:
            finding.misses.append("It is right, yet fails the public tests.")
        finding.error = max(made.errors, default=None) if made else None
        return finding
    if own.status == "passed" and own.message:
        finding.remark = "it breaks only a rule that costs nothing, unless lesson.toml sets rule_cost"
    elif own.status != "failed":
        finding.misses.append(f"It is wrong, yet {own.status}.\n{own.detail}")
    elif own.mistake not in (None, answer.like or answer.id):
        finding.misses.append(f"It gets the diagnosis of {own.mistake}.")
    finding.is_diagnosed = own.mistake == (answer.like or answer.id)
    solution = suite.solutions[answer.task.module]
    finding.located = locating.located(answer, solution, own) if grader.settings.search else None
    finding.misses += locating.given_away(answer, solution, own)
    beyond = [error for error in made.errors if error > 1] if made else []
    if made and beyond and len(beyond) == len(made.failures) and max(beyond) < math.inf:
        finding.error = max(beyond)
    return finding


def _costs_elsewhere(result: Result, task_id: str) -> list[str]:
    return [
        f"It makes {task.id} {task.status}.\n{task.detail}"
        for task in result.tasks
        if task.id != task_id and task.status != "passed"
    ]
