"""One trial of the suite. These run in a worker, beside its `Grader`."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal
from unittest import mock

from ..grades.results import Result, Status
from ..intake.submission import Submission
from ..kit.loader.outline import builds_on
from ..lesson.catalogue import Answer
from . import locating

if TYPE_CHECKING:
    from ..grading.grader import Grader


@dataclass
class Trial:
    kind: Literal["reference", "stubs", "release", "wrong", "right", "idle", "mutant"]
    answer: Answer | None = None
    # Also grade the tasks that cannot reach the changed one.
    every_task: bool = False

    # The rest is what it showed. Any miss fails the verification, and a remark does not.
    misses: list[str] = field(default_factory=list)
    remark: str = ""
    status: Status = "passed"
    detail: str = ""
    is_diagnosed: bool = False
    fails_publicly: bool = False
    # The largest error of its numbers as a multiple of the tolerance, where a tolerance decided.
    error: float | None = None
    located: locating.Outcome | None = None

    @property
    def name(self) -> str:
        return f"{self.answer.task.name}.{self.kind}.{self.answer.id}" if self.answer else f"the {self.kind}"


def run_trial(grader: "Grader", trial: Trial) -> Trial:
    suite = grader.suite
    if trial.answer:
        _try_answer(grader, trial, trial.answer)
    elif trial.kind == "release":
        from ..release.folder import folder_files
        from .leaks import find_leaks

        trial.misses = find_leaks(suite, folder_files(suite))
    elif trial.kind == "reference":
        result = grader.grade(Submission(student=trial.kind, modules=suite.sources()))
        trial.misses = _other_than("passed", result) or list(_unlisted_needs(grader))
    else:
        result = grader.grade(Submission(student=trial.kind, modules=suite.sources(())))
        if not suite.lesson.notebooks or result.score >= result.max_score:
            trial.misses = _other_than("not_started", result)
        elif result.score:
            trial.remark = f"the handout earns {result.score:g} as it is, as in nbgrader"
    return trial


def _other_than(status: Status, result: Result) -> list[str]:
    return [f"{t.id} is {t.status}, not {status}.\n{t.detail}" for t in result.tasks if t.status != status]


def _unlisted_needs(grader: "Grader") -> Iterator[str]:
    """Name each task that another's probes or scripts call, though no stand-in would be put in for it."""
    from ..kit.checks.attempt import attempt

    suite = grader.suite
    for task in suite.tasks:
        with mock.patch.object(suite.reference, "find", wraps=suite.reference.find) as find:
            for side in suite.checks:
                student = suite.student(task, suite.asker(suite.reference, task), side)
                attempt(suite.checks_of(task, side), student)
        # Naming a class names all its methods, of which the tests may need only some.
        listed = {task.owner, *(need.split(".")[1] for need in task.needs)}
        named = {call.args[0] for call in find.mock_calls} - listed
        if ids := [other.id for other in suite.tasks if other.owner in named]:
            yield (
                f"The tests of {task.id} call {', '.join(ids)}, so a fault there would cost both. "
                f"In lesson.toml, list that task first, and give this one needs = {json.dumps(ids)}."
            )


def _try_answer(grader: "Grader", trial: Trial, answer: Answer) -> None:
    from ..grading.known_mistakes import trace

    suite, task_id, is_catalogued = grader.suite, answer.task.id, trial.kind in ("right", "wrong")
    only = [task_id]
    if is_catalogued:
        # No task runs its code but those that build on it.
        uses = suite.reference_uses
        only += [t.id for t in suite.tasks if task_id in (b.id for b in builds_on(t, suite.tasks, uses))]
    submission = Submission(student=trial.kind, modules=suite.sources_with(answer))
    result = grader.grade(submission, None if trial.every_task else only, explain=is_catalogued)
    [own], made = (task for task in result.tasks if task.id == task_id), grader.attempts.pop(task_id, None)
    others = (task for task in result.tasks if task is not own and task.status != "passed")
    trial.status, trial.detail = own.status, own.detail
    trial.misses = [f"It makes {task.id} {task.status}.\n{task.detail}" for task in others]
    trial.fails_publicly = is_catalogued and any(trace(suite, answer, "public"))
    if trial.kind == "idle" and any(check.is_ordinary for check in suite.checks["hidden"][task_id]):
        # One test is one case, which some answer with no work in it will often meet.
        trial.remark = "it has no work in it, yet passes every test" * (own.status == "passed")
    elif trial.kind == "idle" and (own.score or own.status not in ("failed", "needs_review")):
        trial.misses.append(
            f"It has no work in it, yet is {own.status} with {own.score:g} points. "
            f"Give each check inputs with different results, or make it a rule.\n{own.detail}"
        )
    elif trial.kind == "right":
        if own.status != "passed":
            trial.misses.append(f"It is right, yet {own.status}.\n{own.detail or own.message}")
        elif trial.fails_publicly:
            trial.misses.append("It is right, yet fails the public tests.")
        trial.error = max(made.errors, default=None) if made else None
    elif trial.kind == "wrong":
        trial.is_diagnosed = own.mistake == (answer.like or answer.id)
        if own.status == "passed" and own.message:
            trial.remark = "it breaks only a rule that costs nothing, unless lesson.toml sets rule_cost"
        elif own.status != "failed":
            trial.misses.append(f"It is wrong, yet {own.status}.\n{own.detail}")
        elif own.mistake is not None and not trial.is_diagnosed:
            trial.misses.append(f"It gets the diagnosis of {own.mistake}.")
        solution = suite.solutions[answer.task.module]
        trial.located = locating.located(answer, solution, own) if grader.settings.search else None
        trial.misses += locating.given_away(answer, solution, own)
        beyond = [error for error in made.errors if error > 1] if made else []
        if made and beyond and len(beyond) == len(made.failures) and max(beyond) < math.inf:
            trial.error = max(beyond)
