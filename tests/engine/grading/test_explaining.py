"""Explaining in the sandbox: what a result gets, and what explaining can never do."""

import ast

import pytest
import torch

from grader.grades.results import Line
from grader.grading import explaining
from grader.grading.grader import Grader
from grader.grading.settings import Settings
from grader.intake.submission import Submission
from grader.kit.api import expect
from grader.kit.checks.check import Check
from grader.kit.checks.failure import show
from grader.kit.loader.cells import cell_pieces
from grader.kit.loader.outline import NOTEBOOK
from grader.lesson import load_lesson
from grader.verify import locating

from ..support import small
from ..support.authoring import SMALL

WRONG = """import torch

def affine(x, W, b):
    product = x @ W.T
    return product - b
"""
ONLY = ["layers.affine"]


@pytest.fixture(scope="module")
def grader():
    with Grader(load_lesson(SMALL), Settings(feedback="input")) as grader:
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
    modules = {NOTEBOOK: cell_pieces(cells)}
    result = grader.grade(Submission(student="s001", modules=modules, notebook="mine.ipynb"), ONLY)
    assert result.tasks[0].lines == [Line("mine.ipynb", 7, cell=2)]


def test_a_fault_in_explaining_changes_no_score_and_is_told_to_the_instructor(grader, monkeypatch):
    sound = graded(grader)
    monkeypatch.setattr(explaining, "guide", lambda *_: 1 / 0)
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


def test_a_fault_that_only_hidden_cases_show_is_told_on_a_fresh_case_with_its_line(grader):
    task = graded(grader, WRONG.replace("product - b", "product + b * (len(b) < 5)"))
    assert task.lines == [Line("layers.py", 5)] and task.account.expected
    outline = grader.suite.outline("layers.affine")
    scored = [
        {name: show(value) for name, value in case.items()}
        for check in grader.suite.checks_of(outline, "hidden")
        for case in check.inputs(grader.suite.seed)
    ]
    assert task.account.inputs.keys() == scored[0].keys() and task.account.inputs not in scored


def test_the_expected_value_of_a_scored_case_is_shown_to_the_instructor_alone(grader):
    outline = grader.suite.outline("layers.affine")
    mark = float(grader.suite.checks_of(outline, "hidden")[0].inputs(grader.suite.seed)[-1]["x"].sum())
    task = graded(grader, WRONG.replace("product - b", f"product + b + (float(x.sum()) == {mark})"))
    assert task.account.inputs and task.full_account.expected
    assert not task.account.expected and task.full_account.expected not in task.message


def test_a_hidden_assertion_does_not_show_what_it_expects(grader, monkeypatch):
    def body(student):
        assert student(torch.ones(1, 1), torch.ones(1, 1), torch.ones(1)).item() > 4321

    monkeypatch.setitem(grader.suite.checks["hidden"], ONLY[0], [Check(ONLY[0], "is large", body, weight=1)])
    task = graded(grader, small.LAYERS)
    assert "4321" in task.detail and "4321" not in task.message and "is large" in task.message


def test_a_scored_case_is_not_described_in_terms_of_its_answer(grader, monkeypatch):
    def body(student):
        expect(student(torch.eye(2), torch.eye(2), torch.ones(2))).close_to((torch.eye(2) + 1) / 7)

    monkeypatch.setitem(grader.suite.checks["hidden"], ONLY[0], [Check(ONLY[0], "is small", body, weight=1)])
    task = graded(grader, small.LAYERS)
    assert "times 7" in task.detail and "times 7" not in task.message and "differs" in task.message


def test_the_clues_shapes_are_those_of_the_call_that_is_shown(grader):
    account = graded(grader, WRONG.replace("product - b", "product + torch.zeros(7) + b")).account
    rows, columns = (len(ast.literal_eval(account.inputs[name])) for name in "xb")
    assert f"product ({rows}, {columns})" in account.fact


def test_a_syntax_error_has_its_line(grader):
    assert graded(grader, WRONG.replace("product - b", "product + * b")).lines == [Line("layers.py", 5)]


def test_a_fault_behind_a_stand_in_gets_its_line_and_nothing_else_comes_out(grader):
    vectors = """import torch

def row_lengths(x):
    return x.sum(1)

def unit_rows(x):
    lengths = row_lengths(x)
    assert len(x) < 0 or lengths.min() >= 0, "words of my own"
    return x * lengths[:, None]
"""
    task = small.task(grader.grade(small.submission(vectors=vectors)), "unit_rows")
    assert (task.stand_ins, task.lines) == (["vectors.row_lengths"], [Line("vectors.py", 9)])
    assert "a fault of its own" in task.message
    assert not (task.account.got or task.account.inputs or task.account.error)


def test_an_error_inside_a_stand_in_is_not_taken_for_the_students_line_of_the_same_number(grader):
    padding = "    x = x\n" * 40
    vectors = (
        f"def unit_rows(x):\n{padding}    return x / row_lengths(None)\n\ndef row_lengths(x):\n    return x\n"
    )
    task = small.task(grader.grade(small.submission(vectors=vectors)), "unit_rows")
    assert task.stand_ins and task.lines[0] == Line("vectors.py", 42)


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
