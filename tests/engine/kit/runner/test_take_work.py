"""Taking work into a corrected handout."""

import ast
import json
import random
import zipfile
from pathlib import Path

import pytest

from grader.kit.loader.outline import TaskOutline
from grader.kit.runner.local import Refusal
from grader.kit.runner.updating import merged, take_notebook
from grader.release.notebook import source_notebook

RELEASED = Path(__file__).parents[3] / "released"
NEW = '''"""Shapes."""

import math

SIDES = 4


def area(r, scale=1):
    """Return the area of a circle."""
    raise NotImplementedError("shapes.area")


def added(x):
    raise NotImplementedError("shapes.added")


class Box:
    def volume(self):
        """In litres."""
        raise NotImplementedError("shapes.Box")


WHY = ""

if __name__ == "__main__":
    print("given")
'''
OWN = '''"""Shapes."""
SIDES = 3
def helper(r):  # mine
\treturn r * r
def area(r):
\t"""Return the area of a square."""
\treturn 3.14 * helper(r)  # close enough
class Box:
  def volume(self):
    raise NotImplementedError("shapes.Box")
WHY = "Because."
if __name__ == "__main__":
    print(area(2))
'''


def merge(own):
    return merged(
        own, NEW, [TaskOutline(f"shapes.{name}", explanations=["WHY"]) for name in ("area", "added", "Box")]
    )


def test_the_students_lines_stay_and_the_handouts_corrections_arrive():
    text, notes = merge(OWN)
    assert ast.get_docstring(ast.parse(text)) == "Shapes."
    kept = [
        "def helper(r):  # mine",
        "\treturn 3.14 * helper(r)  # close enough",
        '"Because."',
        "print(area(2))",
    ]
    arrived = ["import math", "SIDES = 4", '\t"""Return the area of a circle."""', "def added", "In litres."]
    arrived.append('print("given")')
    assert [part for part in kept + arrived if part not in text] == []
    assert [part for part in ("SIDES = 3", "square", 'WHY = ""') if part in text] == []
    assert notes == [
        "SIDES is given code, and is now the new handout's.",
        "The description of area has changed. Read it again.",
        "Change area to begin: def area(r, scale=1)",
        "added is new.",
    ]


def test_an_unchanged_handout_changes_nothing():
    own = NEW.replace('raise NotImplementedError("shapes.area")', "return math.pi * r**2 * scale")
    assert merge(own) == (own, [])


@pytest.mark.parametrize(
    "begun",
    [
        "def area(r):\n    return (r *\n",
        "def area(r):\n    # first square it\n    raise NotImplementedError()\n",
        "SIDES = 3; mine = 2\n",
    ],
)
def test_half_done_work_is_kept(begun):
    text, _ = merge(begun)
    assert begun.strip() in text and text.count("def area") == 1


def test_no_line_of_the_students_is_lost_wherever_it_stands():
    choose = random.Random(0)
    blocks = [ast.get_source_segment(OWN, node) for node in ast.parse(OWN).body]
    for _ in range(200):
        own = [*choose.sample(blocks, choose.randint(0, len(blocks))), "mine = [\n    1]", "# note"]
        choose.shuffle(own)
        text, _ = merge("\n".join(own))
        theirs = [line for line in "\n".join(own).split("\n") if line not in OWN.split("\n")[:2]]
        lost = {line for line in theirs if line not in text.split("\n")}
        assert all("square" in line or "volume" in line or "NotImpl" in line for line in lost), text
        assert {"area", "added", "Box"} <= {getattr(node, "name", "") for node in ast.parse(text).body}
        assert merge(text)[0] == text


def test_a_folder_of_the_first_release_comes_along_and_is_left_as_it_was(folder, tmp_path):
    zipfile.ZipFile(RELEASED / "folder.zip").extractall(tmp_path)
    old = tmp_path / "folder"
    for name in ("exercises/notes.txt", "results/run.json", "tests/test_mine.py", "env/pyvenv.cfg"):
        (old / name).parent.mkdir(exist_ok=True)
        (old / name).write_text("")
    layers = old / "exercises/layers.py"
    layers.write_bytes(b"\xef\xbb\xbf" + layers.read_bytes().replace(b"\n", b"  # caf\xe9\r\n"))
    before = {path: path.read_bytes() for path in old.rglob("*") if path.is_file()}
    status, screen = folder.take_work("../folder")
    assert status == 0, screen
    assert "Also copied: exercises/notes.txt, results/run.json, tests/test_mine.py\n" in screen
    assert {path: path.read_bytes() for path in old.rglob("*") if path.is_file()} == before
    assert "Tasks: 3 passed, 1 failed" in folder.pytest()[1]
    status, screen = folder.take_work(old)
    assert status == 2 and "already holds work on row_lengths" in screen


