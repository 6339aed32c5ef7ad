"""Notebooks: their cells, and IPython's syntax."""

import json

import pytest

from grader.errors import InputError

from ..support.downloads import notebook
from ..support.intake_lesson import notebook_pieces


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("%matplotlib inline\nx = 1", "pass\nx = 1"),
        ("if colab:\n    !pip install it's\nx = 1", "if colab:\n    pass\nx = 1"),
        ("!pip install a \\\n  b\nx = 1", "pass\n\nx = 1"),
        ("files = !ls (\na, b = %sx ls\nx = 1", "files = []\na, b = []\nx = 1"),
        ("torch.cat?\n??torch.cat\ntorch.*cat*??", "pass\npass\npass"),
        ("pip install torch", "pass"),
        ("%time y = f(1,\n  2)\nz = %time g()", "y = f(1,\n  2)\nz = g()"),
        ("%%time\nx = 1\n!ls", "\nx = 1\npass"),
        ("# title\n\n%%capture out\nx = 1", "# title\n\n\nx = 1"),
        ("%%writefile cells.py\nx = 1", "\nx = 1"),
        ("%%writefile notes.txt\nx = 1", "\n"),
        (">>> def f():\n...     return 1", "def f():\n    return 1"),
        ("In [3]: def f():\n   ...:     return 1", "def f():\n    return 1"),
        ("%cd /content/drive\n%cd ..", "pass\npass"),
        ("%run tools.py", "from tools import *"),
        ("%%bash\nx=1\nls", "\n\n"),
        ("  def f():\n      return 1", "def f():\n    return 1"),
        ("x = 1\r\n%ls\r\n", "x = 1\npass\n"),
        ("x = '('  # it's [\n%ls", "x = '('  # it's [\npass"),
    ],
)
def test_ipython_lines_become_harmless_in_place(cell, python):
    assert notebook_pieces(notebook(cell)) == [("cell 1", python)]


@pytest.mark.parametrize(
    "cell",
    [
        "x = (7\n     % 2)",
        "x = (a\n  != b)",
        "x = 7 \\\n  % 2",
        'doc = """\n%time\n!ls\nwhy?\n"""',
        "doc = '''a \\''' b\n!ls'''",
        "x = 1  # why?",
        "x %= 2\ny = x != 3\nx != y",
        "text = 'a = !b'",
        "cd = 3\nls = cd % 2\npip = ls",
        "    # a comment\nif x:\n    y = 1",
    ],
)
def test_python_is_left_alone(cell):
    assert notebook_pieces(notebook(cell)) == [("cell 1", cell)]


def test_mangled_cells_cost_nothing():
    cells = [
        {"cell_type": "markdown", "source": "Words"},
        {"cell_type": "code", "id": "same", "metadata": None, "source": "a = 1"},
        None,
        {"id": "same", "metadata": {"tags": 3}, "source": ["b = 2\n", None, "c = '\ud800'"]},
        {"cell_type": "code", "source": None, "outputs": [float("nan")]},
    ]
    assert notebook_pieces(json.dumps({"cells": cells})) == [
        ("cell 2", "a = 1"),
        ("cell 4", "b = 2\nc = '?'"),
    ]


def test_the_kits_cell_is_left_out_only_with_both_marks():
    tagged = {"cell_type": "code", "metadata": {"tags": ["kit"]}}
    cells = [
        tagged | {"source": "# kit: set-up\na = 1"},
        tagged | {"source": "b = 2"},
        {"source": "# kit:\nc = 3"},
    ]
    assert [label for label, _ in notebook_pieces(json.dumps({"cells": cells}))] == ["cell 2", "cell 3"]


def test_the_old_format_is_read():
    old = {"worksheets": [{"cells": [{"cell_type": "code", "input": ["a = 1"]}]}]}
    assert notebook_pieces(json.dumps(old)) == [("cell 1", "a = 1")]


@pytest.mark.parametrize("text", ["\ufeff" + notebook("a = 1"), notebook("a = 1").encode("utf-16")])
def test_a_byte_order_mark_is_accepted(text):
    assert notebook_pieces(text) == [("cell 1", "a = 1")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param("", "it is empty", id="empty"),
        pytest.param("{", "damaged at line 1", id="cut off"),
        pytest.param("[]", "no list of cells", id="a list"),
        pytest.param(b'{"caf\xe9": 1}', "not UTF-8", id="latin-1"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("[" + "[]," * 1_000_000, "too much data", id="wide"),
        pytest.param(json.dumps({"cells": [0] * 5001}), "more than 5,000 cells", id="many cells"),
        pytest.param(notebook("#" * 2**20, "a"), "larger than the limit", id="much code"),
    ],
)
def test_what_is_no_notebook_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        notebook_pieces(text)


@pytest.mark.parametrize("kind", ["CODE", "code ", "", None, []])
def test_a_cell_of_no_known_type_is_taken_for_code(kind):
    cells = [{"cell_type": "raw", "source": "a = 1"}, {"cell_type": kind, "source": "b = 2"}]
    assert notebook_pieces(json.dumps({"cells": cells})) == [("cell 2", "b = 2")]
