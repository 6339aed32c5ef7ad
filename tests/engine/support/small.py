"""The small lesson in examples/vectors, for tests of the engine."""

import shutil
import textwrap

from grader.intake.submission import Submission
from grader.lesson import load_lesson

from .authoring import SMALL

VECTORS = """import torch
def row_lengths(x):
    return torch.sqrt((x * x).sum(1))
def unit_rows(x):
    return x / row_lengths(x).unsqueeze(1)
"""
LAYERS = """import torch
from .vectors import unit_rows
def affine(x, W, b):
    return x @ W.T + b
def cosines(x, y):
    return unit_rows(x) @ unit_rows(y).T
"""


def copy_lesson(folder, limits=""):
    shutil.copytree(SMALL, folder)
    with (folder / "lesson.toml").open("a") as file:
        file.write("\n[limits]\n" + textwrap.dedent(limits))
    return load_lesson(folder)


def submission(vectors=VECTORS, layers=LAYERS, **helpers):
    texts = {"vectors": vectors, "layers": layers, **helpers}
    return Submission(
        student="s001", modules={name: [(f"{name}.py", text)] for name, text in texts.items() if text}
    )


def statuses(result):
    return {task.id.partition(".")[2]: task.status for task in result.tasks}


def task(result, name):
    return next(task for task in result.tasks if task.id.endswith(f".{name}"))
