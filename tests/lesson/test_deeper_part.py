"""The second homework's solutions earn 100 and its stubs 0, in each of the three release formats."""

import shutil

import nbformat
import pytest

from grader.cli.release import Format, release
from grader.course.cells import answer_id
from grader.grading.grader import Grader
from grader.intake import read_submission
from grader.lesson import DEFAULT_LESSON, load_lesson
from grader.lesson.selection import select
from grader.release.folder import folder_files
from grader.release.stubs import stub_files
from grader.release.writing import write_files
from grader.verify.leaks import find_leaks
from tests.engine.platforms.test_gradescope import run, unpack
from tests.engine.support.nbgrader_course import cell_of, environment, grades, nbgrader, read
from tests.engine.support.student_folder import Folder, WarmPython, bare_python

LESSON = load_lesson(None, "deeper")


@pytest.fixture(scope="module")
def grader():
    with Grader(LESSON) as opened:
        yield opened


def handed_in(folder, solved):
    """The students' files, with this part's modules solved or not. cells.py stays a stub."""
    write_files(folder, stub_files(LESSON))
    for module in LESSON.modules if solved else []:
        shutil.copy(DEFAULT_LESSON / f"solutions/{module}.py", folder)
    return folder


@pytest.mark.long
def test_the_solutions_earn_100_though_lstm_cell_was_never_copied_in(grader, tmp_path):
    result = grader.grade(read_submission(handed_in(tmp_path, solved=True), LESSON))
    assert (result.score, result.max_score, result.load_notes, result.attention) == (100, 100, [], [])
    assert [task.id for task in result.tasks if task.stand_ins] == ["sequences.lstm_last_states"]


def test_the_stubs_earn_nothing_and_are_not_started(grader, tmp_path):
    result = grader.grade(read_submission(handed_in(tmp_path, solved=False), LESSON))
    assert (result.score, {task.status for task in result.tasks}) == (0, {"not_started"})


def test_a_repair_that_is_edited_but_not_mended_earns_nothing(grader, tmp_path):
    path = handed_in(tmp_path, solved=False) / "repairs.py"
    path.write_text(path.read_text().replace("error", "loss"))
    repairs = [task.id for task in LESSON.tasks if task.planted]
    result = grader.grade(read_submission(tmp_path, LESSON), only=repairs, explain=False)
    assert [(task.status, task.score) for task in result.tasks] == [("failed", 0)] * 4


def test_the_first_homework_holds_nothing_of_the_second():
    first = load_lesson()
    assert (len(first.tasks), first.max_score) == (42, 100)
    assert stub_files(first).keys().isdisjoint([*LESSON.parts["deeper"].given, "bptt.py", "repairs.py"])


def test_every_task_has_two_or_three_hints():
    assert {len(task.hints) for task in LESSON.tasks} == {2, 3}


@pytest.mark.long
def test_the_students_folder_leaks_nothing_and_passes_when_solved(grader, tmp_path):
    files = folder_files(grader.suite)
    assert find_leaks(grader.suite, files) == []
    assert b"BEGIN SOLUTION" not in files["exercises/repairs.py"]
    assert b"NotImplementedError" in files["exercises/cells.py"]
    (tmp_path / "bare").mkdir()
    with WarmPython(bare_python(tmp_path / "bare")) as python:
        folder = Folder(tmp_path / "folder", files, python, DEFAULT_LESSON)
        status, screen = folder.pytest()
        assert (status, " 0 of 90 pass here" in screen) == (1, True), screen
        status, screen = folder.solve().pytest()
        assert (status, "90 of 90 pass here" in screen) == (0, True), screen


@pytest.mark.long
def test_the_gradescope_bundle_gives_100_and_0(tmp_path):
    release(tmp_path / "out", Format.gradescope, part="deeper")
    for solved, score in [(True, 100), (False, 0)]:
        (root := tmp_path / str(score)).mkdir()
        handed_in(unpack(tmp_path / "out/autograder.zip", root) / "submission/exercises", solved)
        results, printed = run(root)
        assert results["score"] == score, printed
        assert [test["name"] for test in results["tests"]] == [task.id for task in LESSON.tasks]


@pytest.mark.long
def test_nbgrader_gives_100_and_0(tmp_path):
    course, name, solutions = tmp_path / "course", LESSON.assignment, select(LESSON).solutions
    with environment(tmp_path):
        release(course, Format.nbgrader, part="deeper")
        nbgrader(course, "generate_assignment", name)
        for student, solved in [("ada", LESSON.tasks), ("bo", [])]:
            notebook = read(course / f"release/{name}/{name}.ipynb")
            for task in solved:
                module = solutions[task.module]
                cell_of(notebook, answer_id(task.id)).source = "".join(module.lines[module.spans[task.name]])
            (folder := course / "submitted" / student / name).mkdir(parents=True)
            nbformat.write(notebook, folder / f"{name}.ipynb")
        nbgrader(course, "autograde", name)
        scores = [sum(row[0] or 0 for row in grades(course, name, who).values()) for who in ("ada", "bo")]
    assert scores == [100, 0]
