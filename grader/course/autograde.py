"""`nbgrader autograde`, with the sandbox and the hidden suites in the place of a kernel.

This is an exporter and not a preprocessor, because by the time preprocessors run, nbgrader has already
dropped a renamed notebook and failed on a damaged one.
"""

import atexit
import contextlib
import glob
from dataclasses import replace
from datetime import UTC
from functools import partial
from pathlib import Path
from shutil import rmtree
from typing import Any, NamedTuple

import msgspec
import nbformat
from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.preprocessors import ClearOutput, Execute
from traitlets import Bool, Dict

from ..errors import InputError, KitError
from ..files import write_atomically
from ..grades.arithmetic import Grade, make_grade
from ..grades.folder import Folder
from ..grades.results import Result, result_files
from ..grades.store import Store
from ..grading.batch import take
from ..grading.settings import Settings
from ..grading.workers import Worker, grade, result_or_error
from ..intake import read_entry
from ..intake.names import safe_student
from ..intake.submission import Submission
from ..kit.loader.text import printable
from ..lesson import Lesson, load_lesson
from ..platforms import LAYOUTS
from .cells import PLACES
from .formgrader import open_link
from .graded_notebook import graded_notebook, handed_in, set_explanation_points
from .imported import Scored, graded_copy, places_of, scored_cells
from .reports import held, plain_errors, report

# One worker for a whole run of autograde, or for as long as the formgrader is open.
_warm: dict[tuple[str, Settings], Worker] = {}


class _Assignment(NamedTuple):
    lesson: Lesson
    worker: Worker
    released: dict[str, NotebookNode]
    cells: list[Scored]
    store: Store


class _Stop(BaseException):
    """Ends the whole run. nbgrader takes any Exception for a fault of one submission, and goes on."""