def test_a_wrong_folder_is_refused(folder):
    assert "holds none of this lesson's files" in folder.take_work("nowhere")[1]


@pytest.fixture
def notebooks(suite, tmp_path):
    """A student's notebook from the first release, and today's with nothing filled in."""
    course = zipfile.ZipFile(RELEASED / "course.zip")
    old = json.loads(
        course.read(
            next(name for name in course.namelist() if "submitted/s01" in name and name.endswith(".ipynb"))
        )
    )
    new = source_notebook(suite)
    for cell in new.cells:
        if "# BEGIN SOLUTION" in cell.source and cell.source.startswith("def"):
            cell.source = cell.source.partition("# BEGIN")[0] + "raise NotImplementedError()"
    (tmp_path / "new.ipynb").write_text(json.dumps(new))
    return old, new


def test_a_notebook_of_the_first_release_comes_along(notebooks, suite, tmp_path):
    old, new = notebooks
    code = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    at = next(at for at, cell in enumerate(old["cells"]) if "def affine" in "".join(cell["source"]))
    stub = "".join(old["cells"][at]["source"])
    old["cells"][at]["source"] = stub.replace("raise NotImplementedError()", "return 1").replace("d_out", "m")
    everything = "".join(old["cells"][-1]["source"])
    old["cells"][at + 1 : at + 1] = [code | {"id": "a1", "source": "mine = 1"}]
    imports = next(cell for cell in old["cells"] if "".join(cell["source"]).startswith("import torch"))
    imports["source"] = "".join(imports["source"]) + "\nimport math"
    (tmp_path / "old.ipynb").write_text(json.dumps(old))
    said = take_notebook(tmp_path / "old.ipynb", tmp_path / "new.ipynb", suite.tasks)
    assert said.startswith("The description of affine has changed. Read it again.\nWrote new-updated.ipynb")
    cells = json.loads((tmp_path / "new-updated.ipynb").read_text())["cells"]
    own = [cell["source"] for cell in cells if not cell["id"].startswith("cell-")]
    assert own == ["import math", "mine = 1", everything]
    assert [cell["metadata"] for cell in cells if cell["id"].startswith("cell-")] == [
        c.metadata for c in new.cells
    ]
    sources = [cell["source"] for cell in cells]
    assert sources[sources.index("mine = 1") - 1] == stub.replace("raise NotImplementedError()", "return 1")
    with pytest.raises(Refusal, match="already exists"):
        take_notebook(tmp_path / "old.ipynb", tmp_path / "new.ipynb", suite.tasks)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "is not a notebook"), ('{"cells": [3]}', "is not a notebook"), ('{"cells": []}', "holds none")],
)
def test_a_wrong_notebook_is_refused(notebooks, suite, tmp_path, content, cause):
    (tmp_path / "old.ipynb").write_text(content)
    with pytest.raises(Refusal, match=cause):
        take_notebook(tmp_path / "old.ipynb", tmp_path / "new.ipynb", suite.tasks)
    assert not (tmp_path / "new-updated.ipynb").exists()


def test_a_class_keeps_the_students_methods_and_gets_the_given_and_the_new_ones():
    own = "class A:\n  def given(self):\n    return 1\n  def task(self):\n    return 'mine'\n"
    new = own.replace("  ", "    ").replace("1", "2").replace("return 'mine'", "raise NotImplementedError()")
    text, notes = merged(own, f"{new}    def more(self):\n        return 3\n", [TaskOutline("m.A.task")])
    exec(text, namespace := {})
    assert [getattr(namespace["A"](), name)() for name in ("given", "task", "more")] == [2, "mine", 3]
    assert notes == ["A.given is given code, and is now the new handout's.", "A.more is new."]
