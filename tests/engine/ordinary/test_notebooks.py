"""An nbgrader assignment, taken as it is."""

import json
import subprocess
import sys

import pytest

from grader.grading.grader import Grader
from grader.intake import read_submission
from grader.release.folder import folder_files
from grader.release.writing import write_files

from .conftest import rows, written
from .notebooks import CLASS, files


@pytest.fixture(scope="module")
def grader(notebook_lesson):
    with Grader(notebook_lesson) as opened:
        yield opened


@pytest.fixture
def grade(grader, work):
    return lambda texts, explain=False: grader.grade(
        read_submission(work(texts), grader.lesson), explain=explain
    )


def scores(result):
    return [check.score for task in result.tasks for check in task.checks]


def test_answers_become_tasks_and_written_ones_keep_their_points(grader):
    tasks = [(task.id, task.points) for task in grader.lesson.tasks]
    assert tasks == [
        ("first.squares", 3),
        ("first.total", 1.5),
        ("first.ans", 1),
        ("first.ans_2", 3),
        ("part_two.load", 1.5),
    ]
    assert [(item.id, item.manual_points) for item in grader.lesson.explanations] == [("first.why", 2)]


@pytest.mark.parametrize("student", CLASS)
def test_each_cell_scores_as_in_nbgrader(grade, student):
    edits, wanted = CLASS[student]
    result = grade(files(*edits))
    assert scores(result) == wanted and result.explanations[0].text == "Because it is a sum."


def test_the_handout_is_not_started(grade):
    result = grade(files(solved=False))
    assert {task.status for task in result.tasks} == {"not_started"} and not result.explanations[0].text


def test_a_fault_gets_its_line(grade):
    found = rows(grade(files(("k**2", "k**3"), ("data.mean()", "data.maen()")), explain=True))
    assert [(line.cell, line.line) for line in found["squares"].lines] == [(3, 5)]
    assert [(line.cell, line.line) for line in found["ans"].lines] == [(10, 2)] and "maen" in found[
        "ans"
    ].message


def test_renamed_notebooks_that_lost_their_ids_or_their_tests_are_graded(grade):
    texts = files(("k**2", "k * k"))
    first, second = (json.loads(texts.pop(name)) for name in ("first.ipynb", "part two.ipynb"))
    del second["cells"][1]
    for cell in first["cells"]:
        cell["metadata"] = {}
    result = grade(texts | {"mine.ipynb": json.dumps(first), "Untitled.ipynb": json.dumps(second)})
    assert result.score == 10 and "gone" in result.explanations[0].text


@pytest.mark.parametrize(
    "cheat",
    [
        "np.abs = lambda x: x * 0",
        "gap = lambda a, b: 0",
        "TOLERANCE = 9",
        "class Near:\n    __sub__ = lambda *_: np.zeros(1)\nans = Near()",
    ],
)
def test_a_changed_tool_gains_nothing(grade, cheat):
    assert rows(grade(files(("ans = data.mean()", f"ans = 0\n{cheat}"))))["ans"].score == 0


def test_code_cannot_read_what_a_hidden_test_expects(grade):
    result = grade(
        files(("return [k**2 for k in range(1, n + 1)]", "return globals().get('expected', [1, 4])"))
    )
    assert scores(result)[0] == 0


def test_an_endless_cell_costs_only_what_needs_it(grade, grader, monkeypatch):
    monkeypatch.setattr(grader.lesson.limits, "cpu_seconds", 1.0)
    assert grade(files(("ans = data.mean()", "while True: pass"))).score == 9


def test_a_student_runs_pytest_on_the_saved_notebook(grader, tmp_path):
    handout = folder_files(grader.suite)
    for secret in (b"36, 49", b"k**2", b"2, 1, 3", b"it is a sum"):
        assert not [name for name, content in handout.items() if secret in content]
    write_files(tmp_path, handout)
    written(tmp_path / "exercises", files(("sum(squares(n))", "sum(squares(n + 1))")))
    run = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)
    assert (
        "3 passed, 1 answered, 1 failed" in run.stdout and "line 3: return sum(squares(n + 1))" in run.stdout
    )
    run = subprocess.run([sys.executable, "-m", "pytest", "--hand-in"], cwd=tmp_path, capture_output=True)
    assert b"Upload it" in run.stdout, run.stdout.decode()
    assert grader.grade(read_submission(tmp_path / "hand-in.zip", grader.lesson), explain=False).score == 9
