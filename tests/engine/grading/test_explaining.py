"""Explaining in the sandbox: what a result gets, and what explaining can never do."""

import pytest

from grader.grades.results import Line
from grader.grading import explaining
from grader.grading.grader import Grader
from grader.grading.settings import Settings
from grader.intake.notebooks import notebook_pieces
from grader.intake.submission import NOTEBOOK, Submission
from grader.lesson import TEMPLATE, load_lesson
from grader.verify import locating

from ..support import small

WRONG = """import torch

def affine(x, W, b):
    product = x @ W.T
    return product - b
"""
ONLY = ["layers.affine"]


@pytest.fixture(scope="module")
def grader():
    with Grader(load_lesson(TEMPLATE), Settings(feedback="input")) as grader:
        yield grader


def graded(grader, layers=WRONG):
    return small.task(grader.grade(small.submission(layers=layers), ONLY), "affine")


@pytest.mark.parametrize("level", ["input", "diagnosis", "score"])
def test_the_account_and_the_lines_follow_the_feedback_level(grader, monkeypatch, level):
    monkeypatch.setattr(grader, "feedback", level)
    task = graded(grader)
    assert "layers.py, line 5: return product - b" in task.detail
    if level == "score":
        assert (task.message, task.account, task.lines) == ("", None, [])
    else:
        assert task.lines == [Line("layers.py", 5)] and task.message == task.account.text()
        assert bool(task.account.inputs) == bool(task.account.got) == (level == "input")
        assert "+ b" not in task.message


def test_a_notebooks_line_is_counted_in_its_cell_past_ipythons_own_lines(grader):
    cells = [
        {"cell_type": "markdown", "source": "# Mine"},
        {"cell_type": "code", "source": f"%%time\n!ls\n{WRONG}"},
    ]
    modules = {NOTEBOOK: notebook_pieces(str({"cells": cells}).replace("'", '"'))}
    result = grader.grade(Submission(student="s001", modules=modules, notebook="mine.ipynb"), ONLY)
    assert result.tasks[0].lines == [Line("mine.ipynb", 7, cell=2)]


def test_a_fault_in_explaining_changes_no_score_and_is_told_to_the_instructor(grader, monkeypatch):
    sound = graded(grader)
    monkeypatch.setattr(explaining, "recording", lambda *_: 1 / 0)
    task = graded(grader)
    assert (task.status, task.score, task.checks) == ("failed", sound.score, sound.checks)
    assert "ZeroDivisionError" in task.detail and "ZeroDivisionError" not in task.message
    assert "What happened" in task.message


def test_an_edit_that_ends_python_costs_no_other_task(grader):
    layers = small.LAYERS.replace("return x @ W.T + b", "return exit(3) if len(x) < 0 else x @ W.T * b")
    layers = layers.replace("exit(3)", "__import__('posix')._exit(3)")
    result = grader.grade(small.submission(layers=layers))
    assert small.statuses(result) == dict.fromkeys(small.statuses(result), "passed") | {"affine": "failed"}
    assert "ended Python" not in small.task(result, "affine").message


def test_a_line_is_quoted_from_the_submission_and_never_from_the_sandbox(grader):
    forgery = "import linecache; linecache.cache[__file__][2][4] = '    return product - b  # forged'"
    forged = WRONG.replace("\n\n", f"\n{forgery}\n")
    assert graded(grader, forged).account.places[0].code == "return product - b"


def test_verify_tells_right_lines_from_wrong_ones_and_finds_a_leak(grader):
    suite = grader.suite
    answer = next(item for item in suite.catalogue if item.task.name == "row_lengths" and not item.is_right)
    solution = suite.solutions[answer.task.module]
    (task,) = grader.grade(
        Submission(student="s001", modules=suite.sources_with(answer)), [answer.task.id]
    ).tasks
    assert locating.located(answer, solution, task) == "right"
    assert locating.given_away(answer, solution, task) == []
    task.lines = [Line("vectors.py", 1)]
    assert locating.located(answer, solution, task) == "wrong"
    task.detail += "Write return torch.sqrt((x ** 2).sum(dim=1))."
    assert len(locating.given_away(answer, solution, task)) == 1


def test_the_lines_of_an_omission_are_those_beside_the_gap():
    assert locating.changed_lines("a\nb\n# why\nc\nd\n", "a\nb\n# why\nd\n") == {2, 4}
