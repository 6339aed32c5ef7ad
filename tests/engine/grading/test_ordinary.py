"""The softmax example: NumPy, gaps, methods, updates in place, a data file, and checks in one line."""

from pathlib import Path

import pytest

from grader.errors import InputError
from grader.grading.grader import Grader
from grader.grading.suite import Suite
from grader.intake.submission import Submission
from grader.kit.checks.attempt import attempt
from grader.lesson import load_lesson
from tests.engine.support.authoring import Draft

LESSON = Path(__file__).resolve().parents[3] / "examples/softmax"


@pytest.fixture(scope="module")
def suite():
    return Suite(load_lesson(LESSON))


@pytest.fixture
def draft(tmp_path):
    return Draft(tmp_path / "lesson", LESSON)


def edited(suite, module, old, new):
    sources = suite.sources()
    [(label, text)] = sources[module]
    assert text.count(old) == 1
    return sources | {module: [(label, text.replace(old, new))]}


def failures(suite, name, old="", new="", side="public"):
    """Run a task's checks in this process, on the solutions with one replacement."""
    task = suite.outline(suite.lesson.task(name).id)
    work = suite.trusted_work(edited(suite, task.module, old, new) if old else suite.sources())
    made = attempt(suite.checks_of(task, side), suite.student(task, suite.asker(work, task), side))
    return [failure.account(check.name).text() for check, failure in made.failures]


@pytest.mark.parametrize(
    ("task", "old", "new"),
    [
        ("load_points", "astype(int)", "astype(np.int32)"),
        ("load_points", "rows[:, 2].astype(int)", "[int(label) for label in rows[:, 2]]"),
        ("train_step", "W -= rate * X.T @ dZ", "W[:] = W - rate * np.einsum('nd,nk->dk', X, dZ)"),
    ],
)
def test_a_right_answer_passes(suite, task, old, new):
    assert failures(suite, task, old, new, "hidden") == []


@pytest.mark.parametrize(
    ("task", "old", "new", "words"),
    [
        ("load_points", ".astype(int)", "", ["holds float64 values, not integers"]),
        ("softmax", "return E / E", "return E.sum() / 1 + 0 * E.sum() #", ["not an array of shape (2, 2)"]),
        ("softmax", "    E = np", "    Z = Z.astype(float)\n    E = np", ["assert P.dtype ==", "'float64'"]),
        ("softmax", "np.exp(Z - Z.max(axis=1, keepdims=True))", "np.exp(Z)", ["[[nan, nan]", "[[0.5, 0.5]"]),
        ("softmax", "return E / E", "E / E", ["does not have the form", "`return` missing"]),
        ("softmax", "    E = np", "    Z -= 1\n    E = np", ["changed its argument Z"]),
        ("train_step", "W -= rate", "W = W - rate", ["left W as it was"]),
        (
            "train_step",
            "b -= rate",
            "b += rate",
            ["b after the call differs", "train_step(W"],
        ),
        ("Value.backward", "parent.grad +=", "parent.grad =", ["(x + x).backward()", "Got             1.0"]),
    ],
)
def test_a_wrong_answer_is_told_what_is_wrong(suite, task, old, new, words):
    told = "\n".join(failures(suite, task, old, new))
    assert [word for word in words if word not in told] == [], told


def test_in_the_sandbox_the_data_file_is_there_and_a_wrong_method_costs_itself_only():
    with Grader(load_lesson(LESSON)) as grader:
        sources = edited(grader.suite, "autodiff", "self.grad = 1.0", "self.grad = 2.0")
        result = grader.grade(Submission(student="s", modules=sources), explain=False)
    assert [task.id for task in result.tasks if task.status != "passed"] == ["autodiff.Value.backward"]
    assert result.tasks[-1].stand_ins == ["autodiff.Value.backward"]


def with_check(draft, body, options=""):
    header = "import numpy as np\nfrom grader.kit.api import *\nW = np.eye(2)\n"
    test = f'@check("regression.train_step"{options})\ndef test_it(student):\n'
    call = "    loss = student(W, np.zeros(2), np.ones((1, 2)), np.array([0]), 1.0)\n"
    draft.write("tests/public/test_more.py", header + test + call + f"    {body}\n")
    return Suite(draft.load())


def test_an_update_reaches_the_checks_own_array_and_is_undone_for_the_next_student(draft):
    suite = with_check(draft, "assert np.allclose(W, [[1.5, -0.5], [0.5, 0.5]])")
    assert failures(suite, "train_step") == failures(suite, "train_step") == []


def test_an_assertion_shows_its_values_only_where_the_feedback_level_can_hide_them(draft):
    suite = with_check(draft, "assert loss > 1234")
    [told] = failures(suite, "train_step")
    assert "assert loss > 1234" in told and "loss = 0.69315" in told
    assert "1234" not in next(line for line in told.splitlines() if "What happened" in line)


def test_a_secret_assertion_shows_nothing(draft):
    [told] = failures(with_check(draft, "assert loss == 1234", ", secret=True"), "train_step")
    assert "1234" not in told


def test_a_check_that_the_reference_breaks_too_is_not_blamed_on_the_student(draft):
    with pytest.raises(AttributeError, match="shpe"):
        failures(with_check(draft, "assert loss.shpe"), "train_step")


def test_objects_are_never_taken_for_the_same(draft):
    draft.append(
        "tests/public/test_autodiff.py", 'same("autodiff.Value.tanh", script("Value(1.0).tanh()"))\n'
    )
    with pytest.raises(TypeError, match=r"test_autodiff.py:\d+: the result holds a Value"):
        failures(Suite(draft.load()), "Value.tanh")


def test_arrays_are_never_turned_into_tensors_unasked(draft):
    draft.edit("lesson.toml", 'arrays = "numpy"', "")
    with pytest.raises(TypeError, match='needs arrays = "numpy"'):
        failures(Suite(draft.load()), "softmax")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('["W", "b"]', '["W", "bs"]', r"has no argument bs. Did you mean b\?"),
        ("Value.tanh", "Value.tan", r"does not define Value.tan. Did you mean Value.tanh\?"),
        ("Value.tanh", "Value", "either Value is a task, or its methods are"),
        ("points = 4, gaps = true", "points = 4", "`gaps = true`"),
    ],
)
def test_a_mistake_in_a_task_is_named(draft, old, new, words):
    draft.edit("lesson.toml", old, new)
    with pytest.raises(InputError, match=words):
        Suite(draft.load())


def test_a_method_that_is_left_out_is_supplied_and_a_class_that_nothing_needs_is_dropped(draft):
    lines = draft.read("lesson.toml").splitlines(keepends=True)
    draft.write("lesson.toml", "".join(line for line in lines if "Value.backward" not in line))
    suite = Suite(draft.load())
    assert suite.selection.supplied == ["autodiff.Value.backward"]
    assert suite.solutions["autodiff"].source().count("NotImplementedError") == 2
    draft.write("lesson.toml", "".join(line for line in lines if "Value." not in line))
    assert list(Suite(draft.load()).solutions) == ["regression"]


def test_with_no_hidden_tests_the_public_ones_decide(draft):
    for path in (draft.root / "tests/hidden").glob("*.py"):
        path.unlink()
    assert failures(Suite(draft.load()), "load_points", ".astype(int)", "", "hidden")
