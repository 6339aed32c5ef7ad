"""Grading a class into a folder, so that a stop at any moment loses nothing but the work in hand."""

import errno
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path

from ..errors import InputError, KitError
from ..grades.claim import usable_results
from ..grades.folder import Folder
from ..grades.results import Result, read_result, write_result
from ..grades.unfinished import Journal
from ..intake import Entry
from ..intake.submission import Submission
from ..lesson import Lesson
from ..report import Summary, write_reports
from . import workers
from .scoring import grader_error, make_result
from .settings import Settings

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# After this many in a row, the rest of the class would only fail in the same way.
_FALSE_STARTS = 5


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
        self._journal = journal = Journal(out)
        self._forced = force or journal.forced
        students = {entry.student for entry in entries}
        self._earlier = earlier = usable_results(out, lesson.name, students)
        if not self._forced:
            self._refuse_a_slip(earlier, students)
        # The same command carries on where it stopped, even if that command says --force.
        owed = students if force and not journal.forced else journal.owed
        self.resumed = journal.path.exists() and owed is journal.owed
        self.todo = [
            entry
            for entry in entries
            if entry.student in owed
            or entry.student not in earlier
            or not self._keep(read_result(earlier[entry.student]), entry.read())
        ]
        self.unchanged = len(entries) - len(self.todo)
        # Students with a result, who are no longer in the class.
        self.departed = [student for student in earlier if student not in students]
        self.graded = 0

    def grade(self, runner: workers.Runner) -> Iterator[Result]:
        """Yield each result once it is on disk."""
        false_starts, before = 0, Folder(self._out)
        for submission, future in runner.run(workers.grade, (entry.read() for entry in self.todo)):
            error = future.exception()
            false_starts = false_starts + 1 if isinstance(error, workers.NeverStarted) else 0
            if false_starts == _FALSE_STARTS:
                raise KitError(f"Grading stopped, as no worker will start. Is memory short? {error}")
            result = self._outcome(submission, future)
            result.options = self._options
            if (path := self._earlier.get(result.student)) and (rulings := before.rulings(result.student)):
                old = read_result(path)
                is_same_work = old.submission_digest == result.submission_digest
                result.overrides_before = old.overrides_before if is_same_work else rulings
            # No sooner: a run that is refused at its start leaves a finished folder finished.
            if not self.graded:
                self._journal.begin((entry.student for entry in self.todo), self._forced)
            write_result(self._out, result)
            self._journal.tick(result.student)
            self.graded += 1
            yield result

    def finish(self) -> Summary:
        summary = write_reports(self._out)
        self._journal.finish()
        return summary

    def _refuse_a_slip(self, earlier: dict[str, Path], students: set[str]) -> None:
        """Stop a rerun that would mix two classes, or quietly regrade one on other terms."""
        if earlier and students.isdisjoint(earlier):
            raise InputError(
                f"{self._out} holds results of other students, such as {min(earlier)}, and none of these. "
                "Give --out another folder, or add these students to it with --force."
            )
        named = {option.split()[0] for option in self._options}
        for result in (read_result(earlier[student]) for student in sorted(students & earlier.keys())):
            forgotten = [option for option in result.options if option.split()[0] not in named]
            if forgotten and result.suite_digest != self._digest:
                raise InputError(
                    f"{self._out} was graded with {' and '.join(forgotten)}, which this command leaves out. "
                    "Give the same again, or add --force to grade everyone without."
                )

    def _keep(self, result: Result, submission: Submission) -> bool:
        """Say whether a result still stands, and if so bring up to date what does not bear on its score."""
        wanted = (submission.digest(), self._digest)
        if (result.submission_digest, result.suite_digest) != wanted or result.has("grader_error"):
            return False
        facts = submission.student, submission.origin, submission.notes
        if (result.student, result.origin, result.intake_notes) != facts:
            result.student, result.origin, result.intake_notes = facts
            write_result(self._out, result)
        return True

    def _outcome(self, submission: Submission, future: Future[Result]) -> Result:
        try:
            return future.result()
        except (KitError, OSError) as error:
            if isinstance(error, OSError) and error.errno in DISK_FULL:
                raise
            tasks = [grader_error(task, str(error)) for task in self._lesson.tasks]
        result = make_result(self._lesson, submission, tasks)
        result.feedback, result.suite_digest = self._settings.feedback or result.feedback, self._digest
        return result
