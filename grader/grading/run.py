"""Grading one submission, task by task."""

import contextlib
import traceback
from typing import TYPE_CHECKING

import msgspec

from ..errors import InputError, KitError
from ..grades.results import Explanation, Result, TaskResult
from ..intake.submission import Submission
from ..kit.checks.attempt import Attempt, attempt
from ..kit.checks.failure import Overran
from ..kit.loader.outline import TaskOutline, builds_on
from ..kit.loader.text import printable, shorten
from ..sandbox.protocol import Load
from ..sandbox.routes import SandboxFault
from ..sandbox.session import Killed, Session
from .explaining import ANSWER_LENGTH, explain_failure
from .scoring import grader_error, make_result, score, stand_in_message, unscored

if TYPE_CHECKING:
    from .grader import Grader

_NOT_STARTED = "Not started."


class Run:
    """The grading of one submission."""

    def __init__(
        self, grader: "Grader", submission: Submission, tasks: list[TaskOutline], explain: bool
    ) -> None:
        self._grader = grader
        self._explains = explain
        self._suite = grader.suite
        self._lesson = grader.lesson
        self._submission = submission
        self._tasks = tasks
        self._results: dict[str, TaskResult] = {}
        self._overruns = 0
        self._spent_with_stand_ins = 0.0
        names = {name for task in tasks for name in [task.name, *(n.partition(".")[2] for n in task.needs)]}
        wanted = [task.name for task in self._suite.tasks if task.name in names]
        self._session = grader.open(Load("", self._suite.given | submission.modules, wanted))

    def result(self) -> Result:
        with contextlib.closing(self._session) as session:
            for task in self._tasks:
                try:
                    self._results[task.id] = self._grade(task)
                except (SandboxFault, InputError):
                    raise
                except Exception as error:
                    session.refresh()
                    cause = str(error) if isinstance(error, KitError) else traceback.format_exc()
                    self._results[task.id] = grader_error(self._lesson.task(task.id), printable(cause))
        result = make_result(self._lesson, self._submission, list(self._results.values()))
        result.confinement = session.confinement
        result.load_notes = [printable(shorten(note, 500)) for note in session.loaded.notes[:100]]
        for item in self._lesson.explanations:
            text = shorten(session.loaded.explanations.get(item.id, ""), ANSWER_LENGTH)
            result.explanations.append(Explanation(item.id, printable(text.strip()), item.manual_points))
        return result

    def _grade(self, task: TaskOutline) -> TaskResult:
        loaded, entry = self._session.loaded, self._lesson.task(task.id)
        if task.name not in loaded.started:
            if obstacle := loaded.obstacles.get(task.name):
                return unscored(
                    entry, "failed", printable(shorten(f"It could not be defined. {obstacle}", 600))
                )
            return unscored(entry, "not_started", _NOT_STARTED)
        if self._is_out_of_time():
            seconds = self._lesson.limits.submission_seconds
            return unscored(
                entry, "failed", f"Not run: earlier code used up the submission's {seconds:g} seconds."
            )
        return self._best_try(task, builds_on(task, self._suite.tasks, loaded.uses))

    def _best_try(self, task: TaskOutline, bases: list[TaskOutline]) -> TaskResult:
        """Try the reference in place of the failed `bases`, of none, and of all, until a try passes."""
        failed = [
            base for base in bases if base.id in self._results and self._results[base.id].status != "passed"
        ]
        overruns, made = self._overruns, None
        tries = [self._with_stand_ins(task, failed)] if failed else []
        # With a failed task among its `needs`, the tests themselves would lean on wrong code.
        leans_on_a_fault = any(base.id in task.needs for base in failed)
        if not leans_on_a_fault and not any(result.status == "passed" for result in tries):
            made = self._on_its_own(task)
            tries.insert(0, score(self._lesson.task(task.id), made))
        # A right task may still trip over another right one, which returns float64, say.
        has_failed = all(result.status == "failed" for result in tries)
        has_time = overruns == self._overruns and not self._is_out_of_time()
        if has_failed and has_time and len(bases) > len(failed):
            tries.append(self._with_stand_ins(task, bases))
        best = max(tries, key=lambda result: result.score)
        if made and made.failures:
            if self._explains and not best.stand_ins:
                explain_failure(self._grader, self._session, task, self._seconds(task), made, best)
            self._session.refresh()
        return best

    def _on_its_own(self, task: TaskOutline) -> Attempt:
        """Tasks share a process, as a fork costs more than most of them. Only a new one can fail a task."""
        session = self._session
        made = self._attempt(task, session)
        if made.failures and (session.is_reused or isinstance(made.stopped, Killed)):
            session.refresh()
            made = self._attempt(task, session)
        self._overruns += isinstance(made.stopped, Overran)
        return made

    def _with_stand_ins(self, task: TaskOutline, bases: list[TaskOutline]) -> TaskResult:
        """Grade in a child that holds the reference for `bases`, and is then thrown away."""
        names = [base.name for base in bases]
        for name in names:
            self._suite.reference.find(name)
        uses = self._suite.reference.uses()
        kept = {*names, *(used for name in names for used in uses[name])} - {task.name}
        request = msgspec.structs.replace(
            self._session.request,
            wanted=[task.name, *(need.partition(".")[2] for need in task.needs)],
            skip=dict(self._session.request.skip),
            stand_ins=names,
            stand_in_sources=self._suite.sources(keep=kept),
        )
        with contextlib.closing(self._grader.open(request)) as session:
            made = self._attempt(task, session)
            self._spent_with_stand_ins += session.spent
        self._overruns += isinstance(made.stopped, Overran)
        result = score(self._lesson.task(task.id), made)
        result.stand_ins = [base.id for base in bases]
        result.detail = stand_in_message(result)
        result.message = "" if self._grader.feedback == "score" else result.detail
        return result

    def _attempt(self, task: TaskOutline, session: Session) -> Attempt:
        checks = self._suite.checks_of(task, "hidden", self._grader.settings.full)
        with session.task(task.name, self._seconds(task)) as ask:
            made = self._grader.attempts[task.id] = attempt(checks, self._suite.student(task, ask, "hidden"))
        return made

    def _seconds(self, task: TaskOutline) -> float:
        limits = self._lesson.limits
        if self._grader.settings.full and any(check.full for check in self._suite.checks["hidden"][task.id]):
            return limits.full_cpu_seconds
        seconds = self._lesson.task(task.id).cpu_seconds or limits.cpu_seconds
        shrunken = seconds * limits.cpu_seconds_after_overruns / limits.cpu_seconds
        return min(seconds, shrunken) if self._overruns >= limits.overruns else seconds

    def _is_out_of_time(self) -> bool:
        spent = self._session.spent + self._spent_with_stand_ins
        return not self._grader.settings.full and spent > self._lesson.limits.submission_seconds
