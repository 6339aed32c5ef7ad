"""The softmax example in each form that it is handed out in, and beside its nbgrader twin."""

import runpy
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from grader.cli.release import Format, release
from grader.lesson import DEFAULT_LESSON

from ..support.nbgrader_course import environment, grades, nbgrader

LESSON = DEFAULT_LESSON / "examples/softmax"
BENCHMARK = DEFAULT_LESSON / "benchmarks/authoring.py"


def test_it_takes_at_most_a_third_more_lines_than_nbgrader(monkeypatch):
    benchmark = runpy.run_path(str(BENCHMARK))
    ours, theirs = benchmark["counts"]()
    assert sum(ours.values()) <= 1.3 * theirs
    # The twin must be a working one: its solutions pass its own tests.
    monkeypatch.chdir(LESSON / "solutions")
    cells = nbformat.read(benchmark["NOTEBOOK"], 4).cells
    exec("\n".join(cell.source for cell in cells if cell.cell_type == "code"), {})


@pytest.mark.long
def test_in_the_students_folder_the_stubs_are_not_started_and_the_solutions_pass(tmp_path):
    def run():
        return subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)

    release(tmp_path, lesson=LESSON)
    assert (said := run()).returncode and "FAILED" not in said.stdout, said.stdout
    shutil.copytree(LESSON / "solutions", tmp_path / "exercises", dirs_exist_ok=True)
    assert (said := run()).returncode == 0, said.stdout


@pytest.mark.long
def test_its_notebook_passes_its_own_checks_and_earns_full_marks_through_nbgrader(tmp_path):
    course = tmp_path / "course"
    release(course, Format.nbgrader, lesson=LESSON)
    source, released = (course / step / "softmax/softmax.ipynb" for step in ("source", "release"))
    with environment(tmp_path):
        nbgrader(course, "generate_assignment", "softmax")
        for student, notebook in {"solved": source, "blank": released}.items():
            (course / f"submitted/{student}/softmax").mkdir(parents=True)
            shutil.copy(notebook, course / f"submitted/{student}/softmax")
        nbgrader(course, "autograde", "softmax")
        ran = NotebookClient(nbformat.read(source, 4), resources={"metadata": {"path": tmp_path}}).execute()
    for student, total in {"solved": 20, "blank": 0}.items():
        assert sum(score for _, score, _ in grades(course, "softmax", student).values()) == total
    assert "20 of 20" in str(next(cell for cell in ran.cells if "kit.progress()" in cell.source).outputs)
