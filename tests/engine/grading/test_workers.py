"""What a worker shares with the sandbox that it forks."""

import psutil

from grader.grading.settings import Settings
from grader.grading.workers import Worker, grade
from grader.intake.submission import Submission
from grader.lesson import load_lesson

from ..support.authoring import SMALL


def test_a_worker_passes_nothing_of_its_environment_to_the_sandbox(monkeypatch):
    monkeypatch.setenv("CANVAS_TOKEN", "7~secret")
    code = "import os\ndef row_lengths(x):\n    raise ValueError('seen ' + str('secret' in str(os.environ)))"
    worker = Worker(load_lesson(SMALL), Settings())
    try:
        result = worker.call(grade, Submission(student="a", modules={"vectors": [("vectors.py", code)]}))
        started_with = [process.environ() for process in psutil.Process(worker._process.pid).children()]
    finally:
        worker.close()
    assert "seen False" in result.tasks[0].detail
    assert started_with and "secret" not in str(started_with)
