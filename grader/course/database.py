"""One assignment's rows in nbgrader's database. Only a folder that belongs to a course imports this."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

from nbgrader import api
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.coursedir import CourseDirectory
from sqlalchemy import create_engine, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session
from sqlalchemy.pool import NullPool

from ..errors import InputError
from ..grades.arithmetic import Grade
from ..grades.roster import Listed
from ..lesson import Lesson
from .cells import Cell, Sheet, grade_id
from .imported import notebooks_of, places_of, scored_cells


class Database:
    def __init__(self, url: str, assignment: str) -> None:
        self._assignment = assignment
        self._engine = create_engine(url, poolclass=NullPool)
        # By student, and then by notebook.
        self.sheets: dict[str, dict[str, Sheet]] = defaultdict(lambda: defaultdict(Sheet))
        notebook, handed_in = api.SubmittedNotebook, api.SubmittedAssignment
        grade, comment = api.Grade, api.Comment
        notebooks = (
            select(handed_in.student_id, api.Notebook.name)
            .join_from(notebook, handed_in, notebook.assignment_id == handed_in.id)
            .join(api.Assignment, handed_in.assignment_id == api.Assignment.id)
            .join(api.Notebook, notebook.notebook_id == api.Notebook.id)
            .where(api.Assignment.name == assignment)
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
        with self._session() as session:
            for student, id, penalty in session.execute(
                notebooks.add_columns(notebook.late_submission_penalty)
            ):
                self.sheets[student][id].late_penalty = penalty or 0
            for student, id, name, *values in session.execute(grades):
                self.sheets[student][id].cells[name] = Cell(*values)
            for student, id, name, box, text in session.execute(comments):
                self.sheets[student][id].comments[name] = box, text or ""

    def students(self, due: datetime | None) -> list[Listed]:
        """An extension is a span. It is added to nbgrader's own due date, or else to this one."""
        handed_in, student = api.SubmittedAssignment, api.Student
        with self._session() as session:
            named = api.Assignment.name == self._assignment
            own = session.scalar(select(api.Assignment.duedate).where(named))
            rows = select(handed_in.student_id, handed_in.extension).join(api.Assignment).where(named)
            spans = {id: span for id, span in session.execute(rows) if span}
            people = session.execute(
                select(student.id, student.first_name, student.last_name, student.email)
            ).all()
        due, listed = own.replace(tzinfo=UTC) if own else due, []
        for id, first, last, email in people:
            known_as = {"username": id, "name": " ".join(filter(None, [first, last])), "email": email}
            deadline = due + spans[id] if due and id in spans else due
            listed.append(
                Listed({kind: value for kind, value in known_as.items() if value}, deadline=deadline)
            )
        return listed

    def write(self, changes: list[tuple[Cell, Cell]], comments: dict[str, str]) -> None:
        """Take each cell from its old state to its new, and set these comments, which go by their ids."""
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
                session.execute(
                    update(api.Comment.__table__).filter_by(id=id).values(manual_comment=text or None)
                )

    @contextlib.contextmanager
    def _session(self) -> Iterator[Session]:
        try:
            with Session(self._engine) as session, session.begin():
                yield session
        except DBAPIError as error:
            raise InputError(
                f"nbgrader's gradebook {self._engine.url} cannot be used: {error.orig}"
            ) from None


def require_same_points(course: CourseDirectory, assignment: str, lesson: Lesson) -> None:
    known: dict[tuple[str, str], float] = {}
    with Gradebook(course.db_url, course.course_id) as gradebook:
        for name in notebooks_of(lesson):
            try:
                notebook = gradebook.find_notebook(name, assignment)
            except MissingEntry:
                raise InputError(
                    f"The gradebook has no notebook {name}. "
                    f"Run `nbgrader generate_assignment {assignment} --force`."
                ) from None
            known |= {(name, c.name): c.max_score for c in [*notebook.grade_cells, *notebook.task_cells]}
    items = [(task.id, task.points) for task in lesson.tasks] + [(item.id, 0) for item in lesson.explanations]
    cells = (
        scored_cells(lesson)
        if lesson.notebooks
        else [(lesson.assignment, grade_id(i), i, p) for i, p in items]
    )
    # An explanation need only be there: the gradebook follows the points that it is given later.
    marked = {item.id for item in lesson.explanations}
    wanted = {(n, cell): known.get((n, cell), 0) if id in marked else points for n, cell, id, points in cells}
    wanted = {key: 0 for key in known if lesson.notebooks} | wanted
    if differing := sorted(key[1] for key in {*wanted, *known} if wanted.get(key) != known.get(key)):
        raise InputError(
            f"{lesson.root / 'lesson.toml'} and the assignment {assignment} disagree on the points of "
            f"{', '.join(differing)}. Run `grader release` again, copy its source/{lesson.assignment} "
            f"into this course, and run `nbgrader generate_assignment {assignment} --force`. "
            "Questions of your own belong in a second notebook."
        )


def name_and_time(course: CourseDirectory, assignment: str, student: str) -> tuple[str, datetime | None]:
    with Gradebook(course.db_url, course.course_id) as gradebook:
        found = gradebook.find_submission(assignment, student)
        name = " ".join(filter(None, [found.student.first_name, found.student.last_name]))
        return name, found.timestamp and found.timestamp.replace(tzinfo=UTC)


def annotate(course: CourseDirectory, assignment: str, lesson: Lesson, student: str, grade: Grade) -> None:
    """Raise the formgrader's flag on work in doubt. Only a person lowers it."""
    places = places_of(lesson)
    with Gradebook(course.db_url, course.course_id) as gradebook:
        for notebook in notebooks_of(lesson) if grade.attention else []:
            gradebook.find_submission_notebook(notebook, assignment, student).flagged = True
        for item in grade.result.explanations:
            [(notebook, cell)] = places.get(grade_id(item.id), [(lesson.assignment, grade_id(item.id))])
            comment = gradebook.find_comment(cell, notebook, assignment, student)
            comment.auto_comment = None if item.text else "No response."
        gradebook.db.commit()
