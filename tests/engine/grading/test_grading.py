"""Scores and messages, through the real sandbox, on the small lesson."""

import os
import re
import signal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.grading.grader import Grader
from grader.intake.submission import Submission
from grader.kit.loader.outline import NOTEBOOK
from grader.kit.loader.statements import parse

from ..support import small
from ..support.small import LAYERS, VECTORS, statuses, submission, task

WRONG_LENGTHS = VECTORS.replace("torch.sqrt((x * x).sum(1))", "(x * x).sum(1)")
STUB = 'def row_lengths(x):\n    """Doc."""\n    raise NotImplementedError("vectors.row_lengths")\n'


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    lesson = small.copy_lesson(
        tmp_path_factory.mktemp("small") / "lesson",
        "cpu_seconds = 1\nstatement_seconds = 0.3\nsubmission_seconds = 2.5\nwall_factor = 100",
    )
    with Grader(lesson) as opened:
        yield opened


def notebook(*cells):
    return Submission(
        student="s", modules={NOTEBOOK: [(f"cell {n}", text) for n, text in enumerate(cells, 1)]}
    )


def test_a_fault_costs_its_own_task_only(grader):
    result = grader.grade(submission(vectors=WRONG_LENGTHS))
    assert statuses(result) == {
        "row_lengths": "failed",
        "unit_rows": "passed",
        "affine": "passed",
        "cosines": "passed",
    }
    assert task(result, "cosines").stand_ins == ["vectors.row_lengths"]


def test_a_stand_in_takes_the_extra_arguments_that_the_students_version_does(grader):
    calls = WRONG_LENGTHS.replace("row_lengths(x).unsq", "row_lengths(x, verbose=False).unsq")
    takes = calls.replace("def row_lengths(x)", "def row_lengths(x, verbose=True)")
    assert task(grader.grade(submission(vectors=takes)), "unit_rows").status == "passed"
    assert task(grader.grade(submission(vectors=calls)), "unit_rows").status == "failed"


def test_a_variable_named_like_a_task_does_not_hide_it(grader):
    assert grader.grade(submission(vectors=VECTORS + "row_lengths = row_lengths(torch.eye(2))")).score == 10


def test_a_missing_file_costs_its_own_tasks_only(grader):
    result = grader.grade(submission(vectors=None))
    assert (result.score, task(result, "unit_rows").status) == (6, "not_started")


def test_a_stand_in_cannot_be_read_through_the_feedback(grader):
    spy = "import inspect; raise ValueError(inspect.getsource(row_lengths))"
    spy = (
        f"if 'x * x' not in __import__('inspect').getsource(row_lengths): {spy}\n"
        "    return x / row_lengths(x)[:, None] * (len(x) == 1 or 1 / 0)"
    )
    result = grader.grade(
        submission(vectors=WRONG_LENGTHS.replace("return x / row_lengths(x).unsqueeze(1)", spy))
    )
    assert task(result, "unit_rows").status == "failed"
    assert b"x**2" not in result.to_json()


def test_two_tasks_cannot_earn_points_by_calling_each_other(grader):
    circular = "def row_lengths(x):\n    return x[:, 0] / unit_rows(x)[:, 0]\n" + VECTORS.split("\n", 3)[3]
    assert task(grader.grade(submission(vectors=circular)), "row_lengths").score == 0


def test_checks_give_partial_credit_and_rules_take_a_share(grader):
    detached = task(grader.grade(submission(layers=LAYERS.replace("W.T + b", "W.T + b.detach()"))), "affine")
    assert (detached.score, [check.passed for check in detached.checks]) == (2, [True, False, True])
    assert "The gradient for b is missing" in detached.message
    in_place = submission(
        vectors=VECTORS.replace("x / row_lengths(x).unsqueeze(1)", "x.div_(row_lengths(x)[:, None])")
    )
    changed = task(grader.grade(in_place), "unit_rows")
    assert changed.score == 1.5
    assert "changed its argument x" in changed.message


def test_written_out_is_judged_by_what_runs(grader):
    aliased = "from torch.linalg import vector_norm as f\n" + VECTORS.replace(
        "torch.sqrt((x * x).sum(1))", "f(x, dim=1)"
    )
    assert task(grader.grade(submission(vectors=aliased)), "row_lengths").score == 0
    assert grader.grade(submission(vectors=VECTORS + "# torch.linalg.vector_norm\n")).score == 10


def test_a_failure_shows_a_small_input_and_the_students_line(grader):
    message = task(
        grader.grade(submission(layers=LAYERS.replace("x @ W.T + b", "x @ V.T + b"))), "affine"
    ).message
    assert re.search(r"x = \[\[.{,30}\]\]\n", message)
    assert "layers.py, line 4: return x @ V.T + b" in message
    assert "grader" not in message


