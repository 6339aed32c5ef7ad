"""The feedback on failed tasks, once every score is settled."""

import contextlib
import re
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from ..grades.results import Line, TaskResult
from ..intake.submission import Submission
from ..kit.checks.account import Account, Place
from ..kit.checks.attempt import Attempt, attempt
from ..kit.checks.cases import Case, exactly
from ..kit.checks.check import Check
from ..kit.checks.failure import Stopped
from ..kit.checks.run_probe import same
from ..kit.checks.student import Ask
from ..kit.checks.values import encode
from ..kit.diagnosis.explain import add_clues, name_mistake
from ..kit.loader.files import file_name
from ..kit.loader.findings import Finding
from ..kit.loader.outline import TaskOutline
from ..kit.loader.text import printable, shorten
from ..sandbox.session import Session
from .known_mistakes import diagnose
from .recording import guide
from .rig import Rig
from .scoring import stand_in_message
from .suite import Suite

ANSWER_LENGTH = 20_000
TROUBLE = "The score stands, but the grader failed while it looked for the cause:"
# The search is bounded by a count. This only ends code that is slow in ways which the count cannot see.
_SECONDS_TO_LOCATE = 6


@dataclass
class Failed:
    """A failed task, and its explanation as far as that has got. No score can change here."""

    rig: Rig
    task: TaskOutline
    graded: Attempt
    result: TaskResult

    def __post_init__(self) -> None:
        self._trouble = ""
        self._tell_of(self.graded)

    def investigate(self, session: Session, seconds: float) -> None:
        """Find a case that scores nothing to tell of, the known mistake, and the lines."""
        suite, task, result = self.rig.suite, self.task, self.result
        if self.graded.review:
            return
        try:
            # A process that has seen no scored input cannot pass one on in its replies.
            session.refresh()
            with contextlib.suppress(Stopped), session.task(task.name, seconds + _SECONDS_TO_LOCATE) as ask:
                if not self.graded.stopped:
                    public = self._try_unscored_cases(ask)
                    if mistake := diagnose(suite, task, public.trace, self.graded.trace):
                        result.mistake = mistake.id
                        name_mistake(self._account, task, mistake.says)
                is_scored = self._told is self.graded
                add_clues(
                    self._account,
                    task,
                    self._told,
                    ask,
                    guide(suite, task, "hidden" if is_scored else "public"),
                    partial(_place, session),
                    searches=self.rig.settings.search,
                    quotes=not (is_scored or result.stand_ins),
                )
        except Exception as error:
            # The replies come from beside the student's code, and may be anything. What is known stands.
            cause = type(error).__name__ if result.stand_ins else traceback.format_exc()[-2000:]
            self._trouble = printable(f"\n{TROUBLE}\n{cause}")

    def write_up(self, submission: Submission) -> None:
        result, account, level = self.result, self._account, self.rig.feedback
        if review := self.graded.review:
            result.message, result.detail = review.seen, printable(shorten(review.answer, ANSWER_LENGTH))
            return
        # With trouble to tell of, the instructor is shown the text.
        result.detail, result.full_account = (
            account.text() + self._trouble,
            None if self._trouble else account,
        )
        if level == "score":
            return
        if self._told is self.graded and self.rig.suite.has_hidden_tests:
            # An assertion's own text holds what it expects. An ordinary test's report has left that out.
            check, failure = self.graded.failures[0]
            error = account.error if failure.raised or check.is_ordinary else ""
            # So would "is the expected one times 2", beside the student's own result.
            is_telling = failure.compares_values and " the expected " in account.happened
            happened = "The result differs from the expected value." if is_telling else account.happened
            account = replace(account, expected="", differs=[], steps=None, error=error, happened=happened)
        result.account = account if level == "input" else account.without_values()
        result.message = result.account.text()
        result.lines = _lines(account.places, submission)

    def _tell_of(self, made: Attempt) -> None:
        check, failure = made.failures[0]
        self._told = made
        if self.result.stand_ins:
            # No words or values of the student's choosing may come out of a child that holds the reference.
            happened = f"{stand_in_message(self.result)} It fails all the same, by a fault of its own."
            self._account = Account(check.name, happened=happened)
        else:
            self._account = failure.account(check.name)

    def _try_unscored_cases(self, ask: Ask) -> Attempt:
        """Tell of a public case, or else of a fresh one, if one fails. Return the public attempt."""
        suite, task = self.rig.suite, self.task
        checks = suite.checks_of(task, "public")
        made = public = attempt(checks, suite.student(task, ask, "public"), every_case=True)
        if not (task.form_only or public.stopped or any(check.weight for check, _ in public.failures)):
            fresh = [_fresh(suite, task, check) for check, _ in self.graded.failures if check.cases]
            if any(check.inputs(suite.seed) for check in fresh):
                made = attempt(checks + fresh, suite.student(task, ask, "public"), every_case=True)
        if made.failures and not (made.stopped or made.review):
            self._tell_of(made)
        return public


def lines_of(obstacle: Finding, submission: Submission) -> list[Line]:
    """Return the line that kept a task from being defined, if the submission has such a line."""
    texts = (
        text for pieces in submission.modules.values() for name, text in pieces if name == obstacle.where
    )
    exists = any(0 < obstacle.line <= text.count("\n") + 1 for text in texts)
    return _lines([Place(obstacle.where, obstacle.line, "")] * exists, submission)


def _fresh(suite: Suite, task: TaskOutline, check: Check) -> Check:
    """Return a hidden check with other cases from its builders, smallest first. They score nothing."""

    def draw() -> list[Case]:
        scored = [case for other in suite.checks_of(task, "hidden") for case in other.inputs(suite.seed)]
        cases = check.cases.others(suite.seed) if check.cases and not (check.secret or check.full) else []
        fresh = [case for case in cases if not any(same(case, other) for other in scored)]
        return sorted(fresh, key=lambda case: len(encode(case)))

    cases = suite.cache.remember(task.id, f"fresh cases {check.name}", draw)
    return replace(check, cases=exactly(*cases), drawn={}, module=f"{check.module} afresh")


def _place(session: Session, file: str, line: int, name: str) -> Place:
    """Take the line from the submission as it was read here, and nothing but its number from the sandbox."""
    ((label, text),) = (
        (label, text)
        for module, pieces in session.request.sources.items()
        for label, text in pieces
        if file == file_name(module, label)
    )
    return Place(label, int(line), dict(enumerate(text.split("\n"), 1))[line])


def _lines(places: Iterable[Place], submission: Submission) -> list[Line]:
    """A cell's label is "cell 7", or in a further notebook "cell 7 of b.ipynb"."""
    return [
        Line(cell[2] or submission.notebook, place.line, int(cell[1]))
        if (cell := re.fullmatch(r"cell (\d+)(?: of (.+))?", place.label))
        else Line(place.label, place.line)
        for place in places
    ]
