"""`nbgrader generate_feedback`: the kit's own feedback page, with what the student saved in the notebook."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import nbformat
from markupsafe import Markup
from nbconvert.exporters import HTMLExporter
from nbformat import NotebookNode

from ..grades.arithmetic import Grade
from ..grades.folder import Folder
from ..intake.names import safe_student
from ..kit.loader.text import printable
from ..report.feedback import feedback_page
from .cells import grade_id
from .formgrader import Formgrader
from .graded_notebook import role_of
from .handed_in import handed_in
from .reports import plain_errors, refreshed

_FOLD = Markup(
    '<div class="list long"><details><summary><span class="grow">Your notes, tables and plots</span>'
    "</summary>\n{}\n</details></div>\n"
)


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
        if is_other and about["notebook"] not in cast(Formgrader, folder.link).imported:
            return ""
        submitted = self._place(self._course.submitted_directory, about)
        page = _with_saved_work(grade, handed_in(submitted, grade.result), graded)
        # fetch_feedback asks for a page by the name of each notebook that was handed in.
        names = sorted(path.stem for path in submitted.glob("*.ipynb"))
        if names and about["notebook"] not in names:
            (place := self._place(self._course.feedback_directory, about)).mkdir(parents=True, exist_ok=True)
            (place / f"{names[0]}.html").write_text(page, encoding="utf-8")
        return page

    def _place(self, step: str, about: dict[str, str]) -> Path:
        return Path(self._course.format_path(step, about["student"], about["assignment"]))


def _with_saved_work(grade: Grade, own: list[NotebookNode], graded: NotebookNode) -> str:
    lesson_text = {cell.source.strip() for cell in graded.cells}
    parts = [part for cell in own for part in _saved(cell, lesson_text)]
    above, end, below = feedback_page(grade).rpartition("</main>")
    return above + (str(_FOLD.format(Markup("\n").join(parts))) if parts else "") + end + below


def _saved(cell: NotebookNode, lesson_text: set[str]) -> Iterator[Markup]:
    if cell.cell_type == "markdown" and cell.source.strip() not in lesson_text:
        yield Markup('<p class="prose" dir="auto">{}</p>').format(printable(cell.source))
    if outputs := cell.get("outputs"):
        yield Markup('<p class="place">cell {}</p>').format(cell.execution_count)
        for output in outputs:
            if output.output_type == "stream":
                yield Markup("<pre>{}</pre>").format(printable(output.text))
            else:
                yield Markup('<img alt="A plot" src="data:image/png;base64,{}">').format(
                    output.data["image/png"]
                )
