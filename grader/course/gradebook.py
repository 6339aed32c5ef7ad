"""What autograde has to check, and to add, in nbgrader's database. Scores go by `grades.formgrader`."""

from datetime import UTC, datetime

from nbgrader.api import Gradebook, MissingEntry
from nbgrader.coursedir import CourseDirectory

from ..errors import InputError
from ..grades.formgrader.cells import grade_id
from ..grades.results import Result
from ..lesson import Lesson


def require_same_points(course: CourseDirectory, assignment: str, lesson: Lesson) -> None:
    with Gradebook(course.db_url, course.course_id) as gradebook:
        try:
            cells = gradebook.find_notebook(lesson.assignment, assignment).grade_cells
        except MissingEntry:
            raise InputError(
                f"The gradebook has no notebook {lesson.assignment}. "
                f"Run `nbgrader generate_assignment {assignment} --force`."
            ) from None
        known = {cell.name: cell.max_score for cell in cells}
    wanted = {grade_id(task.id): task.points for task in lesson.tasks}
    # An explanation need only be there: the gradebook follows the points that it is given later.
    wanted |= {grade_id(item.id): known.get(grade_id(item.id), 0) for item in lesson.explanations}
    if differing := sorted(name for name in {*wanted, *known} if wanted.get(name) != known.get(name)):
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


def annotate(course: CourseDirectory, assignment: str, notebook: str, student: str, result: Result) -> None:
    """Raise the formgrader's flag on work in doubt. Only a person lowers it."""
    with Gradebook(course.db_url, course.course_id) as gradebook:
        if result.attention:
            gradebook.find_submission_notebook(notebook, assignment, student).flagged = True
        for item in result.explanations:
            comment = gradebook.find_comment(grade_id(item.id), notebook, assignment, student)
            comment.auto_comment = None if item.text else "No response."
        gradebook.db.commit()
