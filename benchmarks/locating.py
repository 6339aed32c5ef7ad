"""How often the faulty line of a wrong answer is shown, and what explaining it costs.

    python benchmarks/locating.py benchmarks/faults/held_out.toml

Each answer is graded as a submission, in the sandbox, and its task's `lines` are compared with those that
carry `# FAULT`. The marks are removed before grading. A model wrote and labelled the answers from the stubs
alone. Tune on tune.toml only, or held_out.toml no longer says how new code fares.
The seconds include what is worked out once for a lesson, unless an earlier run has left that in the cache.
"""

import statistics
import sys
import time
import tomllib
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import psutil

from grader.grading.explaining import Failed
from grader.grading.grader import Grader
from grader.intake.submission import Submission
from grader.lesson import DEFAULT_LESSON, load_lesson
from grader.lesson.catalogue import with_definition
from grader.verify.locating import outcome

MARK = "# FAULT"


def cpu_seconds() -> float:
    """Of this process and of the sandbox's, ended ones included."""
    children = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(child.cpu_times()[:4]) for child in children)


def measure(grader: Grader, answer: dict) -> tuple[str, list[int], list[int], float]:
    """Return the outcome, the lines that are shown, the faulty ones, and the seconds of explaining."""
    suite, seconds, explain = grader.suite, [0.0], Failed.investigate

    def timed(*arguments):
        start = cpu_seconds()
        explain(*arguments)
        seconds.append(cpu_seconds() - start)

    task = suite.outline(answer["task"])
    source = with_definition(suite.solutions[task.module], task.name, answer["code"])
    faulty = [number for number, line in enumerate(source.split("\n"), 1) if MARK in line]
    modules = suite.sources() | {task.module: [(f"{task.module}.py", source.replace(MARK, ""))]}
    with patch.object(Failed, "investigate", timed):
        (result,) = grader.grade(Submission(student="synthetic", modules=modules), [task.id]).tasks
    shown = [line.line for line in result.lines]
    return outcome(shown, faulty) if result.status == "failed" else result.status, shown, faulty, sum(seconds)


def main(answers: list[dict]) -> None:
    counts, times = Counter[str](), []
    for part in (None, "deeper"):
        lesson = load_lesson(DEFAULT_LESSON, part)
        with Grader(lesson, on_disk=True) as grader:
            for answer in (item for item in answers if item["task"] in {task.id for task in lesson.tasks}):
                found, shown, faulty, seconds = measure(grader, answer)
                counts.update([found, f"{found} of those with {answer['faults']} faults"])
                counts["right, with no other line"] += found == "right" and set(shown) <= set(faulty)
                times.append(seconds)
                print(f"{found:7}{answer['id']:32}{seconds:5.2f} s  {shown} of {faulty}")
    for name, count in sorted(counts.items()):
        print(f"{count:4} {name}")
    slow = sum(seconds > 3 for seconds in times)
    print(f"CPU seconds: median {statistics.median(times):.2f}, worst {max(times):.2f}, {slow} above 3")


if __name__ == "__main__":
    main([answer for path in sys.argv[1:] for answer in tomllib.loads(Path(path).read_text())["answers"]])
