"""One assignment's rows in nbgrader's database. Only a folder that belongs to a course imports this."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from nbgrader import api
from sqlalchemy import create_engine, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session
from sqlalchemy.pool import NullPool

from ..errors import InputError
from ..grades.results import Result
from ..grades.roster import Listed
from .cells import Places, grade_id


@dataclass(frozen=True)
class Cell:
    """One student's grade in one cell."""

    id: str
    cell_id: str
    worth: float
    auto_score: float | None
    is_flagged: bool
    # What a person typed.
    score: float | None
    extra_credit: float | None


@dataclass
class Sheet:
    """One student's notebook. Cells and comments go by their grade_id."""

    cells: dict[str, Cell] = field(default_factory=dict)
    # Each comment's id in the gradebook, and its text.
    comments: dict[str, tuple[str, str]] = field(default_factory=dict)
    late_penalty: float = 0


class Database:
    """An assignment that was written for nbgrader has `places`, and is seen with one cell for each task."""

    def __init__(self, url: str, assignment: str, places: Places) -> None:
        self._assignment = assignment
        self._engine = create_engine(url, poolclass=NullPool)
        # By student, and then by notebook.
        self._sheets: dict[str, dict[str, Sheet]] = defaultdict(lambda: defaultdict(Sheet))
        # The notebooks that the places are in.
        self.imported = {notebook for cells in places.values() for notebook, _ in cells}
        # The gradebook's own cells, by the id of the one that stands for them.
        self._parts: dict[str, list[Cell]] = {}
        self._read()
        for student, sheets in self._sheets.items() if places else ():
            self._sheets[student] = {"": self._folded(sheets, places)}

    def sheet(self, result: Result) -> Sheet:
        """The student's notebook that holds this result's tasks. An assignment may have others."""
        sheets = self._sheets.get(result.origin.ids.get("username", result.student), {})
        ours = (s for s in sheets.values() if any(grade_id(task.id) in s.cells for task in result.tasks))
        return next(ours, Sheet())

    def _read(self) -> None:
        notebook, handed_in = api.SubmittedNotebook, api.SubmittedAssignment
        grade, comment = api.Grade, api.Comment
        notebooks = (
            select(handed_in.student_id, api.Notebook.name)
            .join_from(notebook, handed_in, notebook.assignment_id == handed_in.id)
            .join(api.Assignment, handed_in.assignment_id == api.Assignment.id)
            .join(api.Notebook, notebook.notebook_id == api.Notebook.id)
            .where(api.Assignment.name == self._assignment)
        )
        grades = (
            notebooks.join(grade, grade.notebook_id == notebook.id)
            .join(api.BaseCell, grade.cell_id == api.BaseCell.id)
            .add_columns(api.BaseCell.name, grade.id, grade.cell_id, grade.max_score)
            .add_columns(grade.auto_score, grade.needs_manual_grade, grade.manual_score, grade.extra_credit)
        )
        comments = (
            notebooks.join(comment, comment.notebook_id == notebook.id)
            .join(api.BaseCell, comment.cell_id == api.BaseCell.id)
            .add_columns(api.BaseCell.name, comment.id, comment.manual_comment)
        )
        penalties = notebooks.add_columns(notebook.late_submission_penalty)
        with self._session() as session:
            for student, id, penalty in session.execute(penalties):
                self._sheets[student][id].late_penalty = penalty or 0
            for student, id, name, *values in session.execute(grades):
                self._sheets[student][id].cells[name] = Cell(*values)
            for student, id, name, box, text in session.execute(comments):
                self._sheets[student][id].comments[name] = box, text or ""

    def _folded(self, sheets: dict[str, Sheet], places: Places) -> Sheet:
        whole = Sheet(late_penalty=sum(sheets[notebook].late_penalty for notebook in self.imported))
        for name, cells in places.items():
            if parts := [sheets[book].cells[cell] for book, cell in cells if cell in sheets[book].cells]:
                self._parts[parts[0].id], whole.cells[name] = parts, _joined(parts)
            book, cell = cells[0]
            if cell in sheets[book].comments:
                whole.comments[name] = sheets[book].comments[cell]
        return whole

    def students(self, due: datetime | None) -> list[Listed]:
        """An extension is a span. It is added to nbgrader's own due date, or else to this one."""
        handed_in, student = api.SubmittedAssignment, api.Student
        with self._session() as session:
            named = api.Assignment.name == self._assignment
            own = session.scalar(select(api.Assignment.duedate).where(named))
            rows = select(handed_in.student_id, handed_in.extension).join(api.Assignment).where(named)
            spans = {id: span for id, span in session.execute(rows) if span}
            names = select(student.id, student.first_name, student.last_name, student.email)
            people = session.execute(names).all()
        due, listed = own.replace(tzinfo=UTC) if own else due, []
        for id, first, last, email in people:
            given = {"username": id, "name": " ".join(filter(None, [first, last])), "email": email}
            known_as = {kind: value for kind, value in given.items() if value}
            listed.append(Listed(known_as, deadline=due + spans[id] if due and id in spans else due))
        return listed

    def write(self, changes: list[tuple[Cell, Cell]], comments: dict[str, str]) -> None:
        """Take each cell from its old state to its new, and set these comments, which go by their ids."""
        if self.imported:
            split = {old.id: _split(self._parts[old.id], old, new) for old, new in changes}
            self._parts |= {id: [new for _, new in pairs] for id, pairs in split.items()}
            changes = [pair for pairs in split.values() for pair in pairs]
        with self._session() as session:
            for old, new in changes:
                values = {"auto_score": new.auto_score, "needs_manual_grade": new.is_flagged}
                # Only then, so as not to undo what a person has typed since it was read.
                if (new.score, new.extra_credit) != (old.score, old.extra_credit):
                    values |= {"manual_score": new.score, "extra_credit": new.extra_credit}
                session.execute(update(api.Grade.__table__).filter_by(id=new.id).values(values))
                if new.worth != old.worth:
                    cell = update(api.GradeCell.__table__).filter_by(id=new.cell_id)
                    session.execute(cell.values(max_score=new.worth))
            for id, text in comments.items():
                box = update(api.Comment.__table__).filter_by(id=id)
                session.execute(box.values(manual_comment=text or None))

    @contextlib.contextmanager
    def _session(self) -> Iterator[Session]:
        try:
            with Session(self._engine) as session, session.begin():
                yield session
        except DBAPIError as error:
            raise InputError(f"The gradebook {self._engine.url} cannot be used: {error.orig}") from None


