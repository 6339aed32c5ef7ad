"""Grading one submission, task by task."""

import contextlib
import copy
import inspect
import traceback
from collections.abc import Callable
from dataclasses import replace

from ..errors import InputError, KitError
from ..grades.results import Explanation, Result, TaskResult
from ..intake.submission import Submission
from ..kit.checks.ordinary.notebooks import is_untouched
from ..kit.loader.cells import first_line
from ..kit.loader.files import data_places, is_notebook
from ..kit.loader.findings import Finding, folded
from ..kit.loader.methods import function_of
from ..kit.loader.outline import TaskOutline
from ..kit.loader.text import printable, shorten
from ..sandbox.protocol import NOTES, Load
from ..sandbox.routes import SandboxFault
from .attention import attend
from .code_keys import CodeKeys
from .explaining import ANSWER_LENGTH, Failed, lines_of
from .rig import Rig
from .scoring import grader_error, make_result, unscored
from .task_keys import digest_of
from .task_runner import TaskRunner
from .tries import Try

_NOT_STARTED = "Not started."
_TABLE_LENGTH = 4000
_NOT_REACHED = "Grading stopped before this task had a verdict."


class Run:
    """The grading of one submission."""

    def __init__(
        self, rig: Rig, submission: Submission, tasks: list[TaskOutline], earlier: Result | None
    ) -> None:
        self._rig, self._suite, self._lesson = rig, rig.suite, rig.lesson
        self._submission, self._tasks = submission, tasks
        self._digest, self._code = submission.digest(), CodeKeys(submission)
        # What needed a person's attention is worked out afresh.
        self._earlier = {row.key: row for row in earlier.tasks} if earlier and not earlier.attention else {}
        self._results: dict[str, TaskResult] = {}
        self._failed: list[tuple[TaskOutline, Try]] = []
        names = {name for task in tasks for name in task.tested_names}
        wanted = [task.name for task in self._suite.tasks if task.name in names]
        # The lesson's own data wins, so that no student grades on data of their own making.
        files = submission.files | self._suite.data
        self._session = rig.open(Load("", self._suite.given | submission.modules, wanted, files=files))
        self._runner = TaskRunner(rig, self._session, self._results)
        self._findings = list(self._session.loaded.findings)
        self._not_run = Finding("not_run")

    def result(self, explain: bool, on_progress: Callable[[Result, list[str]], None] | None) -> Result:
        def tell() -> None:
            if on_progress:
                on_progress(*self._so_far())

        with contextlib.closing(self._session):
            for task in self._tasks:
                tell()
                self._results[task.id] = self._grade(task)
            # Before explaining, which may have to load the work again.
            if self._session.unloadable:
                self._findings.insert(0, Finding("unloadable", names=[task.name for task in self._tasks]))
            if explain:
                self._explain(tell)
        return self._result_of(self._results)

    def _grade(self, task: TaskOutline) -> TaskResult:
        try:
            return self._not_runnable(task) or self._kept(task) or self._tried(task)
        except (SandboxFault, InputError):
            raise
        except Exception as error:
            self._session.refresh()
            cause = str(error) if isinstance(error, KitError) else traceback.format_exc()
            return grader_error(self._lesson.task(task.id), printable(cause))

    def _not_runnable(self, task: TaskOutline) -> TaskResult | None:
        loaded, entry = self._session.loaded, self._lesson.task(task.id)
        if task.name not in loaded.started:
            if not (obstacle := loaded.obstacles.get(task.name)):
                return unscored(entry, "not_started", _NOT_STARTED)
            row = unscored(entry, "failed", printable(shorten(f"It could not be defined. {obstacle}", 600)))
            row.lines = lines_of(obstacle, self._submission) * (self._rig.feedback != "score")
            return row
        if self._runner.has_time():
            return None
        self._not_run.names.append(task.name)
        seconds = self._lesson.limits.submission_seconds
        message = f"Not run: earlier code used up the submission's {seconds:g} seconds."
        return unscored(entry, "failed", message)

    def _kept(self, task: TaskOutline) -> TaskResult | None:
        """Return the earlier verdict, if nothing that it depends on has changed."""
        if not self._earlier:
            return None
        reach = self._reach(task)
        codes = [self._digest, *(self._code.key(reach, is_failure) for is_failure in (False, True) if reach)]
        keys = filter(None, (self._key(task, code) for code in codes))
        return next((self._earlier[key] for key in keys if key in self._earlier), None)

    def _tried(self, task: TaskOutline) -> TaskResult:
        best = self._runner.run(task)
        row, self._rig.attempts[task.id] = best.result, best.made
        is_blank = task.name in self._session.loaded.blank or is_untouched(task, self._submission.modules)
        if is_blank and not (best.has_passed or row.score):
            return unscored(self._lesson.task(task.id), "not_started", _NOT_STARTED)
        self._findings += best.findings
        # Where the stand-ins may be what it fails on, no line of its own is to blame.
        is_in_doubt = row.stand_ins and (best.findings or best.made.review)
        if best.made.failures and not is_in_doubt and not task.carried:
            self._failed.append((task, best))
        if row.status in ("passed", "failed") and not (best.made.stopped or best.findings):
            reach = self._reach(task)
            is_known = reach and self._runner.looked_up[task.id] <= reach
            row.key = self._key(
                task, self._code.key(reach, not best.has_passed) if is_known else self._digest
            )
        return row

    def _reach(self, task: TaskOutline) -> set[str]:
        """Return the names whose code a task's checks can run, or none if that may be any."""
        if self._suite.tests or task.is_variable:
            return set()
        names = task.tested_names
        names += [used for name in names for used in self._session.loaded.uses.get(name, [])]
        return self._code.reach([*names, *(name.partition(".")[0] for name in names)])

    def _key(self, task: TaskOutline, code: str) -> str:
        """Identify all that a verdict depends on. It is empty where that is more than can be written down."""
        if self._runner.overruns or task.carried or task.name in self._session.loaded.rebound:
            return ""
        failed = [base.id for base in self._runner.failed_bases(task)]
        return digest_of(self._rig.task_keys[task.id], code, failed)

    def _explain(self, tell: Callable[[], None]) -> None:
        """Only now that every score is settled, so that it can neither change one nor use up the time."""
        # Once this allowance is spent, a failure is told as it was seen.
        deadline = self._runner.spent + self._lesson.limits.submission_seconds / 2
        for task, best in self._failed:
            tell()
            failed = Failed(self._rig, task, best.made, best.result)
            if self._runner.spent < deadline:
                bases = [self._suite.outline(id) for id in best.result.stand_ins]
                with self._runner.open(task, best.after, bases) as session:
                    failed.investigate(session, self._runner.seconds(task))
            failed.write_up(self._submission)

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
        notes = [*self._runner.notes, *folded(located, failed, loaded.note_count)]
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

    def _is_text(self, task: TaskOutline) -> bool:
        """Tell whether a task's answer is words, which a student might rather write on paper."""
        if task.parameters or all(check.is_ordinary for check in self._suite.checks["hidden"][task.id]):
            return False
        function = function_of(self._suite.reference.find(task.name))
        return inspect.signature(function).return_annotation in (str, "str")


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
