"""Where a warm grader's time goes, for each submission of a synthetic class on one core."""

import contextlib
import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import synthetic
from timing import CORES, publish, spread, table

from grader.grading.opening import open_grader
from grader.grading.run import Run
from grader.grading.settings import Settings
from grader.grading.task_runner import TaskRunner
from grader.intake import read_class
from grader.kit.checks.attempt import attempt
from grader.lesson import load_lesson
from grader.sandbox.session import Session

SIZE, ROUNDS = 15, 3
PHASES = {
    (Session, "_load"): "Loading the submission",
    (Session, "carry"): "The student's code and the probes, with their messages",
    (TaskRunner, "_with_stand_ins"): "Tries with the reference standing in",
    (Run, "_explain"): "Explaining failures",
}


@contextlib.contextmanager
def timing_phases() -> Iterator[Counter[str]]:
    """A phase that runs inside another counts for the outer one."""
    seconds, running = Counter[str](), []

    def timed(method, phase):
        def call(*args, **kwargs):
            running.append(time.perf_counter())
            try:
                return method(*args, **kwargs)
            finally:
                started = running.pop()
                seconds[phase] += 0 if running else time.perf_counter() - started

        return call

    with contextlib.ExitStack() as stack:
        for (owner, name), phase in PHASES.items():
            stack.enter_context(patch.object(owner, name, timed(getattr(owner, name), phase)))
        yield seconds


def measure(grader, submissions) -> dict[str, float]:
    with timing_phases() as seconds:
        started = time.perf_counter()
        for submission in submissions:
            grader.grade(submission)
        whole = time.perf_counter() - started
    seconds["Judging the answers, and all else"] = whole - seconds.total()
    reading = {phase: value / SIZE for phase, value in seconds.items()} | {"The whole": whole / SIZE}
    suite, started = grader.suite, time.perf_counter()
    for task in suite.tasks:
        student = suite.student(task, suite.asker(suite.reference, task), "hidden")
        attempt(suite.checks_of(task, "hidden"), student)
    return reading | {"The reference's checks alone, with no sandbox": time.perf_counter() - started}


def main() -> None:
    os.sched_setaffinity(0, CORES[:1])
    lesson = load_lesson()
    with tempfile.TemporaryDirectory() as scratch, open_grader(lesson, Settings()) as grader:
        synthetic.write_class(folder := Path(scratch, "class"), SIZE, lesson)
        submissions = [entry.read() for entry in read_class(folder, lesson)]
        # The first round fills the cache.
        rounds = [measure(grader, submissions) for _ in range(ROUNDS + 1)][1:]
    rows = [[phase, spread([each[phase] for each in rounds])] for phase in rounds[0]]
    publish("phases", table(["", "seconds"], *rows), rounds)


if __name__ == "__main__":
    main()