def test_random_code_gets_the_same_message_every_time(grader):
    noise = "import numpy, random\n" + LAYERS.replace(
        "W.T + b", "W.T + b + torch.rand(1) + random.random() + numpy.random.default_rng().random()"
    )
    assert grader.grade(submission(layers=noise)) == grader.grade(submission(layers=noise))


@pytest.mark.parametrize(
    ("level", "has_input", "has_words"), [("score", 0, 0), ("diagnosis", 0, 1), ("input", 1, 1)]
)
def test_feedback_levels(grader, monkeypatch, level, has_input, has_words):
    monkeypatch.setattr(grader, "feedback", level)
    failed = task(grader.grade(submission(vectors=WRONG_LENGTHS)), "row_lengths")
    assert ("x = [" in failed.message, "Likely mistake" in failed.message) == (has_input, has_words)
    assert failed.mistake
    assert "x = [" in failed.detail


def test_an_unknown_mistake_gets_no_guess(grader):
    failed = task(grader.grade(submission(vectors=VECTORS.replace("sum(1))", "sum(1)) * 7"))), "row_lengths")
    assert failed.mistake is None
    assert "Likely mistake" not in failed.message


@pytest.mark.parametrize(
    "leftover",
    [
        "input()",
        "assert False",
        "import no_such_package, math",
        "import matplotlib.pyplot as plt; plt.plot([1]); plt.show()",
        "def helper(:\n    pass",
        "def typed(x: NeverImported) -> Nor: pass",
        "from tqdm import tqdm\nfor _ in tqdm(range(3)): pass",
    ],
)
def test_leftovers_cost_nothing(grader, leftover):
    result = grader.grade(submission(layers=f"{leftover}\n{LAYERS}"))
    assert result.score == 10
    if "tqdm" in leftover or "plt" in leftover:
        assert result.load_notes == []


def test_a_syntax_error_costs_its_own_function_and_is_shown_at_its_line(grader):
    result = grader.grade(submission(layers=LAYERS.replace("x @ W.T + b", "(x @ W.T + b")))
    assert (result.score, task(result, "affine").status) == (7, "failed")
    assert "layers.py, line 4" in task(result, "affine").message


@pytest.mark.parametrize(
    "line",
    [
        "from exercises.vectors import unit_rows",
        "from vectors import *",
        "from . import vectors as v; unit_rows = v.unit_rows",
        "from helpers import unit_rows",
    ],
)
def test_every_way_to_import_works(grader, line):
    layers = LAYERS.replace("from .vectors import unit_rows", line)
    result = grader.grade(submission(layers=layers, helpers="from .vectors import unit_rows"))
    assert (result.score, result.load_notes, task(result, "cosines").stand_ins) == (10, [], [])


def test_in_a_notebook_the_last_real_definition_wins(grader):
    cells = ["HALF = ONE / 2", "ONE = 1", WRONG_LENGTHS, VECTORS.replace("import torch", ""), STUB, LAYERS]
    result = grader.grade(notebook(*cells))
    assert (result.score, result.load_notes) == (10, [])


def test_all_the_work_may_be_in_one_file_beside_untouched_stubs(grader):
    everything = VECTORS + LAYERS.replace("from .vectors import unit_rows", "")
    assert grader.grade(submission(vectors=STUB, layers=None, solution=everything)).score == 10


def test_a_submission_that_hangs_everywhere_ends_within_its_total(grader):
    hang = re.compile(r"return .*")
    result = grader.grade(
        submission(hang.sub("while True: pass", VECTORS), hang.sub("while True: pass", LAYERS))
    )
    assert result.score == 0
    assert "ran out of time" in task(result, "row_lengths").message
    assert "used up the submission's 2.5 seconds" in task(result, "cosines").message


def test_an_unreadable_entry_needs_review(grader):
    result = grader.grade(Submission(student="s", problem="the zip is damaged"))
    assert set(statuses(result).values()) == {"needs_review"}


def test_a_fault_in_a_test_is_not_the_students_zero(grader, monkeypatch):
    monkeypatch.setattr(
        grader.suite.checks["hidden"]["layers.affine"][0], "body", lambda student, case: 1 / 0
    )
    result = grader.grade(submission())
    assert (task(result, "affine").status, result.score) == ("grader_error", 7)


def test_a_dead_warm_parent_is_replaced(grader):
    os.kill(grader.route.parent.pid, signal.SIGKILL)
    assert grader.grade(submission()).score == 10


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text("def clas:()[]'\"\n\t\\#x=@\0", max_size=40))
def test_no_junk_above_a_function_can_crash_the_parser_or_hide_it(junk):
    statements, unreadable = parse("a.py", "a.py", f"{junk}\n\ndef kept():\n    return 1\n")
    names = {name for item in statements for name in item.binds} | {
        name for item in unreadable for name in item.names
    }
    assert "kept" in names
