"""pytest fixtures that run a lesson's hidden tests against one submission, in the sandbox."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from .grading.grader import Grader
from .intake import read_submission
from .kit.checks.student import Student
from .lesson import load_lesson
from .sandbox.protocol import Load


@pytest.fixture(scope="session")
def grader(request: pytest.FixtureRequest) -> Iterator[Grader]:
    test = next(item.path for item in request.session.items if item.path.parent.name == "hidden")
    with Grader(load_lesson(test.parents[2])) as opened:
        yield opened


@pytest.fixture
def student(request: pytest.FixtureRequest, grader: Grader) -> Iterator[Student]:
    lesson, suite, check = grader.lesson, grader.suite, request.function.check
    if check.task in suite.selection.left_out:
        pytest.skip("lesson.toml leaves this task out")
    if check.full:
        pytest.skip("takes many minutes; `grader check --full` runs it")
    work = read_submission(Path(os.environ.get("SUBMISSION", lesson.root / "solutions")), lesson)
    task = suite.outline(check.task)
    session = grader.open(Load("", suite.given | work.modules, [task.name], files=work.files | suite.data))
    with contextlib.closing(session), session.task(task.name, lesson.limits.cpu_seconds) as ask:
        yield suite.student(task, ask, "hidden")
