"""Grading one submission after another, with the suite and the sandbox kept warm between them."""

import contextlib
import os
import tempfile
import traceback
from collections.abc import Collection
from pathlib import Path
from types import TracebackType
from typing import Self

import msgspec

from ..errors import InputError, KitError
from ..grades.results import Explanation, Result, TaskResult
from ..intake.submission import Submission
from ..kit.checks.attempt import Attempt, attempt
from ..kit.checks.cases import Case
from ..kit.checks.check import Check
from ..kit.checks.failure import Failure, Overran, Stopped
from ..kit.checks.student import Student
from ..kit.loader.outline import TaskOutline, builds_on
from ..kit.loader.text import printable, shorten
from ..lesson import DEFAULT_LESSON, PACKAGE_DIR, Lesson
from ..sandbox import scratch
from ..sandbox.protocol import Load, Setup
from ..sandbox.routes import DEFAULT_ROUTE, SandboxFault, open_route
from ..sandbox.session import Killed, Session
from .scoring import grader_error, make_result, score, stand_in_message, unscored
from .settings import Settings
from .suite import Suite

_NOT_STARTED = "Not started."
_EXPLANATION_LENGTH = 20_000


class Grader:
    """Use as a context manager, from one thread."""

    def __init__(self, lesson: Lesson, settings: Settings | None = None) -> None:
        self.lesson = lesson
        self.settings = settings = settings or Settings()
        self.feedback = settings.feedback or lesson.feedback
        self.folder = Path(tempfile.mkdtemp(prefix="grader-"))
        # A child that runs as another user must reach its own folder in here, and list no other.
        self.folder.chmod(0o711)
        self.route = open_route(settings.route or DEFAULT_ROUTE, self.folder)
        try:
            self.suite = Suite(lesson, settings.seed)
            self.suite.catalogue  # noqa: B018 (a fault in it must stop the run now, not at a student)
        except BaseException:
            self.close()
            raise
        # Each task's last run through its hidden checks, for `verify` to measure.
        self.attempts: dict[str, Attempt] = {}
        self.digest = settings.digest(lesson.digest())
        secrets = [PACKAGE_DIR, DEFAULT_LESSON, lesson.root, *map(Path, settings.secrets)]
        witnesses = [lesson.root / "solutions" / f"{lesson.modules[0]}.py", lesson.root / "tests/hidden"]
        limits = lesson.limits
        if settings.full:
            limits = msgspec.structs.replace(limits, memory_mb=limits.full_memory_mb)
        supplied = [TaskOutline(task_id) for task_id in self.suite.selection.supplied]
        self._setup = Setup(
            tasks=[TaskOutline(task.id, task.parameters, task.defaults) for task in self.suite.tasks]
            + supplied,
            explanations=[explanation.id for explanation in lesson.explanations],
            prelude=self.suite.prelude,
            probe_files=list(map(str, self.suite.probe_files)),
            limits=limits,
            secrets=[str(path.resolve()) for path in secrets],
            witnesses=[_a_file_in(path.resolve()) for path in [*witnesses, *map(Path, settings.secrets)]],
            confinement=settings.confinement,
            supplied=[task.name for task in supplied],
            handout=self.suite.sources(keep=()) if supplied else {},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        self.route.close()
        scratch.remove(self.folder)

    def open(self, request: Load) -> Session:
        return Session(self.route.start, self._setup, self.folder, request)

    def grade(
        self, submission: Submission, only: Collection[str] | None = None, explain: bool = True
    ) -> Result:
        """Grade every task, or `only` those with these ids, taking the others to be right.

        Without `explain` there are scores, but no messages.
        """
        tasks = [task for task in self.suite.tasks if only is None or task.id in only]
        if submission.problem:
            message = f"The submission could not be read: {submission.problem}"
            rows = [unscored(self.lesson.task(task.id), "needs_review", message) for task in tasks]
            result = make_result(self.lesson, submission, rows)
        else:
            result = self._grade_with_retry(submission, tasks, explain)
        result.feedback, result.suite_digest = self.feedback, self.digest
        return result

    def _grade_with_retry(self, submission: Submission, tasks: list[TaskOutline], explain: bool) -> Result:
        for _ in range(2):
            try:
                return _Run(self, submission, tasks, explain).result()
            except SandboxFault as fault:
                cause = str(fault)
                self.route.close()
                self.route = open_route(self.settings.route or DEFAULT_ROUTE, self.folder)
        return make_result(
            self.lesson, submission, [grader_error(self.lesson.task(t.id), cause) for t in tasks]
        )


def _a_file_in(path: Path) -> str:
    files = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    return str(next((file for file in files if file.is_file() and not file.is_symlink()), path))


class _Run:
    """The grading of one submission."""

    def __init__(
        self, grader: Grader, submission: Submission, tasks: list[TaskOutline], explain: bool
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
            text = shorten(session.loaded.explanations.get(item.id, ""), _EXPLANATION_LENGTH)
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
                self._explain(task, made, best)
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

    def _explain(self, task: TaskOutline, made: Attempt, result: TaskResult) -> None:
        """Fill in the messages. The score is settled by now, whatever happens here."""
        if review := made.review:
            result.message, result.detail = (
                review.seen,
                printable(shorten(review.answer, _EXPLANATION_LENGTH)),
            )
            return
        (check, failure), mistake = made.failures[0], None
        if not made.stopped:
            with self._session.task(task.name, self._seconds(task)) as ask:
                public = self._suite.student(task, ask, "public")
                trace = attempt(self._suite.checks_of(task, "public"), public, every_case=True).trace
                if not check.full:
                    failure = self._shrunk(check, self._suite.student(task, ask, "hidden")) or failure
            mistake = self._suite.diagnose(task, trace, made.trace)
        told = {"diagnosis": mistake.says, "revisit": task.revisit} if mistake else {}
        result.mistake = mistake.id if mistake else None
        result.detail = made.describe(failure, values=True, **told)
        if self._grader.feedback != "score":
            result.message = made.describe(failure, values=self._grader.feedback == "input", **told)

    def _shrunk(self, check: Check, student: Student) -> Failure | None:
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