def _joined(parts: list[Cell]) -> Cell:
    """A score that is typed for one test leaves the others as they were graded."""
    scores = [part.auto_score if part.score is None else part.score for part in parts]
    is_typed = any(part.score is not None for part in parts) and None not in scores
    is_open = any(part.auto_score is None for part in parts)
    return replace(
        parts[0],
        worth=sum(part.worth for part in parts),
        auto_score=None if is_open else round(sum(part.auto_score or 0 for part in parts), 2),
        is_flagged=any(part.is_flagged for part in parts),
        score=sum(filter(None, scores)) if is_typed else None,
        extra_credit=sum(part.extra_credit or 0 for part in parts) or None,
    )


def _split(parts: list[Cell], old: Cell, new: Cell) -> list[tuple[Cell, Cell]]:
    """Spread what has changed over a task's cells, filling each in turn."""
    pairs, before = [], 0.0
    for part in parts:
        changes: dict[str, Any] = {"is_flagged": new.is_flagged}
        for kind in ("auto_score", "score"):
            if (total := getattr(new, kind)) != getattr(old, kind):
                left = None if total is None else max(total - before, 0)
                changes[kind] = left if left is None or part is parts[-1] else min(left, part.worth)
        if new.extra_credit != old.extra_credit:
            changes["extra_credit"] = new.extra_credit if part is parts[0] else None
        pairs.append((part, replace(part, **changes, worth=part.worth if parts[1:] else new.worth)))
        before += part.worth
    return pairs
