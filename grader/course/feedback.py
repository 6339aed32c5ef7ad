"""`nbgrader generate_feedback`: the kit's own feedback page, with what the student saved in the notebook."""

from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import HTMLExporter

from ..grades.folder import Folder
from ..intake.names import safe_student
from ..report.feedback import feedback_page
from .cells import grade_id
from .graded_notebook import handed_in, role_of
from .reports import database_of, plain_errors, refreshed


class KitFeedback(HTMLExporter):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        converter = options["parent"]
        self._course = converter.coursedir
        ours = self.config.KitExporter.get("lessons", {})
        notebooks = {
            path: about
            for paths in converter.assignments.values()
            for path in paths
            if (about := converter.init_single_notebook_resources(path)["nbgrader"])["assignment"] in ours
        }
        with plain_errors(self.log):
            self._folders: dict[str, Folder | None] = {
                assignment: refreshed(self._course, assignment, self.log)
                for assignment in {about["assignment"] for about in notebooks.values()}
            }
            # nbgrader skips feedback that exists, which would keep a mark given since from the student.
            for path, about in notebooks.items() if not converter.force else ():
                old = self._place(self._course.feedback_directory, about) / f"{about['notebook']}.html"
                if old.is_file() and (page := self._page(path, about)):
                    old.write_text(page, encoding="utf-8")

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        if page := self._page(filename, resources["nbgrader"]):
            return page, {**resources, "output_extension": self.file_extension}
        return super().from_filename(filename, resources, **options)

    def _page(self, filename: str, about: dict[str, str]) -> str:
        """Empty for a notebook that the kit did not grade."""
        folder, student = self._folders.get(about["assignment"]), safe_student(about["student"])
        if not folder or student not in folder.people or student in folder.dropped:
            return ""
        grade, graded = folder.grade(student), nbformat.read(filename, 4)
        is_other = {grade_id(task.id) for task in grade.result.tasks}.isdisjoint(map(role_of, graded.cells))
        if is_other and about["notebook"] not in database_of(folder).imported:
            return ""
        submitted = self._place(self._course.submitted_directory, about)
        given, own = {cell.source.strip() for cell in graded.cells}, handed_in(submitted, grade.result)
        notes = [cell for cell in own if cell.cell_type == "markdown" and cell.source.strip() not in given]
        page = feedback_page(grade, [cell for cell in own if cell.get("outputs") or cell in notes])
        # fetch_feedback asks for a page by the name of each notebook that was handed in.
        names = sorted(path.stem for path in submitted.glob("*.ipynb"))
        if names and about["notebook"] not in names:
            (place := self._place(self._course.feedback_directory, about)).mkdir(parents=True, exist_ok=True)
            (place / f"{names[0]}.html").write_text(page, encoding="utf-8")
        return page

    def _place(self, step: str, about: dict[str, str]) -> Path:
        return Path(self._course.format_path(step, about["student"], about["assignment"]))
