"""How often the faulty line of a wrong answer is shown, and what finding it costs.

    python benchmarks/locating.py benchmarks/faults/held_out.toml

Each answer is graded as a submission, in the sandbox, and its task's `lines` are compared with those that
carry `# FAULT`. The answers are synthetic and model-labelled. The marks are removed before grading.
"""

import statistics
import sys
import time
import tomllib
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import psutil

from grader.grading import explaining
from grader.grading.grader import Grader
from grader.intake.submission import Submission
from grader.lesson import DEFAULT_LESSON, load_lesson
from grader.lesson.catalogue import with_definition
from grader.verify.locating import outcome

MARK = "# FAULT"


def cpu_seconds() -> float:
    """Of this process and of the sandbox's, which all live through one call of explain()."""
    children = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)


def measure(grader: Grader, answers: list[dict]) -> None:
    suite, counts, seconds = grader.suite, Counter[str](), []
    explain = explaining.explain

    def timed(*arguments):
        start = cpu_seconds()
        account = explain(*arguments)
        seconds.append(cpu_seconds() - start)
        return account

    for answer in answers:
        task = suite.outline(answer["task"])
        source = with_definition(suite.solutions[task.module], task.name, answer["code"])
        faulty = {number for number, line in enumerate(source.split("\n"), 1) if MARK in line}
        modules = suite.sources() | {task.module: [(f"{task.module}.py", source.replace(MARK, ""))]}
        with patch.object(explaining, "explain", timed):
            (result,) = grader.grade(Submission(student="synthetic", modules=modules), [task.id]).tasks
        shown = [line.line for line in result.lines]
        found = outcome(shown, faulty)
        counts.update([found, f"{found} of those with {answer['faults']} faults"])
        counts["right, with no other line"] += found == "right" and faulty.issuperset(shown)
        counts["not failed"] += result.status != "failed"
        print(f"{found:7}{answer['id']:32}{seconds[-1]:5.2f} s  {shown} of {sorted(faulty)}")
    for name, count in sorted(counts.items()):
        print(f"{count:4} {name}")
    print(f"CPU seconds in explain(): median {statistics.median(seconds):.2f}, worst {max(seconds):.2f}")


if __name__ == "__main__":
    with Grader(load_lesson(DEFAULT_LESSON)) as grader:
        for path in sys.argv[1:]:
            measure(grader, tomllib.loads(Path(path).read_text())["answers"])
