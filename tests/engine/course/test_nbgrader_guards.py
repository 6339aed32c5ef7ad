"""autograde on an instructor's edited lesson, with submissions and set-ups that are not as they should be."""

import json
import shutil
from types import SimpleNamespace

import nbformat
import pytest
from nbformat import v4
from nbgrader.api import Gradebook

from grader.cli.release import Format, release
from grader.course import autograde
from grader.errors import KitError
from grader.grades.results import read_result
from grader.grading.workers import NeverStarted

from ..support.nbgrader_course import cell_of, environment, exported, grades, mark, nbgrader, read
from ..support.small import LAYERS, VECTORS, copy_lesson

ALL = VECTORS + LAYERS.replace("from .vectors import unit_rows\n", "")
TASKS = ["vectors-row_lengths", "vectors-unit_rows", "layers-affine", "layers-cosines"]
EXPLANATION = "layers-COSINES_EXPLANATION"


def notebook_of(*sources):
    return json.dumps(v4.new_notebook(cells=[v4.new_code_cell(source) for source in sources]))


def hand_in(course, student, files, assignment="vectors"):
    (folder := course / "submitted" / student / assignment).mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("guards")
    course, lesson = root / "course", copy_lesson(root / "lesson").root
    edit(lesson / "lesson.toml", "points = 2", "points = 0.7")
    edit(lesson / "lesson.toml", "manual_points = 0", "manual_points = 2")
    edit(lesson / "lesson.toml", 'feedback = "input"', 'feedback = "score"')
    with environment(root):
        release(course, Format.nbgrader, lesson=lesson)
        nbgrader(course, "generate_assignment", "vectors")
        untouched = (course / "release/vectors/vectors.ipynb").read_text()
        reads = f"open({str(course / 'source/vectors/vectors.ipynb')!r}).read()"
        for student, files in {
            "one_cell": {"vectors.ipynb": notebook_of(ALL + "COSINES_EXPLANATION = 'Length cancels.'")},
            "files": {"vectors.py": VECTORS, "layers.py": LAYERS},
            "damaged": {"vectors.ipynb": untouched[:500]},
            "untouched": {"vectors.ipynb": untouched},
            "garbled": {"a.ipynb": json.dumps({"cells": [7, {"source": ALL, "outputs": 3, "metadata": 1}]})},
            "two": {"vectors.ipynb": untouched, "vectors-Copy1.ipynb": notebook_of(ALL)},
            "scan": {"vectors.ipynb": notebook_of(VECTORS), "affine.pdf": "%PDF-1.4"},
            "wrong": {"vectors.ipynb": notebook_of(ALL.replace("W.T + b", "W.T - b"), reads)},
        }.items():
            hand_in(course, student, files)
        log = nbgrader(course, "autograde", "vectors")
        yield SimpleNamespace(course=course, lesson=lesson, log=log)


@pytest.mark.parametrize("student", ["one_cell", "files", "garbled", "two"])
def test_right_code_earns_the_edited_points_in_any_form(graded, student):
    found = grades(graded.course, "vectors", student)
    assert [found[name][1] for name in TASKS] == [0.7, 2, 3, 3]
    shown = read(graded.course / f"autograded/{student}/vectors/vectors.ipynb")
    assert "return x @ W.T + b" in "".join(cell.source for cell in shown.cells)
    assert "def row_lengths" in cell_of(shown, "vectors-row_lengths-answer").source


def test_an_untouched_notebook_scores_nothing_and_is_not_flagged(graded):
    assert set(grades(graded.course, "vectors", "untouched").values()) == {(0, 0, False)}


def test_a_damaged_notebook_is_flagged_with_its_cause(graded):
    found = grades(graded.course, "vectors", "damaged")
    assert {found[name] for name in TASKS} == {(None, 0, True)}
    assert "damaged needs a manual grade" in graded.log
    assert (
        "damaged at line" in read(graded.course / "autograded/damaged/vectors/vectors.ipynb").cells[0].source
    )


def test_work_in_doubt_is_told_first_to_both_and_its_grade_is_blank(graded):
    [sentence] = read_result(graded.course / "reports/vectors/results/scan.json").attention
    assert f"scan needs your attention: {sentence}" in graded.log
    summary = read(graded.course / "autograded/scan/vectors/vectors.ipynb").cells[0].source
    assert summary.splitlines()[1] == f"NEEDS YOUR ATTENTION: {sentence}"
    assert (graded.course / "reports/vectors/attachments/scan/affine.pdf").is_file()
    with Gradebook(f"sqlite:///{graded.course / 'gradebook.db'}") as gradebook:
        flagged = {n.student.id for n in gradebook.notebook_submissions("vectors", "vectors") if n.flagged}
    assert "scan" in flagged and flagged.isdisjoint(["files", "untouched", "one_cell"])
    rows = exported(graded.course)
    assert (rows["scan"]["score"], rows["files"]["score"]) == ("", "8.7")
    nbgrader(graded.course, "generate_feedback", "vectors", "--student=scan")
    page = (graded.course / "feedback/scan/vectors/vectors.html").read_text()
    assert page.index(sentence) < page.index("<h2>")


