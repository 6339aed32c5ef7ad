"""A decision stays where it was typed. The formgrader's are read at every run, and never copied.

In return the formgrader is shown, as each cell's automatic score, what all the other sources give.
"""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ...errors import InputError
from ...files import write_atomically
from ..arithmetic import WHOLE, Grade, UnusedMark
from ..overrides import Override, Rank
from ..results import Explanation, Result, TaskResult
from ..values import count, hundredths, plain
from .cells import answer_id, grade_id

if TYPE_CHECKING:
    from .database import Database, Sheet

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


class Formgrader:
    """Does nothing for a folder that belongs to no course."""

    def __init__(self, out: Path) -> None:
        link = _read_link(out)
        self._database = _open(out, link) if link else None

    def sheet(self, result: Result) -> "Sheet | None":
        """The student's notebook that holds this result's tasks. An assignment may have others."""
        student = result.origin.ids.get("username", result.student)
        sheets = self._database.sheets.get(student, {}) if self._database else {}
        ours = (s for s in sheets.values() if any(grade_id(task.id) in s.cells for task in result.tasks))
        return next(ours, None)

    def apply(self, sheet: "Sheet | None", grade: Grade) -> None:
        """Add what was typed in the formgrader to a grade that has just been made from the other sources."""
        if sheet is None:
            return
        for item in _items(grade):
            if cell := sheet.cells.get(grade_id(item.id)):
                _take_score(grade, item.id, cell.score)
                _adjust(grade, item.id, cell.extra_credit or 0)
            for name in (answer_id(item.id), grade_id(item.id)):
                _comment(grade, item.id, sheet.comments.get(name, "").strip())
        _take_penalty(grade, sheet.late_penalty)

    def show(self, grade: Grade) -> None:
        """Bring the formgrader's automatic scores and its flags into line with a grade."""
        sheet = self.sheet(grade.result)
        if not (sheet and self._database) or grade.is_shared:
            return
        others = replace(grade, scores=dict(grade.scores), adjustments=dict(grade.adjustments))
        for kind, id, row in grade.applied:
            if row.source == SOURCE and kind == "score":
                del others.scores[id]
            elif row.source == SOURCE and kind == "adjust":
                others.adjustments[id] -= row.adjust or 0
        waiting = {task.id for task in others.open_tasks} | {item.id for item in others.unmarked}
        disputed = {mark.task for mark in grade.unused_marks if mark.state == "disputed"}
        changes = []
        for item in _items(grade):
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


def _items(grade: Grade) -> list[TaskResult | Explanation]:
    return [*grade.result.tasks, *grade.result.explanations]


def _row(grade: Grade, id: str) -> Override:
    return Override(0, grade.result.student, id, rank=Rank.MARK, source=SOURCE)


def _take_score(grade: Grade, id: str, score: float | None) -> None:
    if score is None or id in grade.excused_tasks:
        return
    other = next((row for kind, target, row in grade.applied if (kind, target) == ("score", id)), None)
    if other is None:
        grade.scores[id] = hundredths(score)
        grade.applied.append(("score", id, replace(_row(grade, id), score=hundredths(score))))
        grade.unused_marks = [m for m in grade.unused_marks if (m.task, m.state) != (id, "stale")]
    elif hundredths(score) != hundredths(grade.scores[id]):
        place = f"{other.source}, line {other.line}" if other.line else other.source
        problem = (
            f"the formgrader gives {plain(score)}, against {plain(grade.scores[id])} ({place}). "
            "Make the two equal, or clear one"
        )
        grade.unused_marks.append(UnusedMark(id, "disputed", problem))


def _adjust(grade: Grade, id: str, points: float) -> None:
    if points := hundredths(points):
        grade.adjustments[id] = hundredths(grade.adjustments.get(id, 0) + points)
        grade.applied.append(("adjust", id, replace(_row(grade, id), adjust=points)))


def _comment(grade: Grade, id: str, text: str) -> None:
    if text and text not in grade.comments.get(id, []):
        grade.comments.setdefault(id, []).append(text)
        grade.applied.append(("comment", id, replace(_row(grade, id), comment=text)))


def _take_penalty(grade: Grade, points: float) -> None:
    if not points:
        return
    _adjust(grade, WHOLE, -points)
    _comment(grade, WHOLE, f"nbgrader took {count(points, 'point')} off for lateness.")
    if grade.policy.penalises or any(kind == "extension" for kind, _, _ in grade.applied):
        rival = "policy.toml has a late penalty too" if grade.policy.penalises else "there is an extension"
        problem = (
            f"nbgrader's late plugin takes {count(points, 'point')}, and {rival}. Handle lateness in one "
            "place; after a change in nbgrader, run `autograde --force`"
        )
        grade.unused_marks.append(UnusedMark("lateness", "disputed", problem))


def _read_link(out: Path) -> _Link | None:
    if (path := out / FILE).exists():
        try:
            return msgspec.json.decode(path.read_bytes(), type=_Link)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is damaged ({error}). `nbgrader export` writes it again.") from None
    # The first release wrote no link, only the results, and always in this place.
    place, usual = out.resolve(), "../../gradebook.db"
    return _Link(usual, place.name) if place.parent.name == "reports" and (place / usual).is_file() else None


def _open(out: Path, link: _Link) -> "Database":
    url = link.gradebook
    if "://" not in url:
        if not (path := (out / url).resolve()).is_file():
            raise InputError(
                f"{out} belongs to an nbgrader course, whose marks are in {path}, and that file is missing. "
                f"Put the folder back in its course, or delete {out / FILE} to go without those marks."
            )
        url = f"{_SQLITE}{path}"
    try:
        from .database import Database
    except ModuleNotFoundError:
        raise InputError(
            f"{out} belongs to an nbgrader course. Install the kit's `nbgrader` extra to read its marks."
        ) from None
    return Database(url, link.assignment)
