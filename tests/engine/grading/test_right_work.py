"""What passed for the student passes in grading. Every submission here is synthetic."""

import json
import subprocess
import sys

import pytest

from grader.grading.grader import Grader
from grader.intake import read_submission
from grader.lesson import DEFAULT_LESSON, load_lesson

from ..support.downloads import write
from ..support.handing_in import (
    AFFINE,
    AFFINE_STUB,
    COSINES,
    FULL,
    PROOF,
    WORK,
    grade_files,
    in_cells,
    in_layers,
    make_lesson,
    notebook,
)
from ..support.small import VECTORS, task


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with Grader(make_lesson(tmp_path_factory.mktemp("small") / "lesson")) as opened:
        yield opened


@pytest.fixture
def grade(grader, tmp_path):
    return lambda files, **options: grade_files(grader, tmp_path / "s1", files, **options)


def affine(*lines, factor="1"):
    """A right answer, if `factor` is 1 after the lines have run."""
    return "def affine(x, W, b):\n" + "".join(
        f"    {line}\n" for line in [*lines, f"return x @ W.T + b * {factor}"]
    )


SCALED = affine(factor="SCALE")
HERE = "from pathlib import Path\nHERE = Path(__file__).parent\n"

NOTEBOOKS = {
    "display": [affine("display(x.shape)")],
    "get_ipython": [affine("get_ipython().run_line_magic('pwd', '')")],
    "the task's name is reused": [AFFINE, "affine = torch.nn.Linear(1, 16)"],
    "the task's name is reused in its own cell": [AFFINE + "affine = torch.nn.Linear(1, 16)"],
    "the task's name is a loop's variable": [AFFINE, "for affine in (abs, len): pass"],
    "a constant is set again": ["SCALE = 1", SCALED, "SCALE = 3"],
    "a constant is deleted": ["SCALE = 1", SCALED, "del SCALE"],
    "a constant is set by a function": [
        "SCALE = 1",
        SCALED,
        "def f():\n    global SCALE\n    SCALE = 2\nf()",
    ],
    "a table is changed in place": ["T = {'s': 1}", affine(factor="T['s']"), "T.update(s=2)"],
    "a helper is defined twice": ["def one(): return 1", affine(factor="one()"), "def one(): return 2"],
    "a helper is mended later": ["def one(): return 2", affine(factor="one()"), "def one(): return 1"],
    "a helper comes later, as does a change": [
        "SCALE = 1",
        affine(factor="one()"),
        "def one(): return SCALE",
        "SCALE = 2",
    ],
    "a built-in is hidden": [affine(factor="sum([1])"), "sum = 0"],
    "a star import hides a built-in": [
        affine(factor="max(0, 1)"),
        "from numpy import *\nfrom torch import *",
    ],
    "a constant under the main guard": [
        "if __name__ == '__main__':\n    SCALE = 1\n    kit.check('x')",
        SCALED,
    ],
    "a table is filled under the main guard": [
        "T = []\nif '__main__' == __name__:\n    one = 1\n    for _ in range(2): T.append(one)",
        affine(factor="T[1]"),
    ],
    "a cell writes a helper": ["%%writefile tools.py\nONE = 1", "import tools", affine(factor="tools.ONE")],
    "a cell writes a data file": ["%%writefile one.txt\n1", affine(factor="int(open('one.txt').read())")],
    "a reset is run before the cells above it": [
        "SCALE = 1",
        "%reset -f",
        "TWICE = SCALE",
        affine(factor="TWICE"),
    ],
    "a magic sets a variable": ["import os\n%env ONE=1", affine(factor="int(os.environ['ONE'])")],
}

