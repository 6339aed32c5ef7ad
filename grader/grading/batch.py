"""Grading a class into a folder, so that a stop at any moment loses nothing but the work in hand."""

import errno
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path

from ..errors import KitError
from ..grades.results import Result
from ..grades.store import Store
from ..intake import Entry
from ..intake.submission import Submission
from ..lesson import Lesson
from ..report import Summary, write_reports
from . import workers
from .scoring import grader_error, make_result
from .settings import Settings

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Batch:
    """Works out what needs grading, when it is made. The caller holds the folder's lock."""

    def __init__(
        self,
        entries: list[Entry],
        lesson: Lesson,
        settings: Settings,
        out: Path,
        force: bool = False,
        options: Sequence[str] = (),
    ) -> None:
        self._lesson, self._settings, self._out, self._options = lesson, settings, out, list(options)
        self._digest = settings.digest(lesson.digest())
        students = {entry.student for entry in entries}
        self._store = store = Store(out, lesson.name, lesson.part, students)
        self._forced = force or store.forced
        if not self._forced:
            store.refuse_a_slip(students, options, self._digest)
        # The same command carries on where it stopped, even if that command says --force.
        afresh = force and not store.forced
        self.resumed = store.unfinished and not afresh
        self.dropped = sorted(students & store.dropped)
        entries = [entry for entry in entries if entry.student not in store.dropped]
        seen = {entry.student for entry in entries if store.has_seen(entry.student, entry.fingerprint())}
        self.todo = [
            entry for entry in entries if afresh or not self._still_stands(entry, entry.student in seen)
        ]
        self.unchanged = len(entries) - len(self.todo)
        # Students with a result, who are no longer in the class.
        self.departed = [student for student in store.stored if student not in students]
        self.graded = 0

    def grade(self, runner: workers.Runner) -> Iterator[Result]:
        """Yield each result once it is on disk."""
        for (submission, _), future in runner.run(workers.regrade, map(self._order, self.todo)):
            result = self._outcome(submission, future)
            result.options, result.suite_digest = self._options, self._digest
            # No sooner: a run that is refused at its start leaves a finished folder finished.
            if not self.graded:
                self._store.begin((entry.student for entry in self.todo), self._forced)
            self._store.put(result, submission.attachments)
            self.graded += 1
            yield result

    def finish(self) -> Summary:
        summary = write_reports(self._out)
        self._store.finish()
        return summary

    def _still_stands(self, entry: Entry, is_seen: bool) -> bool:
        stored = self._store.stored.get(entry.student)
        if stored is None or stored.grader_error or entry.student in self._store.owed:
            return False
        if stored.suite_digest != self._digest:
            return False
        if is_seen:
            return True
        submission = entry.read()
        if stored.submission_digest != submission.digest():
            return False
        self._store.refresh(entry.student, submission.origin, submission.notes)
        return True

    def _order(self, entry: Entry) -> workers.Order:
        is_known = entry.student in self._store.stored and not self._forced
        return entry.read(), self._store.read(entry.student) if is_known else None

    def _outcome(self, submission: Submission, future: Future[Result]) -> Result:
        try:
            return future.result()
        except workers.NeverStarted as error:
            raise KitError(f"Grading stopped, as no worker will start. {error}") from None
        except (KitError, OSError) as error:
            if isinstance(error, OSError) and error.errno in DISK_FULL:
                raise
            tasks = [grader_error(task, str(error)) for task in self._lesson.tasks]
        result = make_result(self._lesson, submission, tasks)
        result.feedback = self._settings.feedback or result.feedback
        return result
