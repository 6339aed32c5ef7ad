"""Replies that have passed before are not judged again, and every student's code still runs."""

import pytest

from grader.grading import task_runner
from grader.grading.grader import Grader
from grader.grading.transcripts import Transcripts
from grader.lesson import load_lesson

from ..support import small
from ..support.authoring import SMALL


@pytest.fixture(scope="module")
def grader():
    with Grader(load_lesson(SMALL)) as made:
        yield made


def test_the_same_replies_are_judged_once(grader, monkeypatch):
    first = grader.grade(small.submission())
    monkeypatch.setattr(task_runner, "attempt", lambda *_: pytest.fail("It was judged again."))
    assert grader.grade(small.submission()) == first


@pytest.mark.parametrize("call", [1, 2, 5])
@pytest.mark.parametrize("slip", ["x = x * 2", "raise ValueError", "os._exit(3)", "b.add_(1e-9); x.zero_()"])
def test_code_that_goes_wrong_midway_gets_what_it_would_get_as_the_first(grader, call, slip):
    counting = (
        f"import os\ncalls = []\ndef affine(x, W, b):\n    calls.append(1)\n    if len(calls) == {call}:"
    )
    work = small.submission(layers=small.LAYERS.replace("def affine(x, W, b):", f"{counting} {slip}"))
    grader.transcripts = Transcripts()
    as_the_first = grader.grade(work, explain=False)
    assert small.statuses(as_the_first)["affine"] == "failed"
    assert grader.grade(small.submission()).score == 10
    assert grader.grade(work, explain=False) == as_the_first
