"""A lesson of three tasks for the tests of intake, with its worked files and their stubs."""

from pathlib import Path

from grader.intake.notebooks import notebook_cells
from grader.kit.loader.cells import cell_pieces
from grader.lesson import Lesson, load_lesson

from .downloads import write

CELLS = "def step(x):\n    return x + 1\n\n\ndef gate(x):\n    return x * 2\n"
MEMORY = "class Reader:\n    def forward(self, x):\n        return x\n"
GIVEN = "SIZE = 3\n"
CELLS_STUB = '''def step(
    x,
):
    """Return the next.

def not_a_definition(): an example
    """
    raise NotImplementedError("cells.step")


def gate(x):
    raise NotImplementedError("cells.gate")
'''
CELLS_HALF = CELLS_STUB.replace('raise NotImplementedError("cells.step")', "return x + 1")
MEMORY_STUB = """class Reader(Base):
    def __init__(self):
        super().__init__()
        raise NotImplementedError("memory.Reader")
"""


def notebook_pieces(text: str | bytes) -> list[tuple[str, str]]:
    return cell_pieces(notebook_cells(text.encode() if isinstance(text, str) else text))


def make_lesson(folder: Path) -> Lesson:
    tasks = ("cells.step", "cells.gate", "memory.Reader")
    manifest = 'name = "tiny"\ntitle = "Tiny"\ngiven = ["given.py"]\n' + "".join(
        f'[[tasks]]\nid = "{task}"\npoints = 1\nhints = ["Think."]\n' for task in tasks
    )
    solutions = {"__init__.py": '"""Tiny."""\n', "cells.py": CELLS, "memory.py": MEMORY, "given.py": GIVEN}
    write(folder / "solutions", solutions)
    return load_lesson(write(folder, {"lesson.toml": manifest}))
