"""An imported assignment in an nbgrader course, from `fetch_assignment` to `export`."""

import pytest
from nbgrader.api import Gradebook

from grader.cli.release import Format, release

from ..support.nbgrader_course import environment, exported, nbgrader
from .conftest import written
from .notebooks import CLASS, FIRST, SECOND, files

TESTS = [c.metadata.nbgrader.grade_id for c in FIRST + SECOND if "test-" in str(c.metadata)]


def autograded(root, lesson, students, by_the_kit):
    course = root / "course"
    (root / "exchange").mkdir()
    (root / "exchange").chmod(0o777)
    exchange = [f"--Exchange.root={root / 'exchange'}", "--course=course"]
    release(course, Format.nbgrader, lesson=lesson.root)
    if not by_the_kit:
        (course / "nbgrader_config.py").unlink()
    nbgrader(course, "generate_assignment", "imported")
    nbgrader(course, "release_assignment", "imported", *exchange)
    for student in students:
        (home := root / student).mkdir()
        own = [f"--Exchange.cache={home / 'cache'}", f"--CourseDirectory.student_id={student}", *exchange]
        nbgrader(home, "fetch_assignment", "imported", *own)
        assert "36, 49" not in (home / "imported/first.ipynb").read_text()
        written(home / "imported", files(*CLASS[student][0]))
        nbgrader(home, "submit", "imported", *own)
    nbgrader(course, "collect", "imported", *exchange)
    nbgrader(course, "autograde", "imported")
    return course


def scores(course, student):
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        notebooks = gradebook.find_submission("imported", student).notebooks
        found = {grade.name: grade.auto_score for notebook in notebooks for grade in notebook.grades}
    return [found[name] for name in TESTS]


def mark(course, student, cell, score):
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        grade = gradebook.find_grade(cell, "first", "imported", student)
        grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.db.commit()


def test_the_gradebook_keeps_its_own_cells(notebook_lesson, tmp_path):
    with environment(tmp_path):
        course = autograded(tmp_path, notebook_lesson, ["cubes", "partly"], by_the_kit=True)
        for student in ("cubes", "partly"):
            assert scores(course, student) == CLASS[student][1]
        mark(course, "cubes", "why", 1.5)
        mark(course, "cubes", "test-squares", 0.5)
        rows = exported(course)
        assert (rows["cubes"]["score"], rows["cubes"]["max_score"]) == ("9.0", "12.0")
        assert rows["partly"]["score"] == ""
        (course / "reports/imported/overrides.csv").write_text("student,task,score\npartly,squares,3\n")
        nbgrader(course, "generate_feedback", "imported")
        assert scores(course, "partly")[:2] == [2, 1]
        # A mark belongs to the words that were marked, so a changed answer waits again.
        written(course / "submitted/cubes/imported", files(*CLASS["cubes"][0], ("it is a sum", "it grows")))
        nbgrader(course, "autograde", "imported", "--force", "--student=cubes")
        assert exported(course)["cubes"]["score"] == ""
    for name in ("first", "part two"):
        page = (course / f"feedback/cubes/imported/{name}.html").read_text()
        assert "Your code" in page and "36, 49" not in page


@pytest.mark.long
def test_nbgrader_alone_gives_the_same_scores(notebook_lesson, tmp_path):
    with environment(tmp_path):
        course = autograded(tmp_path, notebook_lesson, CLASS, by_the_kit=False)
    assert {name: scores(course, name) for name in CLASS} == {name: row[1] for name, row in CLASS.items()}