class KitExporter(NotebookExporter):
    lessons = Dict(help="Each assignment's lesson folder, or None for the kit's own.").tag(config=True)
    parts = Dict(help="For an assignment that is part of a lesson, the part's name or file.").tag(config=True)
    unconfined = Bool(False, help="Grade without protecting your files.").tag(config=True)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._converter = converter = options["parent"]
        self._course = converter.coursedir
        self._assignments: dict[str, _Assignment] = {}
        # The submission in hand, which may hold several notebooks, and its result.
        self._graded: dict[Path, Result] = {}
        # nbgrader has hooks around each submission, but none around the run.
        converter.convert_notebooks = self._run

    def _run(self) -> None:
        with plain_errors(self.log), contextlib.ExitStack() as stack:
            for assignment in self.lessons:
                self._take_over(assignment, stack)
            try:
                type(self._converter).convert_notebooks(self._converter)
            except _Stop as stop:
                raise KitError(str(stop)) from None

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        """nbgrader calls this twice for a student: to clean the notebook, and then to grade it."""
        about = resources["nbgrader"]
        assignment, student = about["assignment"], about["student"]
        ours = self._assignments.get(assignment)
        if not ours or (name := about["notebook"]) not in ours.released:
            return super().from_filename(filename, resources, **options)
        self._preprocessors = [p for p in self._preprocessors if not isinstance(p, Execute | ClearOutput)]
        folder = self._folder(self._course.submitted_directory, student, assignment)
        if folder not in self._graded:
            self._graded = {folder: self._grade(ours, folder, student, assignment)}
        lesson, result = ours.lesson, self._graded[folder]
        if Path(filename).parent == folder:
            if lesson.notebooks:
                notebook = graded_copy(ours.released[name], f"{name}.ipynb", lesson, ours.cells, result)
            else:
                notebook = graded_notebook(ours.released[name], handed_in(folder, result), result)
            return self.from_notebook_node(notebook, resources, **options)
        text, resources = super().from_filename(filename, resources, **options)
        if _as_scored(result, ours.store.folder).attention:
            # Only a person lowers the formgrader's flag.
            with self._gradebook() as gradebook:
                gradebook.find_submission_notebook(name, assignment, student).flagged = True
                gradebook.db.commit()
        # Last of all, as nbgrader's own steps put back what the release had.
        notebook = nbformat.reads(text, 4)
        if not lesson.notebooks:
            set_explanation_points(notebook, result, ours.store.folder.policy)
        return nbformat.writes(notebook) + "\n", resources

    def _take_over(self, assignment: str, stack: contextlib.ExitStack) -> None:
        course, submissions = self._course, self._converter.assignments
        pattern = str(self._folder(course.submitted_directory, course.student_id, course.assignment_id))
        own = str(self._folder(course.submitted_directory, "*", assignment))
        folders = [p for p in glob.glob(pattern) if Path(p).is_dir() and Path(p).match(own)]  # noqa: PTH207
        if not folders:
            return
        root, place = Path(course.root).resolve(), self.lessons[assignment]
        part = self.parts.get(assignment, "")
        lesson = load_lesson(
            root / Path(place).expanduser() if place else None,
            str(root / Path(part).expanduser()) if part.lower().endswith(".toml") else part,
        )
        handout = self._folder(course.release_directory, ".", assignment)
        released = [handout / name for name in lesson.notebooks or [f"{lesson.assignment}.ipynb"]]
        if missing := next((path for path in released if not path.is_file()), None):
            raise InputError(f"{missing} is missing. Run `nbgrader generate_assignment {assignment}` first.")
        cells = list(scored_cells(lesson))
        self._check_points(assignment, [path.stem for path in released], lesson, cells)
        # Whatever a student's files are called, they are graded as the notebook that nbgrader expects.
        # Any notebook that the instructor has added to the assignment is left to nbgrader.
        others = {path.name for path in handout.glob("*.ipynb") if path not in released}
        students = set()
        for folder in folders:
            kept = [path for path in submissions.get(folder, []) if Path(path).name in others]
            submissions[folder] = [*(str(Path(folder, path.name)) for path in released), *kept]
            about = self._converter.init_single_notebook_resources(submissions[folder][0])["nbgrader"]
            students.add(safe_student(about["student"]))
        out = stack.enter_context(held(course, assignment))
        if lesson.notebooks:
            write_atomically(out / PLACES, msgspec.json.encode(places_of(lesson, cells)))
        store = Store(out, lesson.name, lesson.part, students, open_link)
        settings = Settings(confinement="none" if self.unconfined else "best", secrets=(str(root),))
        notebooks = {path.stem: nbformat.read(path, 4) for path in released}
        worker = _warm_worker(lesson, settings)
        self._assignments[assignment] = _Assignment(lesson, worker, notebooks, cells, store)
        # Also after a stop, so that what waits for a person is flagged in the formgrader.
        stack.callback(lambda: result_files(out) and report(out, self.log))

    def _check_points(self, assignment: str, names: list[str], lesson: Lesson, cells: list[Scored]) -> None:
        again = f"`nbgrader generate_assignment {assignment} --force`"
        with self._gradebook() as gradebook:
            try:
                notebooks = [gradebook.find_notebook(name, assignment) for name in names]
            except MissingEntry:
                raise InputError(f"The gradebook lacks a notebook of {assignment}. Run {again}.") from None
            known = {(n.name, c.name): c.max_score for n in notebooks for c in n.grade_cells + n.task_cells}
        # An explanation need only be there: the gradebook follows the points that it is given later.
        marked = {item.id for item in lesson.explanations}
        wanted = {key: 0.0 for key in known if lesson.notebooks}
        for notebook, cell, id, points in cells:
            wanted[notebook, cell] = known.get((notebook, cell), 0) if id in marked else points
        if differing := sorted(key[1] for key in {*wanted, *known} if wanted.get(key) != known.get(key)):
            raise InputError(
                f"{lesson.root / 'lesson.toml'} and the assignment {assignment} disagree on the points of "
                f"{', '.join(differing)}. Run `grader release` again, copy its source/{lesson.assignment} "
                f"into this course, and run {again}. Questions of your own belong in a second notebook."
            )

    def _gradebook(self) -> Gradebook:
        return Gradebook(self._course.db_url, self._course.course_id)

    def _folder(self, step: str, student: str, assignment: str) -> Path:
        return Path(self._course.format_path(step, student, assignment))

    def _grade(self, ours: _Assignment, folder: Path, student: str, assignment: str) -> Result:
        entry = replace(read_entry(folder, ours.lesson, LAYOUTS), student=safe_student(student))
        origin, attempt = entry.hand_in.origin, entry.hand_in.uploads[0].attempt
        origin.entry, origin.ids = student, {"username": student}
        with self._gradebook() as gradebook:
            found = gradebook.find_submission(assignment, student)
            origin.name = " ".join(filter(None, [found.student.first_name, found.student.last_name]))
            attempt.time = found.timestamp and found.timestamp.replace(tzinfo=UTC)
        submission = entry.read()
        try:
            result = result_or_error(ours.lesson, submission, partial(ours.worker.call, grade, submission))
        except KitError as error:
            # Left in place, the folder would make the next run skip this student.
            rmtree(self._folder(self._course.autograded_directory, student, assignment), ignore_errors=True)
            raise _Stop(f"At {student}: {error}") from None
        if result.student not in ours.store.folder.dropped:
            attempts = take(ours.store, entry)
            result.attempt = attempts.key([each.files for each in attempts.all].index(attempt.files))
            ours.store.put(result, submission.attachments, is_latest=result.attempt == attempts.key(-1))
        scored = _as_scored(result, ours.store.folder)
        for sentence in scored.attention:
            self.log.warning("%s needs your attention: %s", student, sentence)
        self.log.info("%s: %g of %g, by the kit's hidden tests", student, result.score, result.max_score)
        if unsettled := scored.open_tasks:
            cause = result.problem or ", ".join(f"{task.id} ({task.status})" for task in unsettled)
            self.log.warning("%s needs a manual grade: %s", student, printable(cause))
        return result


def _as_scored(result: Result, folder: Folder) -> Grade:
    """Enough of a new result's grade to tell what a person has settled already."""
    rows = folder.rulings(result.student) if result.student in folder.people else []
    return make_grade(result, rows + folder.marks.rows(result)[0], folder.policy)


def _warm_worker(lesson: Lesson, settings: Settings) -> Worker:
    """Raises if the lesson is faulty or the sandbox cannot be had, before any grade is touched."""
    if (key := (lesson.digest(), settings)) not in _warm:
        close_worker()
        _warm[key] = Worker(lesson, settings)
    _warm[key].call(grade, Submission(student=""))
    return _warm[key]


@atexit.register
def close_worker() -> None:
    while _warm:
        _warm.popitem()[1].close()
