"""An output folder that belongs to an nbgrader course: its students, deadlines and the formgrader's marks.

A decision stays where it was typed, so these are read at every run, and never copied. In return the
formgrader is shown, as each cell's automatic score, what all the other sources give.
"""

import os
from dataclasses import replace
from pathlib import Path

import msgspec

from ..errors import InputError
from ..files import write_atomically
from ..grades.arithmetic import Grade, UnusedMark, make_grade
from ..grades.overrides import Override, Rank
from ..grades.policy import Policy
from ..grades.results import Explanation, Result, TaskResult, read_json
from ..grades.values import count, hundredths
from .cells import PLACES, Places, Sheet, answer_id, grade_id

FILE = "nbgrader.json"
SOURCE = "the formgrader"
_SQLITE = "sqlite:///"


class _Link(msgspec.Struct):
    # The path of an SQLite file from the output folder, or the URL of another database.
    gradebook: str
    assignment: str


def link_to_course(out: Path, url: str, assignment: str) -> None:
    place = os.path.relpath(Path(url.removeprefix(_SQLITE)).resolve(), out.resolve())
    write_atomically(
        out / FILE, msgspec.json.encode(_Link(place if url.startswith(_SQLITE) else url, assignment))
    )


def open_link(out: Path, policy: Policy) -> "Formgrader | None":
    """None for a folder that belongs to no nbgrader course."""
    link = read_json(out / FILE, _Link, "`nbgrader export` writes it again.")
    # The first release wrote no link, only the results, and always in this place.
    place, usual = out.resolve(), "../../gradebook.db"
    if not link and place.parent.name == "reports" and (place / usual).is_file():
        link = _Link(usual, place.name)
    if link and "://" not in link.gradebook:
        if not (path := (out / link.gradebook).resolve()).is_file():
            raise InputError(
                f"{out} belongs to an nbgrader course, whose marks are in {path}, and that file is missing. "
                f"Put the folder back in its course, or delete {out / FILE} to go without those marks."
            )
        link.gradebook = f"{_SQLITE}{path}"
    return Formgrader(out, link, policy) if link else None


class Formgrader:
    def __init__(self, out: Path, link: _Link, policy: Policy) -> None:
        try:
            from .database import Database
            from .folding import Folded
        except ModuleNotFoundError:
            raise InputError(
                f"{out} belongs to an nbgrader course. Install the kit's `nbgrader` extra to read its marks."
            ) from None
        places = read_json(out / PLACES, Places, "`nbgrader autograde --force` writes it again.") or {}
        # The notebooks of an assignment that was written for nbgrader.
        self.imported = {notebook for cells in places.values() for notebook, _ in cells}
        self._policy, where = policy, (link.gradebook, link.assignment)
        self._database = Folded(*where, places) if places else Database(*where)
        self.listed = self._database.students(policy.due and policy.local(policy.due))

    def sheet(self, result: Result) -> Sheet | None:
        """The student's notebook that holds this result's tasks. An assignment may have others."""
        sheets = self._database.sheets.get(result.origin.ids.get("username", result.student), {})
        ours = (s for s in sheets.values() if any(grade_id(task.id) in s.cells for task in result.tasks))
        return next(ours, None)

    def marks(self, result: Result, rows: list[Override]) -> tuple[list[Override], list[UnusedMark]]:
        sheet, marks = self.sheet(result) or Sheet(), []
        for item in _items(result):
            row = Override(0, result.student, item.id, rank=Rank.MARK, source=SOURCE, insists=True)
            if cell := sheet.cells.get(grade_id(item.id)):
                marks += [replace(row, score=hundredths(cell.score))] if cell.score is not None else []
                marks += [replace(row, adjust=hundredths(cell.extra_credit))] if cell.extra_credit else []
            comments = (
                sheet.comments.get(name, "").strip() for name in (answer_id(item.id), grade_id(item.id))
            )
            marks += [replace(row, comment=comment) for comment in comments if comment]
        if not sheet.late_penalty:
            return marks, []
        points, extended = count(sheet.late_penalty, "point"), any(r.extension and r.line for r in rows)
        row = Override(0, result.student, rank=Rank.MARK, source=SOURCE)
        marks.append(
            replace(row, adjust=-sheet.late_penalty, comment=f"nbgrader took {points} off for lateness.")
        )
        rival = (
            "the kit's policy has a late penalty too" if self._policy.penalises else "there is an extension"
        )
        problem = (
            f"nbgrader's late plugin takes {points}, and {rival}. Handle lateness in one place; "
            "after a change in nbgrader, run `autograde --force`"
        )
        return marks, [UnusedMark("lateness", "disputed", problem)] * (self._policy.penalises or extended)

    def show(self, grade: Grade) -> None:
        """Bring the formgrader's automatic scores and its flags into line with a grade."""
        if grade.is_shared or not (sheet := self.sheet(grade.result)):
            return
        others = make_grade(grade.result, [row for row in grade.given if row.source != SOURCE], grade.policy)
        waiting = {task.id for task in others.open_tasks} | {item.id for item in others.unmarked}
        disputed = {mark.task for mark in grade.unused_marks if mark.state == "disputed"}
        changes = []
        for item in _items(grade.result):
            if old := sheet.cells.get(grade_id(item.id)):
                # After a regrade nbgrader flags each mark for another look, and only a person ends that.
                is_open = item.id in waiting if old.score is None else old.is_flagged
                new = replace(
                    old,
                    auto_score=None if item.id in waiting else others.points(item),
                    is_flagged=is_open or item.id in disputed,
                    worth=item.manual_points if isinstance(item, Explanation) else old.worth,
                )
                changes += [(old, new)] * (new != old)
        if changes:
            self._database.write(changes)


def _items(result: Result) -> list[TaskResult | Explanation]:
    return [*result.tasks, *result.explanations]
