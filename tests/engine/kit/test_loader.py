"""Loading the same text twice, and the lines that only IPython understands."""

import pytest

from grader.kit.loader.cells import plain_python
from grader.kit.loader.outline import NOTEBOOK, TaskOutline
from grader.kit.loader.work import Work


def test_two_loads_share_a_parse_but_no_state():
    cells = ["1", "2", "seen: Missing = [__, _]", "def f(x: Missing):\n    seen.append(x)\n    return seen"]
    sources = {NOTEBOOK: [(f"cell {number}", text) for number, text in enumerate(cells)]}
    assert [Work(sources, [TaskOutline("m.f")]).find("f")(x) for x in (3, 4)] == [[1, 2, 3], [1, 2, 4]]


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("%run ./lib/tools.py", "from lib.tools import *"),
        ("if x:\n  %run tools", "if x:\n  pass"),
        ("if x:\n  y = %time f(1,\n2)", "if x:\n  y = f(1,\n2)"),
        ("!pip install \\\n  torch\nnames = !ls", "pass\n\nnames = []"),
        ("x = (5\n% 2)\nx?", "x = (5\n% 2)\npass"),
        ("%cd /content/drive\ncd = 3", "pass\ncd = 3"),
    ],
)
def test_a_magic_becomes_python_on_the_same_lines(cell, python):
    assert plain_python(cell) == python
