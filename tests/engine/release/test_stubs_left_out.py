"""What is handed out when lesson.toml leaves tasks out."""

import ast
import re
import shutil

import pytest

from grader.cli.authoring import stubs
from grader.lesson import DEFAULT_LESSON, load_lesson
from grader.lesson.selection import select
from grader.release.stubs import stale_stubs, stub_files, without_dropped_rows

from ..support.authoring import Draft

AFFINE = "return torch.matmul(x, W.T) + b"


@pytest.fixture
def draft(tmp_path):
    return Draft(tmp_path / "lesson")


def handout(draft):
    return {name: content.decode() for name, content in stub_files(draft.load()).items()}


def test_what_a_remaining_task_builds_on_is_handed_out_as_working_code(draft):
    draft.leave_out("vectors")
    selection = select(draft.load())
    assert (selection.supplied, selection.dropped) == (["vectors.row_lengths", "vectors.unit_rows"], [])
    assert list(selection.solutions) == ["vectors", "layers"]
    assert handout(draft)["vectors.py"] == re.sub(r".*SOLUTION\n", "", draft.read("solutions/vectors.py"))


def test_needs_supplies_a_task_too_and_its_module_holds_nothing_else(draft):
    draft.leave_out("layers")
    draft.edit("lesson.toml", "points = 2", 'points = 2\nneeds = ["layers.affine"]')
    draft.append("solutions/layers.py", '\n\nif __name__ == "__main__":\n    print("trial")\n')
    text = handout(draft)["layers.py"]
    assert text.endswith(f"{AFFINE}\n") and "cosines" not in text and "import unit_rows" in text
    assert draft.load().explanations == []


def test_what_nothing_builds_on_goes_with_its_imports_and_its_module(draft):
    draft.leave_out("vectors", "cosines")
    files = handout(draft)
    assert set(files) == {"__init__.py", "layers.py"}
    assert "from torch import Tensor\n\n\ndef affine" in files["layers.py"]
    assert '("layers.affine")\n\n\n# In a sentence' in files["layers.py"]


@pytest.mark.parametrize(
    ("written", "left"),
    [
        (
            "from .vectors import (\n    row_lengths as r,\n    unit_rows,\n)",
            ["from .vectors import row_lengths as r"],
        ),
        ("from .vectors import *", ["from .vectors import *"]),
        ("from exercises.vectors import unit_rows", []),
    ],
)
def test_an_import_keeps_the_names_that_remain(draft, written, left):
    draft.edit("solutions/layers.py", "from .vectors import unit_rows", written)
    draft.leave_out("unit_rows", "cosines")
    assert re.findall(r"from \S*vectors.*", handout(draft)["layers.py"]) == left


def test_code_that_cannot_run_without_a_dropped_task_goes_too(draft):
    more = "\n\ndef demo():\n    return unit_rows(1)\n\n\nSHOWN = demo()\nKEPT = 1\nprint(SHOWN)\n"
    draft.append("solutions/vectors.py", more)
    draft.leave_out("unit_rows", "layers")
    body = ast.parse(handout(draft)["vectors.py"]).body
    assert body[-2].name == "row_lengths" and ast.unparse(body[-1]) == "KEPT = 1"


def test_a_variable_named_like_a_task_does_not_hand_its_solution_out(draft):
    draft.edit("solutions/layers.py", AFFINE, "unit_rows = x @ W.T\n    return unit_rows + b")
    draft.leave_out("vectors", "cosines")
    assert select(draft.load()).supplied == []


def test_a_given_file_cannot_import_a_dropped_task(draft):
    draft.write("solutions/lab/plot.py", "import math\nfrom ..layers import cosines\n")
    draft.edit("lesson.toml", "given = []", 'given = ["lab"]')
    draft.leave_out("cosines")
    assert "which lesson.toml leaves out" in draft.refusal(select, "solutions/lab/plot.py", "cosines")


def test_grader_stubs_catches_up_and_says_what_is_left_out(draft, capsys):
    stubs(draft.root)
    draft.leave_out("row_lengths", "layers")
    draft.write("exercises/mine.py", "")
    capsys.readouterr()
    stubs(draft.root)
    assert capsys.readouterr().out.splitlines() == [
        "Removed exercises/layers.py",
        "exercises/mine.py comes from no solution: delete it.",
        "Wrote exercises/vectors.py",
        "Tasks: 1. Points: 2.",
        "Not in lesson.toml, and handed out as working code: vectors.row_lengths.",
        "Not in lesson.toml, and not handed out: layers.*.",
        "prose/handout.md:3 still mentions layers.py.",
    ]
    assert stale_stubs(draft.load()) == ["mine.py"]


def test_the_handout_loses_the_rows_of_dropped_modules(draft):
    draft.leave_out("layers")
    kept = "| file | about |\n| `vectors.py` | comes before `layers.py` |\n"
    assert without_dropped_rows(kept + "| `layers.py` | products |\n", select(draft.load())) == kept


@pytest.fixture(scope="module")
def default_solutions(tmp_path_factory):
    """One copy, so that each module is parsed once."""
    root = tmp_path_factory.mktemp("default")
    shutil.copytree(DEFAULT_LESSON / "solutions", root / "solutions")
    return Draft(root, source=None)


@pytest.mark.parametrize("module", load_lesson().modules)
def test_any_one_module_of_the_default_lesson_can_stand_alone(default_solutions, module):
    draft = default_solutions
    shutil.copy(DEFAULT_LESSON / "lesson.toml", draft.root)
    draft.leave_out(*set(draft.load().modules) - {module})
    selection = select(draft.load())
    trees = {name: ast.parse(item.source()) for name, item in selection.solutions.items()}
    defined = {
        f"{name}.{node.name}" for name, tree in trees.items() for node in tree.body if hasattr(node, "name")
    }
    imported = {
        f"{node.module}.{alias.name}"
        for tree in trees.values()
        for node in tree.body
        if isinstance(node, ast.ImportFrom) and node.level and node.module in selection.written
        for alias in node.names
    }
    assert imported <= defined
    assert defined & {*selection.left_out} == {*selection.supplied}
