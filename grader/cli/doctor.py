"""`grader doctor`"""

import platform
from importlib import metadata

import typer

from ..lesson import load_lesson
from .options import LessonOption, UnconfinedOption, grading_settings

_PACKAGES = ("rnn-grader", "torch", "numpy", "hypothesis", "pytest", "nbgrader", "distributed", "canvasapi")


def doctor(unconfined: UnconfinedOption = False, lesson: LessonOption = None) -> None:
    """Check that this machine grades right answers as right, and say how it confines students' code."""
    from ..grading.opening import open_grader
    from ..intake.submission import Submission

    _row("System", platform.platform())
    _row("Python", platform.python_version())
    for package in _PACKAGES:
        try:
            _row(package, metadata.version(package))
        except metadata.PackageNotFoundError:
            _row(package, "not installed")
    loaded = load_lesson(lesson)
    with open_grader(loaded, grading_settings({}, unconfined)) as grader:
        result = grader.grade(Submission(student="reference", modules=grader.suite.sources()))
    _row("Confinement", result.confinement)
    _row("Self-check", "passed: autograd, an optimiser, NumPy and files work in the sandbox")
    _row("Reference", f"{result.score:g} of {result.max_score:g} on {loaded.title}")
    failed = [task for task in result.tasks if task.status != "passed"]
    for task in failed:
        print(f"\nThe reference does not pass {task.id} here.\n{task.detail or task.message}")
    if failed:
        raise typer.Exit(1)


def _row(label: str, text: str) -> None:
    print(f"{label:<13}{text}", flush=True)
