"""`nbgrader autograde`, with the sandbox and the hidden suites in the place of a kernel.

This is an exporter and not a preprocessor, because by the time preprocessors run, nbgrader has already
dropped a renamed notebook and failed on a damaged one.
"""

import glob
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader.converters import NbGraderException
from nbgrader.preprocessors import ClearOutput, Execute
from traitlets import Bool, Dict

from ...errors import InputError, KitError
from ...grades.results import UNSETTLED, Result, write_result
from ...intake import read_submission
from ...intake.names import safe_student
from ...kit.loader.text import printable
from ...lesson import load_lesson
from ..settings import Settings
from .gradebook import flag_for_review, require_same_points
from .graded_notebook import marked_notebook
from .handed_in import handed_in
from .worker import Batch


class KitExporter(NotebookExporter):
    lessons = Dict(help="For each assignment that the kit grades, its lesson's folder, or None.").tag(
        config=True
    )
    parts = Dict(help="For each assignment that is one part of its lesson, the part's name or file.").tag(
        config=True
    )
    unconfined = Bool(False, help="Grade without protecting your files.").tag(config=True)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._converter = options["parent"]
        self._course = self._converter.coursedir
        self._batches: dict[str, tuple[Batch, NotebookNode]] = {}
        self._result: Result | None = None
        try:
            for assignment in self.lessons:
                self._take_over(assignment)
        except (InputError, KitError, OSError) as error:
            remedy = "set c.KitExporter.unconfined = True in nbgrader_config.py"
            message = printable(str(error)).replace("pass --unconfined", remedy)
            self.log.error("%s", message)
            raise NbGraderException(message) from None

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        """nbgrader calls this twice for a student: to clean the notebook, and then to grade it."""
        about = resources["nbgrader"]
        assignment, student = about["assignment"], about["student"]
        if (
            assignment not in self._batches
            or about["notebook"] != self._batches[assignment][0].lesson.assignment
        ):
            return super().from_filename(filename, resources, **options)
        self._preprocessors = [p for p in self._preprocessors if not isinstance(p, Execute | ClearOutput)]
        folder = self._folder(self._course.submitted_directory, student, assignment)
        if Path(filename).parent == folder:
            batch, released = self._batches[assignment]
            self._result = self._grade(batch, folder, student, assignment)
            notebook = marked_notebook(released, handed_in(folder, self._result), self._result)
            return self.from_notebook_node(notebook, resources, **options)
        exported = super().from_filename(filename, resources, **options)
        assert self._result
        flag_for_review(self._course, assignment, about["notebook"], student, self._result)
        return exported

    def _take_over(self, assignment: str) -> None:
        course, submissions = self._course, self._converter.assignments
        pattern = str(self._folder(course.submitted_directory, course.student_id, course.assignment_id))
        folders = [path for path in glob.glob(pattern) if self._is_of(Path(path), assignment)]  # noqa: PTH207
        if not folders:
            return
        root, place = Path(course.root).resolve(), self.lessons[assignment]
        part = self.parts.get(assignment, "")
        lesson = load_lesson(
            root / Path(place).expanduser() if place else None,
            str(root / Path(part).expanduser()) if part.lower().endswith(".toml") else part,
        )
        released = self._folder(course.release_directory, ".", assignment) / f"{lesson.assignment}.ipynb"
        if not released.is_file():
            raise InputError(f"{released} is missing. Run `nbgrader generate_assignment {assignment}` first.")
        require_same_points(course, assignment, lesson)
        settings = Settings(confinement="none" if self.unconfined else "best", secrets=(str(root),))
        self._batches[assignment] = Batch(lesson, settings), nbformat.read(released, 4)
        # Whatever a student's files are called, they are graded as the notebook that nbgrader expects.
        # Any notebook that the instructor has added to the assignment is left to nbgrader.
        others = {path.name for path in released.parent.glob("*.ipynb")} - {released.name}
        for folder in folders:
            kept = [path for path in submissions.get(folder, []) if Path(path).name in others]
            submissions[folder] = [str(Path(folder, released.name)), *kept]

    def _is_of(self, folder: Path, assignment: str) -> bool:
        return folder.is_dir() and folder.match(
            str(self._folder(self._course.submitted_directory, "*", assignment))
        )

    def _folder(self, step: str, student: str, assignment: str) -> Path:
        return Path(self._course.format_path(step, student, assignment))

    def _grade(self, batch: Batch, folder: Path, student: str, assignment: str) -> Result:
        submission = read_submission(folder, batch.lesson)
        submission.student, submission.origin.entry = safe_student(student), student
        submission.origin.ids = {"username": student}
        result = batch.grade(submission)
        # Not in autograded/: every file there goes on into the feedback, and this one holds `detail`.
        write_result(Path(self._course.root, "reports", assignment), result)
        self.log.info("%s: %g of %g, by the kit's hidden tests", student, result.score, result.max_score)
        if unsettled := [task for task in result.tasks if task.status in UNSETTLED]:
            cause = result.problem or ", ".join(f"{task.id} ({task.status})" for task in unsettled)
            self.log.warning("%s needs a manual grade: %s", student, printable(cause))
        return result
