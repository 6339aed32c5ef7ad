"""The feedback on a failed task, once its score is settled."""

from typing import TYPE_CHECKING

from ..errors import KitError
from ..grades.results import TaskResult
from ..kit.checks.attempt import Attempt, attempt
from ..kit.checks.cases import Case
from ..kit.checks.check import Check
from ..kit.checks.failure import Failure, Stopped
from ..kit.checks.student import Student
from ..kit.loader.outline import TaskOutline
from ..kit.loader.text import printable, shorten
from ..sandbox.routes import SandboxFault
from ..sandbox.session import Session

if TYPE_CHECKING:
    from .grader import Grader

ANSWER_LENGTH = 20_000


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
        mistake = grader.suite.diagnose(task, trace, made.trace)
    told = {"diagnosis": mistake.says, "revisit": task.revisit} if mistake else {}
    result.mistake = mistake.id if mistake else None
    result.detail = made.describe(failure, values=True, **told)
    if grader.feedback != "score":
        result.message = made.describe(failure, values=grader.feedback == "input", **told)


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
