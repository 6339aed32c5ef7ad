"""`nbgrader export`, with the kit's grades. One that waits for a person is blank, and not too low."""

from collections.abc import Iterator
from datetime import UTC
from pathlib import Path
from typing import cast

from nbgrader.api import Assignment, Gradebook, SubmittedNotebook
from nbgrader.converters import NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import CsvExportPlugin

from ..errors import InputError
from ..grades.arithmetic import Grade
from ..grades.folder import Folder
from ..grades.values import hundredths
from .cells import grade_id
from .formgrader import Formgrader
from .reports import plain_errors, refreshed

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
        reasons = []
        person = next(iter(folder.roster.by_id({"username": student})), None) if folder else None
        if folder and person and (name := folder.student_of(person)):
            grade = folder.grade(name)
            row[_RAW_SCORE:] = map(str, _figures(grade, assignment, notebooks, folder))
            reasons = ["excused"] if grade.excused else grade.holds
            notebooks = [n for n in notebooks if n.name not in _ours(grade, assignment, folder)]
            reasons = reasons or ["handed in again, and not autograded"] * self._is_behind(
                grade, folder, assignment.name
            )
        elif folder and person and (reason := folder.absence(person)):
            reasons = [reason]
        elif (folder or not notebooks) and self._has_handed_in(student, assignment.name):
            reasons = ["not autograded"]
        if reasons := reasons or [f"{cell} to mark" for cell in _unmarked(notebooks)][:3]:
            row[_RAW_SCORE] = row[_SCORE] = ""
            self.log.warning(
                "%s's score for %s is left blank: %s", student, assignment.name, ", ".join(reasons)
            )

    def _is_behind(self, grade: Grade, folder: Folder, assignment: str) -> bool:
        place = self._course.format_path(self._course.submitted_directory, grade.owner, assignment)
        time, attempts = self._course.get_existing_timestamp(place), folder.attempts.get(grade.owner)
        return bool(time and attempts and attempts.lacks(time.replace(tzinfo=UTC), folder.policy))

    def _has_handed_in(self, student: str, assignment: str) -> bool:
        return Path(self._course.format_path(self._course.submitted_directory, student, assignment)).is_dir()


def _ours(grade: Grade, assignment: Assignment, folder: Folder) -> set[str]:
    """Return the notebooks that the kit has graded."""
    cells = {grade_id(task.id) for task in grade.result.tasks}
    own = {n.name for n in assignment.notebooks if any(c.name in cells for c in n.grade_cells)}
    return cast(Formgrader, folder.link).imported or own


def _figures(
    grade: Grade, assignment: Assignment, notebooks: list[SubmittedNotebook], folder: Folder
) -> list[float]:
    """The raw score, the penalty, the score and the maximum. Other notebooks count as nbgrader has them."""
    ours, sheet = _ours(grade, assignment, folder), cast(Formgrader, folder.link).sheet(grade.result)
    others = [notebook for notebook in notebooks if notebook.name not in ours]
    # nbgrader's own penalty has been taken from `earned` already.
    taken = sheet.late_penalty if sheet else 0
    raw = grade.earned + taken + sum(notebook.score for notebook in others)
    penalty = grade.penalty + taken + sum(notebook.late_submission_penalty or 0 for notebook in others)
    maximum = grade.maximum + sum(n.max_score for n in assignment.notebooks if n.name not in ours)
    return [float(hundredths(value)) for value in (raw, penalty, max(0, raw - penalty), maximum)]


def _unmarked(notebooks: list[SubmittedNotebook]) -> Iterator[str]:
    for grade in (grade for notebook in notebooks for grade in notebook.grades):
        if grade.auto_score is None and grade.manual_score is None and grade.max_score:
            yield grade.name