ANNOTATED = """from dataclasses import dataclass, fields
@dataclass
class Settings:
    scale: int = 1
    other: NeverImported = None
def helper(x: float, y: Nor[This]) -> None: pass
"""
MODULES = {
    "data beside the module": in_layers(HERE + affine(factor="int((HERE / 'one.txt').read_text())"))
    | {"one.txt": "1"},
    "data in the working folder": {
        f"handout/exercises/{name}": text
        for name, text in in_layers("SCALE = int(open('data/one.csv').read())\n" + SCALED).items()
    }
    | {"handout/data/one.csv": "1"},
    "data as a resource": in_layers(
        "from importlib.resources import files\n"
        + affine(factor="int((files(__package__) / 'one').read_text())")
    )
    | {"one": "1"},
    "a helper on the path": in_layers(
        HERE + "import sys\nsys.path.append(str(HERE))\nfrom tools import SCALE\n" + SCALED
    )
    | {"tools.py": "from .vectors import unit_rows\nSCALE = 1"},
    "a checkpoint is saved and copied": in_layers(
        HERE
        + "import shutil\n"
        + affine(
            "torch.save(W, HERE / 'last.pt')",
            "shutil.copy(HERE / 'last.pt', HERE / 'best.pt')",
            "shutil.copy2(HERE / 'best.pt', 'best.pt')",
            "(HERE / 'done').touch()",
            factor="int(torch.equal(torch.load('best.pt'), W) and (HERE / 'done').exists())",
        )
    ),
    "a script": in_layers("@torch.jit.script\n" + AFFINE),
    "a script is saved and loaded": in_layers(
        "net = torch.jit.script(torch.nn.Identity())\ntorch.jit.save(net, 'net.pt')\n"
        + affine("x = torch.jit.load('net.pt')(net(x))")
    ),
    "annotations are objects": in_layers(
        ANNOTATED
        + affine(factor="(fields(Settings)[0].type is int and helper.__annotations__['x'] is float)")
    ),
    "annotations are postponed on request": in_layers(
        "from __future__ import annotations\ndef f(x: int): pass\n"
        + affine(factor="(f.__annotations__['x'] == 'int')")
    ),
    "types that were never imported": in_layers(
        "SCALE: Final = 1\n"
        + affine("def inner(y: List[Foo]) -> Bar: return y", factor="inner(SCALE)").replace(
            "(x,", "(x: NDArray,"
        )
    ),
    "two notebooks": {"a.ipynb": notebook(VECTORS, AFFINE_STUB, PROOF), "b.ipynb": notebook(AFFINE, COSINES)},
    "a notebook runs a helper": in_cells("%run tools.py", SCALED) | {"tools.py": "SCALE = 1"},
    "a notebook runs another": in_cells("%run tools.ipynb", SCALED) | {"tools.ipynb": notebook("SCALE = 1")},
}
RIGHT = {name: in_cells(*cells) for name, cells in NOTEBOOKS.items()} | MODULES


@pytest.mark.parametrize("habit", RIGHT)
def test_right_work_earns_full_marks_and_needs_nobody(grade, habit):
    result = grade(RIGHT[habit], only=["layers.affine"])
    assert (task(result, "affine").message, result.score, result.attention) == ("", 3, [])


def test_each_task_comes_from_the_notebook_that_answers_it(grade):
    assert grade(RIGHT["two notebooks"]).score == FULL


def test_the_cell_that_rebound_a_name_is_named(grade):
    assert grade(RIGHT["a constant is set again"]).load_notes == [
        "affine was graded as it stood after its own cell. Changed later: SCALE at cell 6, line 1."
    ]


@pytest.mark.parametrize(
    "files",
    [
        pytest.param(in_cells(AFFINE, affine(factor="2")), id="the last definition is the answer"),
        pytest.param(
            in_cells("SCALE = 1", "SCALE = 2", SCALED, "SCALE = 3"), id="right only before its cell"
        ),
        pytest.param(
            in_layers("SCALE = 1\n" + SCALED + "SCALE = 3"), id="in a module the last binding counts"
        ),
        pytest.param(
            in_layers("if __name__ == '__main__': SCALE = 1\n" + SCALED), id="a module's main guard"
        ),
    ],
)
def test_wrong_work_gains_nothing_and_needs_nobody(grade, files):
    result = grade(files, explain=False)
    assert (task(result, "affine").status, result.attention) == ("failed", [])


