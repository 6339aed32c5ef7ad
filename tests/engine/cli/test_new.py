"""`grader new`, and the life of a lesson that it wrote."""

import re
import subprocess
import sys

import pytest

from grader.cli.authoring import new
from grader.errors import InputError
from grader.grading.grader import Grader
from grader.intake.submission import Submission
from grader.kit.loader.outline import NOTEBOOK
from grader.lesson import DEFAULT_LESSON, load_lesson
from grader.release.folder import folder_files
from grader.release.stubs import stale_stubs
from grader.release.writing import write_files
from grader.verify.leaks import find_leaks
from grader.verify.stamp import needs_verifying

from ..support.authoring import Draft

ROW_LENGTHS = "import torch\ndef row_lengths(x):\n    return (x * x).sum(1) ** 0.5\n"
COSINES = "def cosines(x, y):\n    return unit_rows(x) @ unit_rows(y).T\n"
IMPORT = "from .vectors import unit_rows\n"


def run(*arguments, cwd):
    return subprocess.run([sys.executable, "-m", *arguments], cwd=cwd, capture_output=True, text=True)


def follow_the_guide(draft, section):
    """Make the edits that a section of the authors' guide shows, and count them."""
    guide = (
        (DEFAULT_LESSON / "docs/authors.md").read_text().partition(f"## {section}")[2].partition("\n## ")[0]
    )
    edits = re.findall(r"in `([\w/.]+)`[^`]*```\w+\n(.*?)```", guide, re.DOTALL)
    for name, text in edits:
        draft.write(name, (draft.read(name) + "\n\n" if (draft.root / name).exists() else "") + text)
    return len(edits)


@pytest.mark.long
def test_the_guides_shortest_lesson_passes_verify_and_is_told_what_is_unproven(tmp_path):
    draft = Draft(tmp_path / "means", source=None)
    assert follow_the_guide(draft, "The shortest lesson") == 3
    assert needs_verifying(draft.load())
    verified = run("grader", "verify", "--lesson", "means", "--jobs", "1", cwd=tmp_path)
    assert verified.returncode == 0, verified.stdout + verified.stderr
    said = " ".join(verified.stdout.split())
    assert re.search(r"unexplained center [1-9]", said) and "there are no hidden tests" in said
    assert "UNPROVEN center: no wrong answer is catalogued" in said
    assert not needs_verifying(draft.load())


@pytest.mark.long
def test_a_new_lesson_passes_verify_and_no_mutant_survives_its_tests(tmp_path):
    new(tmp_path / "demo")
    assert stale_stubs(load_lesson(tmp_path / "demo")) == []
    verified = run("grader", "verify", "--lesson", "demo", "--jobs", "1", "--mutate", cwd=tmp_path)
    assert verified.returncode == 0, verified.stdout + verified.stderr


@pytest.mark.parametrize(
    ("folder", "name"), [("week-3", "week-3"), ('_My "best" one', "My-best-one"), ("课", "lesson")]
)
def test_it_is_named_after_its_folder(tmp_path, folder, name):
    new(tmp_path / folder)
    assert load_lesson(tmp_path / folder).name == name


def test_it_never_overwrites(tmp_path):
    (tmp_path / "lesson.toml").write_text("mine")
    for target in (tmp_path, tmp_path / "lesson.toml"):
        with pytest.raises(InputError, match="already exists"):
            new(target)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("lesson.toml", "mine")]


def test_an_unknown_source_writes_nothing(tmp_path):
    with pytest.raises(InputError, match=f"--from takes {load_lesson().name}, or the path of a lesson"):
        new(tmp_path / "copy", "other")
    assert list(tmp_path.iterdir()) == []


def test_a_copy_is_the_whole_lesson_and_nothing_else(tmp_path):
    new(tmp_path, load_lesson().name)
    copy = load_lesson(tmp_path)
    assert copy.digest() == load_lesson().digest() and stale_stubs(copy) == []
    assert {path.name for path in tmp_path.iterdir()} == {
        "lesson.toml",
        "rubrics.toml",
        "solutions",
        "exercises",
        "prose",
        "tests",
    }
    assert {path.name for path in (tmp_path / "tests").iterdir()} == {"__init__.py", "public", "hidden"}


@pytest.fixture(scope="module")
def shortened(tmp_path_factory):
    """affine is dropped, and unit_rows is supplied: it lies between two tasks that remain."""
    draft = Draft(tmp_path_factory.mktemp("shortened") / "lesson")
    draft.leave_out("unit_rows", "affine")
    draft.edit("lesson.toml", "points = 3", 'points = 8\nneeds = ["vectors.unit_rows"]')
    draft.write("tests/public/probes.py", "def own(task, x):\n    return task(x=task['unit_rows'](x), y=x)\n")
    for side in ("public", "hidden"):
        draft.append(
            f"tests/{side}/test_layers.py",
            f"""
from grader.kit.api import listed
from {"." if side == "public" else "..public"} import probes
@check("layers.cosines", listed(inputs.nonzero_rows, n=[2], d=[3]))
def test_own(student, case):
    student.agrees(case, probes.own)
""",
        )
    with Grader(draft.load()) as grader:
        yield grader


def grade(grader, **texts):
    modules = {name: [(f"{name}.py", text)] for name, text in texts.items()}
    return grader.grade(Submission(student="s001", modules=modules))


@pytest.mark.parametrize(
    "copy",
    ["", "def unit_rows(x):\n    return x\n", "def unit_rows(x:\n"],
    ids=["missing", "wrong", "unreadable"],
)
def test_supplied_code_is_there_whatever_the_student_did_to_it(shortened, copy):
    folder = grade(shortened, vectors=ROW_LENGTHS + copy, layers=IMPORT + COSINES)
    notebook = grade(shortened, **{NOTEBOOK: ROW_LENGTHS + copy + COSINES})
    for result in (folder, notebook):
        assert (result.score, result.max_score) == (10, 10)
        assert [task.stand_ins for task in result.tasks] == [[], []]


@pytest.mark.parametrize(
    "vectors", [{}, {"vectors": ROW_LENGTHS.replace("0.5", "1")}], ids=["missing", "wrong"]
)
def test_a_stand_in_reaches_through_supplied_code(shortened, vectors):
    result = grade(shortened, layers=IMPORT + COSINES, **vectors)
    assert [task.score for task in result.tasks] == [0, 8]
    assert result.tasks[1].stand_ins == ["vectors.row_lengths"]


def test_the_leak_check_guards_what_is_dropped_and_not_what_is_supplied(shortened):
    files = folder_files(shortened.suite)
    assert b"return x / row_lengths(x)" in files["exercises/vectors.py"]
    assert find_leaks(shortened.suite, files) == []
    leaky = {"notes.txt": (shortened.lesson.root / "solutions/layers.py").read_bytes()}
    assert "notes.txt holds the solution of layers.affine." in find_leaks(shortened.suite, leaky)


def test_a_students_pytest_runs_the_remaining_tasks_only(shortened, tmp_path):
    write_files(tmp_path, folder_files(shortened.suite))
    for name, solution in shortened.suite.solutions.items():
        (tmp_path / f"exercises/{name}.py").write_text(solution.text)
    tested = run("pytest", cwd=tmp_path)
    assert tested.returncode == 0, tested.stdout + tested.stderr
    assert "cosines" in tested.stdout and not re.search("affine|unit_rows", tested.stdout)
