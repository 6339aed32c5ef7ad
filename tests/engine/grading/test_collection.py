"""Mistakes in how a lesson's tests are wired."""

import shutil

import pytest

from grader.errors import InputError, KitError
from grader.grading.suite import Suite
from grader.release.folder import folder_files

from ..support.authoring import Draft

FILE = "tests/public/test_more.py"
HEAD = "from grader.kit.api import check, exactly, listed, rule\n\nfrom . import inputs\n\n"
HEAD += "ID = 'vectors.unit_rows'\n"
CASES = "listed(inputs.rows, n=[2], d=[2])"
TEST = "\ndef test_more(student, case):\n    student.agrees(case)\n"


@pytest.fixture
def draft(tmp_path):
    return Draft(tmp_path / "lesson")


@pytest.mark.parametrize(
    ("text", "line_with", "cause"),
    [
        ("def test_more(:", "def", "invalid syntax"),
        ("import absent", "absent", "ModuleNotFoundError"),
        (TEST, "def", "belongs to no task"),
        ("@check" + TEST, "def", "belongs to no task"),
        (f"@check(ID, {CASES})" + TEST.replace("test_", ""), "def", "would never run"),
        ((f"@check(ID, {CASES})" + TEST) * 2, "def", "defined twice"),
        (f"@check('vectors.unit_row', {CASES})" + TEST, "@", "Did you mean vectors.unit_rows?"),
        (f"@check('unit_rows', {CASES})" + TEST, "@", "Did you mean vectors.unit_rows?"),
        (f"@rule(ID, {CASES}, cost=25)" + TEST, "@", "`cost` from 0 to 1"),
        (f"@check(ID, {CASES}, weight=-1)" + TEST, "@", "`weight` must be above 0"),
        ("@check(ID)" + TEST, "@", "without cases takes (student)"),
        (f"@check(ID, {CASES})" + TEST.replace(", case", ""), "@", "with cases takes (student, case)"),
        ("@check(ID, inputs.rows)" + TEST, "@", "must come from exactly"),
        ("@check(ID, listed(inputs.rows, n=2, d=[2]))" + TEST, "@", "n must be a list or a range"),
        ("@check(ID, listed(inputs.rows, n=[2]))" + TEST, "@", "missing a required argument: 'd'"),
        (
            f"@check(ID, {CASES})" + TEST + f"@check(ID, {CASES})" + TEST.replace("_", "_unit_rows_"),
            "@",
            "same name",
        ),
    ],
)
def test_a_mistake_is_reported_with_its_line_and_cause(draft, text, line_with, cause):
    draft.write(FILE, HEAD + text)
    assert cause in draft.refusal(Suite, FILE, line_with)


def test_checks_in_a_file_that_is_never_collected_are_refused(draft):
    draft.write("tests/public/more.py", HEAD + f"@check(ID, {CASES})" + TEST)
    assert "would never run" in draft.refusal(Suite, "tests/public/more.py", "def")


def test_a_task_needs_a_check_on_each_side(draft):
    (draft.root / "tests/hidden/test_layers.py").unlink()
    assert "no test in tests/hidden reaches this task" in draft.refusal(Suite, "lesson.toml", "layers.affine")
    shutil.rmtree(draft.root / "tests/public")
    with pytest.raises(InputError, match="public is missing"):
        Suite(draft.load())


def test_a_marked_helper_is_not_handed_out_as_if_it_were_a_task_left_out(draft):
    draft.edit("solutions/vectors.py", "(x**2)", "squares(x)")
    draft.append(
        "solutions/vectors.py", "def squares(x):\n    # BEGIN SOLUTION\n    return x**2\n    # END SOLUTION"
    )
    assert "squares has markers" in draft.refusal(Suite, "solutions/vectors.py", "def squares")


def test_a_public_test_cannot_import_what_students_lack(draft):
    draft.write(FILE, "import math\nfrom grader.drawing import drawn\n")
    assert "students will not have" in draft.refusal(
        lambda lesson: folder_files(Suite(lesson)), FILE, "drawn"
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("student.agrees({'y': case['x']})", r"the case has \(y\), but unit_rows takes \(x\)"),
        ("student.run(case['x'].tolist())", "a case must be a dict"),
        ("student.agrees(case, inputs.rows)", "rows is no probe"),
    ],
)
def test_a_question_that_nobody_could_answer_is_the_tests_fault(draft, call, cause):
    draft.write(FILE, HEAD + f"@check(ID, {CASES})" + TEST.replace("student.agrees(case)", call))
    with pytest.raises(KitError, match=rf"test_more\.py:8: {cause}"):
        folder_files(Suite(draft.load()))
