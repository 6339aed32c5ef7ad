"""One assignment's rows in nbgrader's database. Only a folder that belongs to a course imports this."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from nbgrader import api
from sqlalchemy import create_engine, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session
from sqlalchemy.pool import NullPool

from ...errors import InputError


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
    comments: dict[str, str] = field(default_factory=dict)
    late_penalty: float = 0


class Database:
    def __init__(self, url: str, assignment: str) -> None:
        self._engine = create_engine(url, poolclass=NullPool)
        # By student, and then by notebook.
        self.sheets: dict[str, dict[str, Sheet]] = defaultdict(lambda: defaultdict(Sheet))
        notebook, handed_in, grade, comment = (
            api.SubmittedNotebook,
            api.SubmittedAssignment,
            api.Grade,
            api.Comment,
        )
        notebooks = (
            select(handed_in.student_id, notebook.id)
            .join_from(notebook, handed_in, notebook.assignment_id == handed_in.id)
            .join(api.Assignment, handed_in.assignment_id == api.Assignment.id)
            .where(api.Assignment.name == assignment)
        )
        grades = (
            notebooks.join(grade, grade.notebook_id == notebook.id)
            .join(api.GradeCell, grade.cell_id == api.GradeCell.id)
            .add_columns(api.GradeCell.name, grade.id, grade.cell_id, api.GradeCell.max_score)
            .add_columns(grade.auto_score, grade.needs_manual_grade, grade.manual_score, grade.extra_credit)
        )
        comments = (
            notebooks.join(comment, comment.notebook_id == notebook.id)
            .join(api.BaseCell, comment.cell_id == api.BaseCell.id)
            .add_columns(api.BaseCell.name, comment.manual_comment)
            .where(comment.manual_comment.is_not(None))
        )
        with self._session() as session:
            for student, id, penalty in session.execute(
                notebooks.add_columns(notebook.late_submission_penalty)
            ):
                self.sheets[student][id].late_penalty = penalty or 0
            for student, id, name, *values in session.execute(grades):
                self.sheets[student][id].cells[name] = Cell(*values)
            for student, id, name, text in session.execute(comments):
                self.sheets[student][id].comments[name] = text

    def write(self, changes: list[tuple[Cell, Cell]]) -> None:
        """Take each cell from its old state to its new. What a person typed is never written."""
        with self._session() as session:
            for old, new in changes:
                values = {"auto_score": new.auto_score, "needs_manual_grade": new.is_flagged}
                session.execute(update(api.Grade.__table__).filter_by(id=new.id).values(values))
                if new.worth != old.worth:
                    cell = update(api.GradeCell.__table__).filter_by(id=new.cell_id)
                    session.execute(cell.values(max_score=new.worth))

    @contextlib.contextmanager
    def _session(self) -> Iterator[Session]:
        try:
            with Session(self._engine) as session, session.begin():
                yield session
        except DBAPIError as error:
            raise InputError(
                f"nbgrader's gradebook {self._engine.url} cannot be used: {error.orig}"
            ) from None
