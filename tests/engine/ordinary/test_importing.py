"""What `grader new --from` makes of the ways in which assignments are laid out."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import InputError
from grader.grading.grader import Grader
from grader.grading.suite import Suite
from grader.intake import read_submission
from grader.lesson import load_lesson
from grader.lesson.hidden import handed_out, without_hidden
from grader.lesson.importing import Modules
from grader.release.folder import folder_files
from grader.verify.adopting import adopt
from grader.verify.leaks import find_leaks

from ..support.authoring import Draft
from .conftest import adopted, rows, written

SOLUTIONS = {
    "src/one.py": "LOW = 1\nTABLE = {'a': 5}\ndef solve(n): return _twice(n) + LOW\n"
    "def _twice(n):\n    return 2 * n\n",
    "src/two.py": "class Box:\n    def size(self):\n        return 3\ndef solve(n):\n    return -n\n",
    "src/other_solution.py": "def solve(n):\n    return 2 * n + 1\n",
    "tests/test_all.py": """
import pytest, one, two
def test_one(): assert one.solve(2) == 5
def test_two(): assert two.solve(2) == -2
def test_box(): assert two.Box().size() == 3
def test_wrong(): assert one.solve(1) == 0
@pytest.mark.skip
def test_later(): assert False
def test_address(): assert id(one.TABLE) == one.__dict__["__builtins__"]["id"](one.TABLE) and one.__file__
""",
    "tests/hidden/test_more.py": "from one import solve\ndef test_more(): assert solve(31000) == 62001\n",
}
STARTER = {
    "one.py": "LOW = 1\ndef solve(n):\n    return 0  # Fill this in.\n",
    "two.py": "class Box:\n    pass\ndef solve(n):\n    pass\n",
}


def test_a_starter_is_handed_out_as_it_is_and_what_is_lost_is_listed(tmp_path, work):
    lesson, notes = adopted(written(tmp_path / "source", SOLUTIONS), written(tmp_path / "starter", STARTER))
    said = " ".join(notes)
    for words in ("test_wrong does not count, since the solutions fail", "test_later", "other_solution.py"):
        assert words in said
    assert "test_address does not count. Through the sandbox" in said
    with Grader(lesson) as grader:
        files = folder_files(grader.suite)
        assert files["exercises/one.py"].decode() == STARTER["one.py"]
        assert not any(b"62001" in text or b"return 2 * n" in text for text in files.values())

        def grade(files):
            return grader.grade(read_submission(work(files), lesson), explain=False)

        assert {row.status for row in rows(grade(STARTER)).values()} == {"not_started"}
        assert grade(STARTER | {"two.py": SOLUTIONS["src/two.py"]}).score == 2
        assert grade({name: SOLUTIONS[f"src/{name}"] for name in STARTER}).score == lesson.max_score == 4


@pytest.mark.parametrize(
    "files, cause",
    [
        ({"a.py": "x = 1"}, "no test_"),
        ({"a.py": "def f(:", "test_a.py": "import a\ndef test(): a.f()"}, "a.py:1"),
        ({"a.py": "def f(): return 1", "test_a.py": "import a, absent\ndef test(): a.f()"}, "absent"),
        ({"a.py": "def f(): return 1", "test_a.py": "import a\ndef test(): assert a.f() == 2"}, "pass none"),
        (
            {"a.py": "def f(): return 1", "test_a.py": "import a\n# BEGIN HIDDEN TESTS\ndef test(): a.f()"},
            "test_a.py:2: this # BEGIN HIDDEN TESTS is not closed",
        ),
        ({"a.ipynb": "{"}, "not a notebook"),
    ],
)
def test_what_cannot_be_a_lesson_is_refused_with_the_cause(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        adopt(written(tmp_path, files), None, "x")


def test_a_hidden_region_of_any_lesson_is_graded_and_never_handed_out(tmp_path):
    draft = Draft(tmp_path / "lesson")
    region = "\n### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS\n"
    check = "import torch\nfrom grader.kit.api import same\n"
    check += 'same("vectors.row_lengths", torch.tensor([[86421.0]]), name="secret")'
    draft.append("tests/public/test_vectors.py", region.format(check))
    draft.append("solutions/vectors.py", region.format("assert 86421"))
    draft.append("prose/handout.md", region.format("86421"))
    suite = Suite(draft.load())
    assert not [name for name, content in folder_files(suite).items() if b"86421" in content]
    leaky = {"copy": draft.read("tests/public/test_vectors.py").encode()}
    assert find_leaks(suite, leaky) == ["copy holds a hidden region of test_vectors.py."]
    names = {
        side: [check.name for check in suite.checks[side]["vectors.row_lengths"]] for side in suite.checks
    }
    assert "secret" in names["hidden"] and "secret" not in names["public"]


@settings(max_examples=100, derandomize=True, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=5),
    st.sampled_from(["#", "### "]),
)
def test_code_without_its_hidden_regions_is_still_python(blocks, mark):
    text = ""
    for shown, has_region in blocks:
        region = f"    {mark}BEGIN HIDDEN TESTS\n    secret()\n    {mark}END HIDDEN TESTS\n"
        text += "def test():\n" + "    shown()\n" * shown + region * (has_region or not shown)
    compile(public := without_hidden(text), "", "exec")
    assert "secret" not in public and public.count("shown") == text.count("shown")
    assert without_hidden(text, blank=True).count("\n") == text.count("\n")


@pytest.mark.parametrize("space, end", [(" ", "\r\n"), (" ", "\r"), ("\N{NO-BREAK SPACE}", "\n")])
def test_a_hidden_region_is_found_however_it_was_typed(space, end):
    text = "é = 1\n# BEGIN HIDDEN TESTS\nsecret()\n# end hidden tests\n".replace(" ", space).replace(
        "\n", end
    )
    assert handed_out(text.encode(), "").decode() == f"é{space}={space}1\n"


def test_a_part_file_changes_a_hint(tmp_path):
    draft = Draft(tmp_path / "lesson")
    draft.write(
        "parts/week.toml", 'tasks = ["vectors"]\nhints = { row_lengths = ["Think of Pythagoras."] }\n'
    )
    lesson = load_lesson(draft.root, "week")
    assert lesson.task("row_lengths").hints == ["Think of Pythagoras."]
    assert lesson.task("unit_rows").hints == draft.load().task("unit_rows").hints


def test_tests_in_a_folder_with_a_dot_in_its_name_are_taken(tmp_path):
    files = {"a.py": "def f(): return 1", "v1.0/test_a.py": "import a\ndef test(): assert a.f() == 1"}
    assert Modules(written(tmp_path, files), None).draft.table["tests_at"] == "tests"
