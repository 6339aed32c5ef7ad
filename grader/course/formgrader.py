"""An output folder that belongs to an nbgrader course: its students, deadlines and the formgrader's marks.

The formgrader has one mark for each cell, whatever the cell holds. So what is typed there goes into the
record as a mark on the words that it shows, and when those change, it is given the mark that the new words
have, or none. It is also shown, as each cell's automatic score, what all the other sources give.
"""

import os
from dataclasses import replace
from pathlib import Path

import msgspec

from ..errors import InputError
from ..files import write_atomically
from ..grades.arithmetic import Grade, make_grade
from ..grades.marks import Marks
from ..grades.marks.answers import Answer, answers_of
from ..grades.marks.record import FORMGRADER, Mark
from ..grades.overrides import LATE_PLUGIN, Override, Rank
from ..grades.policy import Policy
from ..grades.results import Explanation, Result, read_json
from .cells import PLACES, Places, answer_id, grade_id

FILE = "nbgrader.json"
_SQLITE = "sqlite:///"


class _Link(msgspec.Struct):
    # The path of an SQLite file from the output folder, or the URL of another database.
    gradebook: str
    assignment: str


def link_to_course(out: Path, url: str, assignment: str) -> None:
    if url.startswith(_SQLITE):
        url = os.path.relpath(Path(url.removeprefix(_SQLITE)).resolve(), out.resolve())
    write_atomically(out / FILE, msgspec.json.encode(_Link(url, assignment)))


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
        except ModuleNotFoundError:
            raise InputError(f"{out} is an nbgrader course's. Install the kit's `nbgrader` extra.") from None
        places = read_json(out / PLACES, Places, "`nbgrader autograde --force` writes it again.") or {}
        self.database = Database(link.gradebook, link.assignment, places)
        self.listed = self.database.students(policy.due and policy.local(policy.due))

    def take(self, latest: Result, marks: Marks) -> list[Override]:
        sheet = self.database.sheet(latest)
        for answer in answers_of(latest, marks.out, latest.student).values():
            if cell := sheet.cells.get(grade_id(answer.question)):
                comment = "\n".join(text for _, text in _boxes(sheet.comments, answer) if text)
                # The record refuses greater numbers.
                score, extra = (n and max(-1e6, min(n, 1e6)) for n in (cell.score, cell.extra_credit))
                if (score, extra, comment) != _typed(history := _history(marks, answer)):
                    # Until `show` has emptied the boxes, what they hold is about the earlier words.
                    words = history[-1].answer if history and not history[-1].is_blank else answer.digest
                    _add(marks, answer, words, score, extra, comment)
        late = Override(0, latest.student, adjust=-sheet.late_penalty, rank=Rank.MARK, source=LATE_PLUGIN)
        return [late] if sheet.late_penalty else []

    def show(self, grade: Grade, latest: Result, marks: Marks) -> None:
        """Bring the formgrader's marks, automatic scores and flags into line with a grade."""
        if grade.is_shared or not (sheet := self.database.sheet(latest)).cells:
            return
        grade = grade.passed_over or grade
        others = make_grade(grade.result, [r for r in grade.given if r.source != FORMGRADER], grade.policy)
        waiting = {task.id for task in others.open_tasks} | {item.id for item in others.unmarked}
        graded, changes, comments = answers_of(grade.result, marks.out, latest.student), [], {}
        # What is about to be wiped from the formgrader must be on record first.
        marks.record.keep()
        for id, answer in answers_of(latest, marks.out, latest.student).items():
            if id not in graded or not (old := sheet.cells.get(grade_id(id))):
                continue
            new, item, history = old, graded[id].item, _history(marks, answer)
            if history and history[-1].answer != answer.digest:
                score, extra, comment = _typed([m for m in history if m.answer == answer.digest])
                new = replace(old, score=score, extra_credit=extra, is_flagged=False)
                for at, (box, _) in enumerate(_boxes(sheet.comments, answer)):
                    comments[box] = "" if at else comment
                _add(marks, answer, answer.digest, score, extra, comment)
            # After a regrade nbgrader flags each mark for another look, and only a person ends that.
            is_open = id in waiting if new.score is None else new.is_flagged
            new = replace(
                new,
                auto_score=None if id in waiting else others.points(item),
                is_flagged=is_open or id in grade.disputes,
                worth=item.manual_points if isinstance(item, Explanation) else old.worth,
            )
            changes += [(old, new)] * (new != old)
            sheet.cells[grade_id(id)] = new
        for name, (box, text) in sheet.comments.items():
            sheet.comments[name] = box, comments.get(box, text)
        if changes or comments:
            self.database.write(changes, comments)


def _boxes(boxes: dict[str, tuple[str, str]], answer: Answer) -> list[tuple[str, str]]:
    """The boxes for comments on an answer: at its own cell, and at the one that carries its points."""
    names = (answer_id(answer.question), grade_id(answer.question))
    return [boxes[name] for name in names if name in boxes]


def _history(marks: Marks, answer: Answer) -> list[Mark]:
    """The formgrader's mark on each of the words that a cell has held. The last is the one that it shows."""
    return [mark for mark in marks.given(answer.student, answer.question) if mark.marker == FORMGRADER]


def _typed(history: list[Mark]) -> tuple[float | None, float | None, str]:
    return (history[-1].points, history[-1].extra, history[-1].comment) if history else (None, None, "")


def _add(
    marks: Marks, answer: Answer, words: str, score: float | None, extra: float | None, comment: str
) -> None:
    seen = {FORMGRADER: 1 + max((mark.time for mark in _history(marks, answer)), default=0)}
    mark = Mark(question=answer.question, student=answer.student, marker=FORMGRADER, answer=words)
    marks.record.add(msgspec.structs.replace(mark, points=score, extra=extra, comment=comment, seen=seen))
