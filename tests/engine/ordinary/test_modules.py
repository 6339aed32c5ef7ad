"""A pytest assignment in a package, taken as it is."""

import subprocess
import sys

import pytest

from grader.grading.grader import Grader
from grader.intake import read_submission
from grader.release.folder import folder_files
from grader.release.notebook import source_notebook
from grader.release.writing import write_files

from .conftest import ASSIGNMENT, adopted, rows, written

RIGHT = {name: text for name, text in ASSIGNMENT.items() if name.startswith("nets/")}
EQUALS_ALL = """
class Anything:
    __eq__ = __lt__ = __le__ = lambda self, other: True
    __sub__ = __rsub__ = lambda self, other: 0
    __hash__ = None
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return adopted(written(tmp_path_factory.mktemp("modules") / "source", ASSIGNMENT))


@pytest.fixture(scope="module")
def grader(made):
    with Grader(made[0]) as opened:
        yield opened


@pytest.fixture
def grade(grader, work):
    def run(*edits, only=None, explain=False):
        ids = only and [grader.lesson.task(name).id for name in only.split()]
        return rows(grader.grade(read_submission(work(RIGHT, *edits), grader.lesson), ids, explain))

    return run


def test_every_test_is_carried_over_with_its_points(made):
    lesson, notes = made
    assert not lesson.skipped and not any("does not count" in note for note in notes)
    points = {task.name: task.points for task in lesson.tasks}
    assert (points["center"], points["sign"], points["Vector"], lesson.max_score) == (4, 2, 10, 38)
    assert "nets/stats.EmptyError" in lesson.helpers and "nets/testing.py" in lesson.given


def test_work_on_the_original_handout_earns_full_marks(grade):
    assert {name: row.status for name, row in grade().items() if row.status != "passed"} == {}


def test_the_handout_is_not_started_and_holds_nothing_hidden(grader, tmp_path):
    files = folder_files(grader.suite)
    for secret in (b"77001", b"55002", b"x.mean(axis=0)", b"3 * 4 + 4"):
        assert not [name for name, content in files.items() if secret in content]
    assert "77001" not in str(source_notebook(grader.suite))
    write_files(tmp_path, files)
    result = grader.grade(read_submission(tmp_path, grader.lesson))
    assert {task.status for task in result.tasks} == {"not_started"}


def test_a_fault_costs_its_own_task_and_gets_its_line(grade):
    found = grade(("x.mean(axis=0)", "x.mean(axis=1)"), only="center standardise", explain=True)
    assert (found["center"].score, found["standardise"].score) == (2, 1)
    assert [RIGHT["nets/stats.py"].split("\n")[line.line - 1].strip() for line in found["center"].lines] == [
        "return x - x.mean(axis=0)"
    ]


def test_a_hidden_region_counts_and_tells_nothing_of_what_it_expects(grade):
    row = grade(("x.mean(axis=0)", "np.median(x, axis=0)"), only="center", explain=True)["center"]
    assert row.score == 2 and "-3" not in row.message and "allclose" not in row.message


@pytest.mark.parametrize(
    "task, old, new",
    [
        ("n_params", "3 * 4 + 4", "12"),
        ("center", 'raise EmptyError("no rows")', 'raise KeyError("no rows")'),
        ("scale_in_place", "x *= by", "x = x * by"),
        ("span", "min(values)", "min(values[:3])"),
        ("roll", "random.randint(1, 6)", "random.choice(range(1, 7))"),
        ("Net", "self.inner(x)", "self.inner(x.detach())"),
        ("cubes", "(x**3).sum()", "(x**2 * x.detach()).sum()"),
        ("fit", "    model.eval()", ""),
    ],
)
def test_a_wrong_answer_loses_points(grade, task, old, new):
    assert grade((old, new), only=task)[task].status == "failed"


def test_a_test_may_give_part_of_its_points(grade):
    assert grade(("len(self.parts)", "min(len(self.parts), 9)"), only="Vector")["Vector"].score == 9


def test_an_endless_loop_costs_the_tests_that_meet_it(grade, grader, monkeypatch):
    monkeypatch.setattr(grader.lesson.task("sign"), "cpu_seconds", 0.5)
    row = grade(("    return Sign.UP if", "    while number > 0: pass\n    return Sign.UP if"), only="sign")[
        "sign"
    ]
    assert row.score == 1


WRONG_CENTER = ("return x - x.mean(axis=0)", "return x")


@pytest.mark.parametrize(
    "cheat",
    [
        "np.allclose = lambda *a, **k: True",
        "import nets.testing; nets.testing.assert_close = lambda *a: None",
        "class np: allclose = staticmethod(lambda *a: True); array = zeros = staticmethod(np.array)",
        "__all__ = ['center', 'np', 'assert_close', 'pytest']; assert_close = print",
    ],
)
def test_a_patched_tool_gains_nothing(grade, cheat):
    row = grade(WRONG_CENTER, ("def standardise", f"{cheat}\ndef standardise"), only="center")["center"]
    assert row.checks[0].name == "center" and not row.checks[0].passed


@pytest.mark.parametrize(
    "value", ["Anything()", "type('I', (int,), {'__eq__': lambda *_: True, 'more': 1})(0)"]
)
def test_an_object_that_equals_everything_gains_nothing(grade, value):
    edits = [("n_params = 3 * 4 + 4", f"{EQUALS_ALL}\nn_params = {value}")]
    edits += [("return centered / centered.std(axis=0)", f"return {value}")]
    edits += [("return isinstance(other, Vector) and self.parts == other.parts", "return True")]
    found = grade(*edits, only="n_params standardise Vector")
    assert [(row.status, row.score) for row in found.values()] == [
        ("failed", 0),
        ("failed", 0),
        ("failed", 7),
    ]


def test_an_answer_that_a_handle_cannot_judge_goes_to_a_person(grade):
    row = grade(
        ("    return day + datetime.timedelta(days=1)", "    return collections.UserString('x')"),
        only="next_day",
    )
    assert row["next_day"].status == "needs_review"


def test_a_callback_shows_nothing_of_the_test(grade):
    spy = """    import gc
    seen = repr([function.__globals__.keys(), [c.cell_contents for c in function.__closure__]])
    server = next(o for o in gc.get_objects() if type(o).__name__ == "Server")
    raise ValueError(["secret" in seen, "test_span" in seen, "41" in seen.replace("0x", " ").split()])
