"""One warm worker for a whole run of autograde, or for as long as the formgrader is open."""

import atexit

from ..errors import KitError
from ..grades.results import Result
from ..grading.scoring import grader_error, make_result
from ..grading.settings import Settings
from ..grading.workers import NeverStarted, Worker, grade
from ..intake.submission import Submission
from ..lesson import Lesson

_warm: dict[tuple[str, Settings], Worker] = {}


class Batch:
    def __init__(self, lesson: Lesson, settings: Settings) -> None:
        """Raises if the lesson is faulty or the sandbox cannot be had, before any grade is touched."""
        self.lesson = lesson
        key = (lesson.digest(), settings)
        if key not in _warm:
            _close()
            _warm[key] = Worker(lesson, settings)
        self._worker = _warm[key]
        self._worker.call(grade, Submission(student=""))

    def grade(self, submission: Submission) -> Result:
        """Raises only if no worker will start, as then no other submission could be graded either."""
        try:
            return self._worker.call(grade, submission)
        except NeverStarted:
            raise
        except KitError as error:
            rows = [grader_error(task, str(error)) for task in self.lesson.tasks]
            return make_result(self.lesson, submission, rows)


@atexit.register
def _close() -> None:
    while _warm:
        _warm.popitem()[1].close()
