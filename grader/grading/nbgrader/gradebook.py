"""What autograde has to check, and to add, in nbgrader's database."""

from nbgrader.api import Gradebook, MissingEntry
from nbgrader.coursedir import CourseDirectory

from ...errors import InputError
from ...grades.results import UNSETTLED, Result
from ...lesson import Lesson
from .cells import grade_id


def require_same_points(course: CourseDirectory, assignment: str, lesson: Lesson) -> None:
    wanted = {grade_id(task.id): task.points for task in lesson.tasks}
    wanted |= {grade_id(item.id): item.manual_points for item in lesson.explanations}
    with Gradebook(course.db_url, course.course_id) as gradebook:
        try:
            cells = gradebook.find_notebook(lesson.assignment, assignment).grade_cells
        except MissingEntry:
            raise InputError(
                f"The gradebook has no notebook {lesson.assignment}. "
                f"Run `nbgrader generate_assignment {assignment} --force`."
            ) from None
        known = {cell.name: cell.max_score for cell in cells}
    if differing := sorted(name for name in {*wanted, *known} if wanted.get(name) != known.get(name)):
        raise InputError(
            f"{lesson.root / 'lesson.toml'} and the assignment {assignment} disagree on the points of "
            f"{', '.join(differing)}. Run `grader release` again, copy its source/{lesson.assignment} "
            f"into this course, and run `nbgrader generate_assignment {assignment} --force`. "
            "Questions of your own belong in a second notebook."
        )


def flag_for_review(
    course: CourseDirectory, assignment: str, notebook: str, student: str, result: Result
) -> None:
    """Flag what waits for a person, and nothing else. No score at all is nbgrader's own sign of that."""
    with Gradebook(course.db_url, course.course_id) as gradebook:
        for task in result.tasks:
            if task.status in UNSETTLED:
                grade = gradebook.find_grade(grade_id(task.id), notebook, assignment, student)
                grade.auto_score, grade.needs_manual_grade = None, True
        for item in result.explanations:
            place = (grade_id(item.id), notebook, assignment, student)
            grade, waits = gradebook.find_grade(*place), bool(item.text and item.manual_points)
            grade.auto_score = None if waits else 0
            grade.needs_manual_grade = waits or grade.manual_score is not None
            gradebook.find_comment(*place).auto_comment = None if item.text else "No response."
        gradebook.db.commit()