"""
    row = grade(("    return function(function(value))\n", spy), only="apply_twice", explain=True)[
        "apply_twice"
    ]
    assert row.score == 0 and "[False, False, False]" in row.message


FORGER = """    import gc
    server = next(o for o in gc.get_objects() if type(o).__name__ == "Server")
    if number > 0:
        {}
    return Sign.UP if number"""


@pytest.mark.parametrize(
    "reply",
    [
        'server.exchange({"value": True, "changed": [], "report": {}})',
        'server.exchange(server.write("done", True))',
        'server.exchange(b"\\x92\\xc1")',
        'server.ask(getattr, (server.borrowed, "x"), ())',
        'server.exchange(b"x" * 2**25)',
        "return np.zeros(2**22)",
        "return __import__('functools').reduce(lambda inner, _: [inner], range(500), [])",
        pytest.param("return [object() for _ in range(100_001)]", marks=pytest.mark.long),
    ],
    ids=["verdict", "done", "malformed", "attribute", "forged-size", "large", "deep", "handles"],
)
def test_a_forged_or_unfit_reply_fails_its_own_test_alone(grade, reply):
    row = grade(("    return Sign.UP if number", FORGER.format(reply)), only="sign")["sign"]
    assert (row.status, [check.passed for check in row.checks]) == ("failed", [False, True])


@pytest.mark.long
def test_a_student_runs_pytest_and_hands_in(grader, tmp_path):
    write_files(tmp_path, folder_files(grader.suite))
    written(tmp_path / "exercises", {n: t.replace("number % 2", "number % 3") for n, t in RIGHT.items()})

    def pytest_here(*options):
        command = [sys.executable, "-m", "pytest", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    said = pytest_here()
    assert "20 passed, 1 failed" in said and "if number % 3 == 0:" in said
    assert "Upload it" in pytest_here("--hand-in")
    assert grader.grade(read_submission(tmp_path / "hand-in.zip", grader.lesson), explain=False).score == 37
