"""Grading one submission after another."""

from collections.abc import Callable, Collection

from ..grades.results import Result
from ..intake.submission import Submission
from .attention import attend
from .rig import Rig
from .run import Run
from .scoring import make_result, unscored


class Grader(Rig):
    def grade(
        self,
        submission: Submission,
        only: Collection[str] | None = None,
        explain: bool = True,
        earlier: Result | None = None,
        on_progress: Callable[[Result, list[str]], None] | None = None,
    ) -> Result:
        """Grade every task, or `only` those with these ids, taking the others to be right.

        Without `explain` there are scores, but no messages. Verdicts in `earlier` are kept where nothing
        that they depend on has changed. `on_progress` is called before each task is run or explained, with
        the result so far and the ids of the tasks still to run, which stand in it as needing review.
        """

        def progress(result: Result, unfinished: list[str]) -> None:
            if on_progress:
                rows = self._completed(result).tasks
                on_progress(result, [row.id for row in rows if row.id in unfinished])

        tasks = [task for task in self.suite.tasks if only is None or task.id in only]
        if submission.problem:
            message = f"The submission could not be read: {submission.problem}"
            rows = [unscored(self.lesson.task(task.id), "needs_review", message) for task in tasks]
            result = make_result(self.lesson, submission, rows)
            attend(result, submission)
        else:
            self.preload(submission.modules)
            result = Run(self, submission, tasks, earlier).result(explain, on_progress and progress)
        self.suite.cache.save()
        return self._completed(result)

    def _completed(self, result: Result) -> Result:
        # A carried task is graded only to learn whether the reference must stand in for it.
        result.tasks = [row for row in result.tasks if not self.suite.outline(row.id).carried]
        result.score = round(sum(row.score for row in result.tasks), 2)
        result.part = self.lesson.part
        result.feedback, result.suite_digest = self.feedback, self.digest
        return result
