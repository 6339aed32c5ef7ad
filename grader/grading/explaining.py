"""The feedback on failed tasks, once every score is settled."""

import dataclasses
import re
import traceback
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from ..errors import KitError
from ..grades.results import Line, TaskResult
from ..intake.submission import Submission
from ..kit.checks.account import Account, Place
from ..kit.checks.attempt import Attempt, attempt
from ..kit.checks.cases import Case
from ..kit.checks.check import Check
from ..kit.checks.failure import Failure, Stopped
from ..kit.checks.student import Student
from ..kit.diagnosis.explain import explain, name_mistake
from ..kit.loader.files import file_name
from ..kit.loader.outline import TaskOutline
from ..kit.loader.text import printable, shorten
from ..sandbox.routes import SandboxFault
from ..sandbox.session import Session
from .known_mistakes import diagnose
from .recording import recording

if TYPE_CHECKING:
    from .grader import Grader

ANSWER_LENGTH = 20_000
TROUBLE = "The score stands, but the grader failed while it looked for the cause:"
# The search is bounded by a count. This only ends code that is slow in ways which the count cannot see.
_SECONDS_TO_LOCATE = 6


def explain_failures(
    grader: "Grader",
    session: Session,
    submission: Submission,
    failed: Iterable[tuple[TaskOutline, float, Attempt, TaskResult]],
) -> None:
    """Explain each failed task, given with its seconds. No score can change here.

    Explaining has an allowance of its own. Once that is spent, a failure is told as it was seen.
    """
    deadline = session.spent + grader.lesson.limits.submission_seconds / 2
    for task, seconds, made, result in failed:
        if review := made.review:
            result.message, result.detail = review.seen, printable(shorten(review.answer, ANSWER_LENGTH))
            continue
        check, failure = made.failures[0]
        account, errors = failure.account(check.name), list[Exception]()
        try:
            if session.spent < deadline:
                account, result.mistake = _account(grader, session, task, seconds, made, errors.append)
        except Exception as error:
            errors.append(error)
        # With trouble to tell of, the instructor is shown the text.
        result.detail, result.full_account = account.text(), None if errors else account
        for trouble in errors:
            result.detail += printable(f"\n{TROUBLE}\n{''.join(traceback.format_exception(trouble))[-2000:]}")
        if grader.feedback != "score":
            result.account = account if grader.feedback == "input" else account.without_values()
            result.message = result.account.text()
            result.lines = [_line(place, submission) for place in account.places]


def _account(
    grader: "Grader",
    session: Session,
    task: TaskOutline,
    seconds: float,
    made: Attempt,
    on_error: Callable[[Exception], None],
) -> tuple[Account, str | None]:
    suite, (check, failure) = grader.suite, made.failures[0]
    searches = grader.settings.search
    session.refresh()
    if searches and check.cases and not made.stopped and not check.full:
        with session.task(task.name, seconds) as ask:
            smaller = _shrunk(check, suite.student(task, ask, "hidden")) or failure
        outcomes = [(other, smaller if other is check else failed) for other, failed in made.outcomes]
        made = dataclasses.replace(made, outcomes=outcomes)
        if grader.feedback != "input":
            # A process that has seen no hidden input cannot pass one on in its replies.
            session.refresh()
    with session.task(task.name, seconds + _SECONDS_TO_LOCATE) as ask:
        checks, student = suite.checks_of(task, "public"), suite.student(task, ask, "public")
        public = made if made.stopped else attempt(checks, student, every_case=True)
        recorded = recording(suite, task) | ({} if searches else {"may_locate": False})
        account = explain(task, public, ask, recorded, made, partial(_place, session), on_error)
    mistake = None if made.stopped else diagnose(suite, task, public.trace, made.trace)
    if mistake:
        name_mistake(account, task, mistake.says)
    return account, mistake.id if mistake else None


def _place(session: Session, file: str, line: int, name: str) -> Place:
    """Take the line from the submission as it was read here, and nothing but its number from the sandbox."""
    ((label, text),) = (
        (label, text)
        for module, pieces in session.request.sources.items()
        for label, text in pieces
        if file == file_name(module, label)
    )
    return Place(label, line, dict(enumerate(text.split("\n"), 1))[line])


def _line(place: Place, submission: Submission) -> Line:
    """A cell's label is "cell 7", or in a further notebook "cell 7 of b.ipynb"."""
    if cell := re.fullmatch(r"cell (\d+)(?: of (.+))?", place.label):
        return Line(cell[2] or submission.notebook, place.line, int(cell[1]))
    return Line(place.label, place.line)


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
