"""The feedback on a failed task, once its score is settled."""

import ast
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..errors import KitError
from ..grades.results import TaskResult
from ..intake.submission import Submission
from ..kit.checks.account import Place
from ..kit.checks.attempt import Attempt, attempt
from ..kit.checks.cases import Case
from ..kit.checks.check import Check
from ..kit.checks.failure import Failure, Stopped
from ..kit.checks.student import Student
from ..kit.diagnosis.explain import name_mistake
from ..kit.loader.outline import NOTEBOOK, PACKAGE, TaskOutline
from ..kit.loader.text import printable, shorten
from ..lesson.solutions import Definition
from ..sandbox.routes import SandboxFault
from ..sandbox.session import Session
from .known_mistakes import diagnose
from .suite import Suite

if TYPE_CHECKING:
    from .grader import Grader

ANSWER_LENGTH = 20_000


def explain_failures(
    grader: "Grader",
    session: Session,
    submission: Submission,
    failed: Iterable[tuple[TaskOutline, float, Attempt, TaskResult]],
) -> None:
    """Explain each failed task, given with its seconds. Call this once every score is settled."""
    for task, seconds, made, result in failed:
        session.refresh()
        explain_failure(grader, session, task, seconds, made, result)


def explain_failure(
    grader: "Grader", session: Session, task: TaskOutline, seconds: float, made: Attempt, result: TaskResult
) -> None:
    """Fill in the messages. The score is settled by now, whatever happens here."""
    if review := made.review:
        result.message, result.detail = (
            review.seen,
            printable(shorten(review.answer, ANSWER_LENGTH)),
        )
        return
    (check, failure), mistake = made.failures[0], None
    if not made.stopped:
        with session.task(task.name, seconds) as ask:
            public = grader.suite.student(task, ask, "public")
            trace = attempt(grader.suite.checks_of(task, "public"), public, every_case=True).trace
            if not check.full:
                failure = _shrunk(check, grader.suite.student(task, ask, "hidden")) or failure
        mistake = diagnose(grader.suite, task, trace, made.trace)
    account = failure.account(check.name)
    account.also_failing = [] if made.stopped else [other.name for other, _ in made.failures[1:]]
    account.places = _places(session, failure)
    if mistake:
        result.mistake = mistake.id
        name_mistake(account, task, mistake.says)
    result.detail = account.text()
    if grader.feedback != "score":
        result.account = account if grader.feedback == "input" else account.without_values()
        result.message = result.account.text()


def others(suite: Suite, task: TaskOutline) -> list[str]:
    """Return the names of the code that is not a task's own: other tasks, and what is handed out."""
    modules = [pieces for module, pieces in suite.sources().items() if "." not in module]
    nodes = (node for pieces in modules for _, text in pieces for node in ast.parse(text).body)
    return sorted({node.name for node in nodes if isinstance(node, Definition)} - {task.name})


def _places(session: Session, failure: Failure) -> list[Place]:
    pieces = {
        f"<{label}>" if module == NOTEBOOK else f"{PACKAGE}/{module}.py": (label, text.split("\n"))
        for module, found in session.request.sources.items()
        for label, text in found
    }
    for frame in reversed(failure.frames):
        match frame:
            case [str(file), int(line)] if file in pieces and 0 < line <= len(pieces[file][1]):
                label, lines = pieces[file]
                return [Place(label, line, printable(shorten(lines[line - 1].strip(), 200)))]
    return []


def _shrunk(check: Check, student: Student) -> Failure | None:
    failures: dict[int, tuple[Case, Failure]] = {}

    def fails(case: Case) -> bool:
        try:
            failure = check.try_case(student, case)
        except KitError as error:
            # Coarse numbers can make an input that even the reference refuses.
            if isinstance(error, SandboxFault):
                raise
            return False
        if failure and not isinstance(failure, Stopped):
            failures[id(case)] = (case, failure)
        return id(case) in failures

    smallest = check.cases.shrink(student.seed, fails) if check.cases and not check.secret else None
    return None if smallest is None else failures[id(smallest)][1]
