"""A synthetic nbgrader assignment of two notebooks, and students' copies of it."""

import nbformat
from nbformat import v4

from grader.lesson.notebooks import released


def _cell(source, id="", kind=v4.new_code_cell, points=None, **flags):
    about = (
        dict.fromkeys(["grade", "solution", "locked", "task"], False)
        | flags
        | {"schema_version": 3, "grade_id": id}
    )
    return kind(
        source.strip("\n"),
        metadata={"nbgrader": about | ({} if points is None else {"points": points})} if id else {},
    )


def _answer(id, source):
    return _cell(source, id, solution=True)


def _test(id, points, source):
    return _cell(source, id, points=points, grade=True, locked=True)


FIRST = [
    _cell("# Squares", kind=v4.new_markdown_cell),
    _cell(
        "%config Completer.use_jedi = False\n"
        "import numpy as np\n"
        "np.random.seed(4)\n"
        "TOLERANCE = 1e-6\n"
        "def gap(a, b):\n"
        "    return np.abs(a - b).max()",
        "set-up",
        locked=True,
    ),
    _answer(
        "squares",
        "def squares(n):\n"
        "    ### BEGIN SOLUTION\n"
        "    if n < 1:\n"
        "        raise ValueError\n"
        "    return [k**2 for k in range(1, n + 1)]\n"
        "    ### END SOLUTION",
    ),
    _test(
        "test-squares",
        2,
        "assert squares(2) == [1, 4]\n"
        "### BEGIN HIDDEN TESTS\n"
        "expected = [1, 4, 9, 16, 25, 36, 49]\n"
        "assert squares(7) == expected\n"
        "### END HIDDEN TESTS",
    ),
    _test(
        "test-refusal",
        1,
        "try:\n"
        "    squares(0)\n"
        "except ValueError:\n"
        "    pass\n"
        "else:\n"
        "    raise AssertionError('It must refuse 0.')",
    ),
    _answer(
        "total", "def total(n):\n    ### BEGIN SOLUTION\n    return sum(squares(n))\n    ### END SOLUTION"
    ),
    _test("test-total", 1, "size = 3\nassert total(size) == 14"),
    _test(
        "test-uses",
        0.5,
        "kept = squares\n"
        "del squares\n"
        "try:\n"
        "    total(1)\n"
        "except NameError:\n"
        "    pass\n"
        "else:\n"
        "    raise AssertionError\n"
        "finally:\n"
        "    squares = kept",
    ),
    _cell("data = np.random.rand(size)"),
    _answer("mean", "### BEGIN SOLUTION\nans = data.mean()\n### END SOLUTION"),
    _test("test-mean", 1, "assert 'ans' in globals() and gap(ans, 0.8289821) < TOLERANCE"),
    _answer("ranks", "ans = [2, 1, 3]"),
    _test(
        "test-ranks",
        3,
        "### BEGIN HIDDEN TESTS\nsum(a == b for a, b in zip(ans, [2, 1, 3]))\n### END HIDDEN TESTS",
    ),
    _cell("Because it is a sum.", "why", v4.new_markdown_cell, 2, grade=True, solution=True),
]
SECOND = [
    _answer(
        "load",
        "def load():\n"
        "    ### BEGIN SOLUTION\n"
        "    return int(open('data/number.txt').read())\n"
        "    ### END SOLUTION",
    ),
    _test(
        "test-load",
        1.5,
        "from unittest import mock\n"
        "assert load() == 12\n"
        "with mock.patch('__main__.int', float, create=True):\n"
        "    assert isinstance(load(), float)",
    ),
]
NOTEBOOKS = {"first.ipynb": FIRST, "part two.ipynb": SECOND}


def notebook(cells):
    return v4.new_notebook(
        cells=cells, metadata={"kernelspec": {"name": "python3", "display_name": "", "language": "python"}}
    )


def files(*edits, solved=True):
    """The source, or with `edits` a student's work: all answers but for these replacements."""
    texts = {"data/number.txt": "12"}
    for name, cells in NOTEBOOKS.items():
        texts[name] = nbformat.writes(book := notebook(cells))
        if edits or not solved:
            book = nbformat.reads(texts[name], 4)
            for cell in book.cells:
                is_kept = solved and cell.metadata.get("nbgrader", {}).get("solution")
                cell.source = cell.source if is_kept else released(cell, name)
                for old, new in edits:
                    cell.source = cell.source.replace(old, new)
            texts[name] = nbformat.writes(book)
    return texts


# For each student: the replacements, and what nbgrader gives for the seven test cells.
CLASS = {
    "right": ([("k**2", "k * k")], [2, 1, 1, 0.5, 1, 3, 1.5]),
    "cubes": ([("k**2", "k**3")], [0, 1, 0, 0.5, 1, 3, 1.5]),
    "alone": ([("sum(squares(n))", "n * (n + 1) * (2 * n + 1) // 6")], [2, 1, 1, 0, 1, 3, 1.5]),
    "global": ([("sum(squares(n))", "sum(squares(size))")], [2, 1, 1, 0.5, 1, 3, 1.5]),
    "partly": ([("ans = [2, 1, 3]", "ans = [2, 3, 1]"), ("n < 1", "n < 0")], [2, 0, 1, 0.5, 1, 1, 1.5]),
    "broken": ([("data.mean()", "data.mean("), ("int(open", "str(open")], [2, 1, 1, 0.5, 0, 3, 0]),
}
