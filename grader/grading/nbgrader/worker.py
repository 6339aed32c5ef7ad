"""One warm worker for a whole run of autograde, or for as long as the formgrader is open."""

import atexit
from typing import TYPE_CHECKING

from ...errors import KitError
from ...grades.results import Result
from ...intake.submission import Submission
from ...lesson import Lesson
from ..settings import Settings
from ..workers import Worker

if TYPE_CHECKING:
    from ..grader import Grader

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
        self._worker.call(_grade, Submission(student=""))

    def grade(self, submission: Submission) -> Result:
        try:
            return self._worker.call(_grade, submission)
        except KitError as error:
            from ..scoring import grader_error, make_result

            rows = [grader_error(task, str(error)) for task in self.lesson.tasks]
            return make_result(self.lesson, submission, rows)


def _grade(grader: "Grader", submission: Submission) -> Result:
    return grader.grade(submission)


@atexit.register
def _close() -> None:
    while _warm:
        _warm.popitem()[1].close()
