"""Grading one submission, task by task."""

import builtins
import contextlib
import copy
import inspect
import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace

import msgspec

from ..errors import InputError, KitError
from ..grades.results import Explanation, Result, TaskResult
from ..intake.submission import Submission
from ..kit.checks.attempt import Attempt, attempt
from ..kit.checks.check import RULE_COST
from ..kit.checks.failure import Overran
from ..kit.checks.ordinary.notebooks import is_untouched
from ..kit.loader.cells import first_line
from ..kit.loader.files import data_places, is_notebook
from ..kit.loader.findings import LACKS, Finding, folded
from ..kit.loader.methods import function_of
from ..kit.loader.outline import TaskOutline, builds_on
from ..kit.loader.text import printable, shorten
from ..sandbox.protocol import NOTES, Load
from ..sandbox.routes import SandboxFault
from ..sandbox.session import Killed, Session
from .attention import attend
from .explaining import ANSWER_LENGTH, Failed, lines_of
from .pairs import got_sound_values, pairs
from .rig import Rig
from .scoring import grader_error, make_result, score, stand_in_message, unscored
from .task_keys import digest_of
from .tries import Try, best_try, failed_among

_NOT_STARTED = "Not started."
_TABLE_LENGTH = 4000
_NOT_REACHED = "Grading stopped before this task had a verdict."


