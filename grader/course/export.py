"""`nbgrader export`, with the kit's grades. One that waits for a person is blank, and not too low."""

from datetime import UTC
from pathlib import Path

from nbgrader.api import Assignment, Gradebook, SubmittedNotebook
from nbgrader.converters import NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import CsvExportPlugin

from ..errors import InputError
from ..grades.arithmetic import Grade
from ..grades.folder import Folder
from ..grades.values import hundredths
from .cells import grade_id
from .reports import database_of, plain_errors, refreshed

# nbgrader quotes nothing, so a name may add fields: its columns are counted from both ends.
_ASSIGNMENT, _STUDENT, _RAW_SCORE, _SCORE = 0, 3, -4, -2


class KitExport(CsvExportPlugin):
    def export(self, gradebook: Gradebook) -> None:
        self._course = CourseDirectory(parent=self)
        ours = self.config.KitExporter.get("lessons", {})
        try:
            with plain_errors(self.log):
                folders = {name: self._folder(name) for name in ours if name in (self.assignment or ours)}
        except NbGraderException:
            raise SystemExit(1) from None
        super().export(gradebook)
        path = Path(self.to or "grades.csv")
        rows = [line.split(",") for line in path.read_text().split("\n")]
        for row in rows[1:]:
            if len(row) > _STUDENT and row[_ASSIGNMENT] in folders:
                self._correct(row, gradebook.find_assignment(row[_ASSIGNMENT]), folders[row[_ASSIGNMENT]])
        path.write_text("\n".join(map(",".join, rows)))

    def _folder(self, assignment: str) -> Folder | None:
        folder = refreshed(self._course, assignment, self.log)
        if folder and folder.roster.complaints:
            raise InputError(f"Nothing was exported. In {folder.out}, correct {folder.roster.complaints[0]}")
        return folder

    def _correct(self, row: list[str], assignment: Assignment, folder: Folder | None) -> None:
        student = row[_STUDENT]
        notebooks = [n for s in assignment.submissions if s.student_id == student for n in s.notebooks]
        submitted = Path(self._course.format_path(self._course.submitted_directory, student, assignment.name))
        reasons = []
        person = next(iter(folder.roster.by_id({"username": student})), None) if folder else None
        if folder and person and (name := folder.student_of(person)):
            grade = folder.grade(name)
            ours = _graded_by_the_kit(grade, assignment, folder)
            notebooks = [n for n in notebooks if n.name not in ours]
            maximum = grade.maximum + sum(n.max_score for n in assignment.notebooks if n.name not in ours)
            row[_RAW_SCORE:] = (str(hundredths(n)) for n in (*_scores(grade, notebooks, folder), maximum))
            reasons = ["excused"] if grade.excused else grade.holds
            if not reasons and self._is_behind(grade, folder, assignment.name):
                reasons = ["handed in again, and not autograded"]
        elif folder and person and (reason := folder.absence(person)):
            reasons = [reason]
        elif (folder or not notebooks) and submitted.is_dir():
            reasons = ["not autograded"]
        cells = (cell for notebook in notebooks for cell in notebook.grades if cell.max_score)
        unmarked = [f"{c.name} to mark" for c in cells if c.auto_score is None and c.manual_score is None]
        if why := ", ".join(reasons or unmarked[:3]):
            row[_RAW_SCORE] = row[_SCORE] = ""
            self.log.warning("%s's score for %s is left blank: %s", student, assignment.name, why)

    def _is_behind(self, grade: Grade, folder: Folder, assignment: str) -> bool:
        place = self._course.format_path(self._course.submitted_directory, grade.owner, assignment)
        time, attempts = self._course.get_existing_timestamp(place), folder.attempts.get(grade.owner)
        return bool(time and attempts and attempts.lacks(time.replace(tzinfo=UTC), folder.policy))


def _graded_by_the_kit(grade: Grade, assignment: Assignment, folder: Folder) -> set[str]:
    cells = {grade_id(task.id) for task in grade.result.tasks}
    own = {n.name for n in assignment.notebooks if any(c.name in cells for c in n.grade_cells)}
    return database_of(folder).imported or own


def _scores(grade: Grade, others: list[SubmittedNotebook], folder: Folder) -> tuple[float, float, float]:
    """The raw score, the penalty and the score. Other notebooks count as nbgrader has them."""
    # nbgrader's own penalty has been taken from `earned` already.
    taken = database_of(folder).sheet(grade.result).late_penalty
    raw = grade.earned + taken + sum(notebook.score for notebook in others)
    penalty = grade.penalty + taken + sum(notebook.late_submission_penalty or 0 for notebook in others)
    return raw, penalty, max(0, raw - penalty)
