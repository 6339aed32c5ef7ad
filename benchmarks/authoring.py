"""Count the lines that an author writes for three NumPy tasks, here and for nbgrader.

Every line that is not blank counts, docstrings, comments and markers included. The data file counts on
neither side. Each cell's kind, id and points, which are set in nbgrader's toolbar, are not counted.
"""

from pathlib import Path

import nbformat

HERE = Path(__file__).resolve().parent
LESSON = HERE.parent / "examples/softmax"
NOTEBOOK = HERE / "softmax_nbgrader.ipynb"
FILES = [
    "lesson.toml",
    "solutions/regression.py",
    "tests/public/test_regression.py",
    "tests/hidden/test_regression.py",
]


def count(text: str) -> int:
    # The lesson's other module is no part of the comparison.
    return sum(1 for line in text.splitlines() if line.strip() and 'id = "autodiff.' not in line)


def counts() -> tuple[dict[str, int], int]:
    ours = {name: count((LESSON / name).read_text(encoding="utf-8")) for name in FILES}
    return ours, sum(count(cell.source) for cell in nbformat.read(NOTEBOOK, 4).cells)


if __name__ == "__main__":
    ours, theirs = counts()
    for name, lines in ours.items():
        print(f"{lines:3} {name}")
    total = sum(ours.values())
    print(f"{total:3} in all, against {theirs} for nbgrader: {total / theirs:.2f} times")