class Run:
    """The grading of one submission."""

    def __init__(
        self,
        rig: Rig,
        submission: Submission,
        tasks: list[TaskOutline],
        explain: bool,
        earlier: Result | None,
    ) -> None:
        self._rig = rig
        self._explains = explain
        self._suite = rig.suite
        self._lesson = rig.lesson
        self._submission = submission
        self._tasks = tasks
        self._results: dict[str, TaskResult] = {}
        # What needed a person's attention is worked out afresh.
        self._earlier = {row.key: row for row in earlier.tasks} if earlier and not earlier.attention else {}
        self._digest = submission.digest()
        self._failed: list[tuple[TaskOutline, Try]] = []
        self._notes: list[str] = []
        self._overruns = 0
        self._has_hidden_tests = self._lesson.has_hidden_tests
        self._spent_elsewhere = 0.0
        names = {name for task in tasks for name in [task.name, *(n.partition(".")[2] for n in task.needs)]}
        wanted = [task.name for task in self._suite.tasks if task.name in names]
        # The lesson's own data wins, so that no student grades on data of their own making.
        files = submission.files | self._suite.data
        self._session = rig.open(Load("", self._suite.given | submission.modules, wanted, files=files))
        self._findings = list(self._session.loaded.findings)
        self._not_run = Finding("not_run")

    def result(self, on_progress: Callable[[Result, list[str]], None] | None = None) -> Result:
        def tell() -> None:
            if on_progress:
                on_progress(*self._so_far())

        with contextlib.closing(self._session) as session:
            for task in self._tasks:
                tell()
                try:
                    self._results[task.id] = self._grade(task)
                except (SandboxFault, InputError):
                    raise
                except Exception as error:
                    session.refresh()
                    cause = str(error) if isinstance(error, KitError) else traceback.format_exc()
                    self._results[task.id] = grader_error(self._lesson.task(task.id), printable(cause))
            # Before explaining, which may have to load the work again.
            if session.unloadable:
                self._findings.insert(0, Finding("unloadable", names=[task.name for task in self._tasks]))
            if self._explains:
                self._explain(tell)
        return self._result_of(self._results)

    def _so_far(self) -> tuple[Result, list[str]]:
        # Copies, since `attend` changes a row.
        rows, unfinished = {id: copy.copy(row) for id, row in self._results.items()}, []
        for task in self._tasks[len(rows) :]:
            if task.name in self._session.loaded.started:
                unfinished.append(task.id)
                rows[task.id] = unscored(self._lesson.task(task.id), "needs_review", _NOT_REACHED)
            else:
                rows[task.id] = self._grade(task)
        return self._result_of(rows), unfinished

    def _result_of(self, rows: dict[str, TaskResult]) -> Result:
        session, loaded = self._session, self._session.loaded
        result = make_result(self._lesson, self._submission, list(rows.values()))
        result.confinement = session.confinement
        failed = [task.name for task in self._tasks if rows[task.id].status == "failed"]
        located = _with_first_lines(loaded.notes[:NOTES], self._submission)
        notes = [*self._notes, *folded(located, failed, loaded.note_count)]
        result.load_notes = [printable(shorten(note, 500)) for note in notes]
        for item in self._lesson.explanations:
            text = shorten((loaded.explanations | self._submission.written).get(item.id, ""), ANSWER_LENGTH)
            table = _table(self._submission, item.table) if item.table else None
            result.explanations.append(
                Explanation(item.id, printable(text.strip()), item.manual_points, table)
            )
        written = [task.name for task in self._tasks if self._is_text(task)]
        carried = [task.id for task in self._tasks if task.carried]
        attend(result, self._submission, [*self._findings, self._not_run], written, carried)
        return result

    def _explain(self, tell: Callable[[], None]) -> None:
        """Only now that every score is settled, so that it can neither change one nor use up the time."""
        # Once this allowance is spent, a failure is told as it was seen.
        deadline = self._spent() + self._lesson.limits.submission_seconds / 2
        for task, best in self._failed:
            tell()
            failed = Failed(self._rig, task, best.made, best.result)
            if self._spent() < deadline:
                bases = [self._suite.outline(id) for id in best.result.stand_ins]
                with self._open(task, best.after, bases) as session:
                    failed.investigate(session, self._seconds(task))
            failed.write_up(self._submission)

    def _grade(self, task: TaskOutline) -> TaskResult:
        loaded, entry = self._session.loaded, self._lesson.task(task.id)
        if task.name not in loaded.started:
            if obstacle := loaded.obstacles.get(task.name):
                result = unscored(
                    entry, "failed", printable(shorten(f"It could not be defined. {obstacle}", 600))
                )
                result.lines = lines_of(obstacle, self._submission) * (self._rig.feedback != "score")
                return result
            return unscored(entry, "not_started", _NOT_STARTED)
        if self._is_out_of_time():
            seconds = self._lesson.limits.submission_seconds
            self._not_run.names.append(task.name)
            return unscored(
                entry, "failed", f"Not run: earlier code used up the submission's {seconds:g} seconds."
            )
        if (key := self._key(task)) and key in self._earlier:
            return self._earlier[key]
        best = self._best_try(task, self._session)
        if best.result.status == "failed" and task.name in loaded.rebound and not self._is_out_of_time():
            best = self._or_as_it_stood(task, best, loaded.rebound[task.name])
        self._rig.attempts[task.id] = best.made
        is_blank = task.name in loaded.blank or is_untouched(task, self._submission.modules)
        if is_blank and not (best.has_passed or best.result.score):
            return unscored(entry, "not_started", _NOT_STARTED)
        self._findings += best.findings
        # Where the stand-ins may be what it fails on, no line of its own is to blame.
        is_in_doubt = best.result.stand_ins and (best.findings or best.made.review)
        if best.made.failures and not is_in_doubt and not task.carried:
            self._failed.append((task, best))
        if best.result.status in ("passed", "failed") and not (best.made.stopped or best.findings):
            best.result.key = self._key(task)
        return best.result

    def _key(self, task: TaskOutline) -> str:
        """Identify all that a verdict depends on. It is empty where that is more than can be written down."""
        loaded = self._session.loaded
        if self._overruns or task.carried or task.name in loaded.rebound:
            return ""
        failed = failed_among(builds_on(task, self._suite.tasks, loaded.uses), self._results)
        return digest_of(self._rig.task_keys[task.id], self._digest, [base.id for base in failed])

    def _or_as_it_stood(self, task: TaskOutline, final: Try, rebound: dict[str, str]) -> Try:
        """Try a notebook's task again, without what later cells did to the names that it uses."""
        with self._open(task, task.name, []) as session:
            earlier = self._best_try(task, session)
        # If both fail alike, a helper was probably mended later on; but these are never rebound on purpose.
        is_clash = any(name == task.name or hasattr(builtins, name) for name in rebound)
        if earlier.result.status == "failed" and (earlier.result.score, is_clash) <= (
            final.result.score,
            False,
        ):
            return final
        changes = "; ".join(f"{name} at {place}" for name, place in list(rebound.items())[:3])
        self._notes.append(
            f"{task.name} was graded as it stood after its own cell. Changed later: {changes}."
        )
        return earlier

    def _best_try(self, task: TaskOutline, session: Session) -> Try:
        def run(bases: list[TaskOutline]) -> Try:
            after = session.request.after
            return self._with_stand_ins(task, bases, after) if bases else self._on_its_own(task, session)

        bases = builds_on(task, self._suite.tasks, session.loaded.uses)
        if any(check.is_ordinary for check in self._suite.checks["hidden"][task.id]):
            # Such a test may be the only one to show a fault of an earlier task that has passed.
            bases = failed_among(bases, self._results)
        return best_try(
            task, bases, self._results, lambda: pairs(self._suite), run, lambda: not self._is_out_of_time()
        )

    def _on_its_own(self, task: TaskOutline, session: Session) -> Try:
        """Tasks share a process, as a fork costs more than most of them. Only a new one can fail a task."""
        tried = self._try(task, session)
        if task.notebook:
            # A notebook's cells build on each other, and would all have to run again.
            return tried
        if tried.made.failures and (session.is_reused or isinstance(tried.made.stopped, Killed)):
            session.refresh()
            tried = self._try(task, session)
        self._overruns += isinstance(tried.made.stopped, Overran)
        if tried.made.failures:
            session.refresh()
        return tried

    def _with_stand_ins(self, task: TaskOutline, bases: list[TaskOutline], after: str) -> Try:
        """Grade in a child that holds the reference for `bases`, and is then thrown away."""
        with self._open(task, after, bases) as session:
            tried = self._try(task, session)
        self._overruns += isinstance(tried.made.stopped, Overran)
        result = tried.result
        result.stand_ins = [base.id for base in bases]
        result.detail = stand_in_message(result)
        result.message = "" if self._rig.feedback == "score" else result.detail
        # No words of the student's choosing may come out of a child that held the reference.
        tried.findings = [Finding(found.kind, names=[task.name]) for found in tried.findings]
        result.error = ""
        return tried

    @contextlib.contextmanager
    def _open(self, task: TaskOutline, after: str, bases: list[TaskOutline]) -> Iterator[Session]:
        """Give the submission as it stood `after` a task's cell, with the reference in place of `bases`."""
        if not (after or bases):
            yield self._session
            return
        first = self._session.request
        request = msgspec.structs.replace(first, skip=dict(first.skip), after=after)
        if names := [base.name for base in bases]:
            for name in names:
                self._suite.reference.find(name)
            uses = self._suite.reference.uses()
            kept = {*names, *(used for name in names for used in uses[name])} - {task.name}
            request.wanted = [task.name, *(need.partition(".")[2] for need in task.needs)]
            request.stand_ins, request.stand_in_sources = names, self._suite.sources(keep=kept)
        with contextlib.closing(self._rig.open(request)) as session:
            yield session
            self._spent_elsewhere += session.spent

    def _try(self, task: TaskOutline, session: Session) -> Try:
        checks = self._suite.checks_of(task, "hidden", self._rig.settings.full)
        needed = failed_among(builds_on(task, self._suite.tasks, self._session.loaded.uses), self._results)
        is_sound = False
        with session.task(task.name, self._seconds(task)) as ask:
            made = attempt(checks, student := self._suite.student(task, ask, "hidden"))
            hindrance = session.hindrance
            if made.failures and any([base.id, task.id] in pairs(self._suite) for base in needed):
                is_sound = got_sound_values(student)
        if not made.failures and self._has_hidden_tests:
            self._add_public_failure(task, session, made)
            hindrance = session.hindrance
        findings = [replace(hindrance, names=[task.name])] if hindrance and hindrance.kind in LACKS else []
        return Try(score(self._lesson.task(task.id), made), made, findings, session.request.after, is_sound)

    def _add_public_failure(self, task: TaskOutline, session: Session, made: Attempt) -> None:
        """It costs no more than any hidden one, so that failing a hidden check as well is never better."""
        with session.task(task.name, self._seconds(task)) as ask:
            # The ordinary ones are among the graded checks already.
            checks = [check for check in self._suite.checks_of(task, "public") if not check.is_ordinary]
            public = attempt(checks, self._suite.student(task, ask, "public"))
        weights = [check.weight for check, _ in made.outcomes if check.weight]
        for check, failure in public.failures[:1]:
            cost = check.cost or min(RULE_COST, min(weights) / sum(weights))
            made.outcomes.append((replace(check, weight=0, cost=cost), failure))
            made.stopped = public.stopped

    def _is_text(self, task: TaskOutline) -> bool:
        """Tell whether a task's answer is words, which a student might rather write on paper."""
        if task.parameters or all(check.is_ordinary for check in self._suite.checks["hidden"][task.id]):
            return False
        return inspect.signature(function_of(self._suite.reference.find(task.name))).return_annotation in (
            str,
            "str",
        )

    def _seconds(self, task: TaskOutline) -> float:
        limits = self._lesson.limits
        if self._rig.settings.full and any(check.full for check in self._suite.checks["hidden"][task.id]):
            return limits.full_cpu_seconds
        seconds = self._lesson.task(task.id).cpu_seconds or limits.cpu_seconds
        shrunken = seconds * limits.cpu_seconds_after_overruns / limits.cpu_seconds
        return min(seconds, shrunken) if self._overruns >= limits.overruns else seconds

    def _spent(self) -> float:
        return self._session.spent + self._spent_elsewhere

    def _is_out_of_time(self) -> bool:
        return not self._rig.settings.full and self._spent() > self._lesson.limits.submission_seconds


def _table(submission: Submission, path: str) -> str:
    """Return the start of the text that an experiment left at `path`, or nothing."""
    content = submission.files.get(data_places(submission.files).get(path, ""), b"")
    lines = content[: 4 * _TABLE_LENGTH].decode("utf-8-sig", "replace").splitlines()
    return shorten(printable("\n".join(lines)), _TABLE_LENGTH).rstrip()


def _with_first_lines(notes: list[Finding], submission: Submission) -> list[Finding]:
    """A student cannot find a cell by its number alone."""
    cells = dict(
        piece for name, pieces in submission.modules.items() if is_notebook(name) for piece in pieces
    )
    return [
        replace(note, where=f"{note.where} ({first_line(cells[note.where])})")
        if note.where in cells
        else note
        for note in notes
    ]