def test_a_sandbox_that_breaks_stops_the_run_and_writes_no_zero(graded, monkeypatch):
    call = autograde.Worker.call

    def failing(worker, job, submission):
        if submission.student:
            raise NeverStarted("A known right answer fails.")
        return call(worker, job, submission)

    monkeypatch.setattr(autograde.Worker, "call", failing)
    hand_in(graded.course, "stopped", {"renamed.ipynb": notebook_of(ALL)})
    log = nbgrader(graded.course, "autograde", "vectors", status=1)
    assert "A known right answer fails." in log and "Traceback" not in log
    assert exported(graded.course)["stopped"]["score"] == ""
    monkeypatch.undo()
    nbgrader(graded.course, "autograde", "vectors")
    assert exported(graded.course)["stopped"]["score"] == "8.7"


def test_an_explanation_waits_for_its_mark_and_keeps_it(graded):
    assert grades(graded.course, "vectors", "one_cell")[EXPLANATION] == (None, 0, True)
    shown = read(graded.course / "autograded/one_cell/vectors/vectors.ipynb")
    assert "Length cancels." in cell_of(shown, EXPLANATION).source
    mark(graded.course, "vectors", "one_cell", EXPLANATION, 1.5)
    nbgrader(graded.course, "autograde", "vectors", "--force", "--student=one_cell")
    assert grades(graded.course, "vectors", "one_cell")[EXPLANATION][1] == 1.5
    for old, new, score in [("cancels", "grows", 0), ("grows", "cancels", 1.5)]:
        edit(graded.course / "submitted/one_cell/vectors/vectors.ipynb", old, new)
        nbgrader(graded.course, "autograde", "vectors", "--force", "--student=one_cell")
        assert grades(graded.course, "vectors", "one_cell")[EXPLANATION] == (None, score, not score)


def test_the_instructors_detail_stays_out_of_the_notebook(graded):
    result = read_result(graded.course / "reports/vectors/results/wrong.json")
    shown = read(graded.course / "autograded/wrong/vectors/vectors.ipynb")
    affine = result.tasks[2]
    assert affine.detail
    verdict, _score = cell_of(shown, "layers-affine").outputs
    assert verdict.text == f"Failed: {affine.score:g} of 3\n"


def test_students_code_cannot_read_the_course(graded):
    [note] = read_result(graded.course / "reports/vectors/results/wrong.json").load_notes
    assert "PermissionError" in note


def test_a_fault_of_the_grader_is_flagged(graded, monkeypatch):
    call = autograde.Worker.call

    def failing(worker, job, submission):
        if submission.student:
            raise KitError("a secret cause")
        return call(worker, job, submission)

    monkeypatch.setattr(autograde.Worker, "call", failing)
    hand_in(graded.course, "unlucky", {"vectors.ipynb": notebook_of(ALL)})
    nbgrader(graded.course, "autograde", "vectors", "--student=unlucky")
    found = grades(graded.course, "vectors", "unlucky")
    assert {found[name] for name in TASKS} == {(None, 0, True)}
    assert "secret cause" not in (graded.course / "autograded/unlucky/vectors/vectors.ipynb").read_text()


def test_another_assignment_is_graded_by_nbgrader_itself(graded):
    flags = {"schema_version": 3, "grade": True, "solution": False, "locked": True, "task": False}
    cell = v4.new_code_cell("1 + 1", metadata={"nbgrader": {**flags, "grade_id": "sum", "points": 5}})
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.writes(v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel}))
    (graded.course / "source/other").mkdir()
    (graded.course / "source/other/other.ipynb").write_text(notebook)
    nbgrader(graded.course, "generate_assignment", "other")
    hand_in(graded.course, "files", {"other.ipynb": notebook}, "other")
    nbgrader(graded.course, "autograde", "other")
    assert grades(graded.course, "other", "files") == {"sum": (2, 2, False)}
    nbgrader(graded.course, "generate_feedback", "other")
    assert "other (Score: 2.0 / 5.0)" in (graded.course / "feedback/files/other/other.html").read_text()


def test_points_changed_after_the_release_stop_autograde_before_it_removes_anything(graded, tmp_path):
    shutil.copytree(graded.lesson, tmp_path / "lesson")
    edit(tmp_path / "lesson/lesson.toml", "points = 0.7", "points = 9")
    option = f"--KitExporter.lessons=vectors={tmp_path / 'lesson'}"
    log = nbgrader(graded.course, "autograde", "vectors", "--force", option, status=1)
    assert "disagree on the points of vectors-row_lengths" in log
    assert "Traceback" not in log
    assert (graded.course / "autograded/files/vectors/vectors.ipynb").is_file()


def test_a_lesson_that_has_moved_is_named(graded):
    log = nbgrader(graded.course, "autograde", "vectors", "--KitExporter.lessons=vectors=gone", status=1)
    assert "gone holds no lesson.toml" in log
    assert "Traceback" not in log


def test_the_config_can_ask_for_no_confinement(graded):
    hand_in(graded.course, "trusted", {"vectors.ipynb": notebook_of(ALL)})
    edit(graded.course / "nbgrader_config.py", "unconfined = False", "unconfined = True")
    try:
        nbgrader(graded.course, "autograde", "vectors", "--student=trusted")
    finally:
        edit(graded.course / "nbgrader_config.py", "unconfined = True", "unconfined = False")
    results = graded.course / "reports/vectors/results"
    assert read_result(results / "trusted.json").confinement == "none"
    assert read_result(results / "files.json").confinement != "none"