def test_a_wrong_answer_is_explained_by_its_own_fault_and_not_by_a_later_cell(grade):
    failed = task(grade(in_cells(affine(factor="sum([2])"), "sum = 0")), "affine")
    assert "differs" in failed.message and "TypeError" not in failed.message


def test_a_script_cannot_hide_a_ready_made_function(grade):
    scripted = (
        "import torch\n@torch.jit.script\ndef norm(x):\n    return torch.linalg.vector_norm(x, 2, [1])\n"
    )
    vectors = scripted + VECTORS.replace("torch.sqrt((x * x).sum(1))", "norm(x)")
    assert "written out" in task(grade(WORK | {"vectors.py": vectors}), "row_lengths").message


def test_a_default_dtype_is_undone_with_a_note(grade):
    result = grade(
        in_layers("torch.set_default_dtype(torch.float64)\n" + affine("x = x @ torch.eye(x.shape[1])"))
    )
    assert (result.score, result.attention) == (FULL, [])
    assert result.load_notes == [
        "layers.py, line 3 sets the default dtype to torch.float64. "
        "That was undone: tasks run with torch's defaults."
    ]


def test_each_task_finds_the_data_as_it_was_handed_in(grade):
    spoils = VECTORS.replace("    return x /", "    open('one.txt', 'w').write('2')\n    return x /")
    files = in_layers(affine(factor="int(open('one.txt').read())")) | {"vectors.py": spoils, "one.txt": "1"}
    assert grade(files).score == FULL


def test_the_digest_covers_data_attachments_and_text_cells(grader, tmp_path):
    changes = [{}, {"one.txt": "1"}, {"one.txt": "2"}, {"proof.pdf": "1"}, {"proof.pdf": "2"}, {"a.rar": ""}]
    folders = [write(tmp_path / str(at), WORK | change) for at, change in enumerate(changes)]
    assert len({read_submission(folder, grader.lesson).digest() for folder in folders}) == len(changes)


def test_the_students_own_loader_agrees(tmp_path):
    """In a process of its own, since it has to run beside the data."""
    code = """if True:
        import json, os, sys, torch
        from pathlib import Path
        from grader.kit.loader.files import read_sources
        from grader.kit.loader.outline import TaskOutline
        from grader.kit.loader.work import Options, Work
        for folder in map(Path, sys.argv[1:]):
            os.chdir(folder.parent)
            work = Work(read_sources(folder), [TaskOutline("layers.affine")], Options(folder=folder))
            print(work.find("affine")(torch.ones(1, 1), torch.ones(1, 1), torch.ones(1)).item())
    """
    flat = [files for files in MODULES.values() if "layers.py" in files]
    folders = [write(tmp_path / str(at) / "exercises", files) for at, files in enumerate(flat)]
    printed = subprocess.check_output([sys.executable, "-c", code, *folders], text=True)
    assert list(map(json.loads, printed.split())) == [2.0] * len(flat)


@pytest.mark.long
def test_the_same_habits_in_the_real_lesson(tmp_path):
    lesson = load_lesson(DEFAULT_LESSON)
    files = {f"{name}.py": (DEFAULT_LESSON / f"solutions/{name}.py").read_text() for name in lesson.modules}
    cells = [files["cells.py"], "lstm_cell = nn.LSTMCell(1, 16)"]
    scripted = files["ex3_memory.py"].replace("train_reader(model,", "train_reader(torch.jit.script(model),")
    assert scripted != files["ex3_memory.py"]
    work = {name: text for name, text in files.items() if name != "cells.py"}
    work |= {"lab.ipynb": notebook(*cells), "ex3_memory.py": scripted}
    with Grader(lesson) as grader:
        result = grade_files(grader, tmp_path / "s1", work)
    assert (result.score, result.attention) == (100, [])
