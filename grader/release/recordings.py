"""What the public tests need to know of the reference and the known mistakes: outputs, never code."""

import dataclasses
import json

from ..errors import KitError
from ..grading import known_mistakes
from ..grading.explaining import others
from ..grading.suite import Suite
from ..kit.checks.attempt import attempt
from ..kit.checks.values import encode


def recordings(suite: Suite) -> dict[str, bytes]:
    """Return the files of tests/recorded/, by name."""
    files = {
        "outline.json": json.dumps([dataclasses.asdict(task) for task in suite.tasks], indent=1).encode()
    }
    for task in suite.tasks:
        student = suite.student(task, suite.asker(suite.reference, task), "public")
        made = attempt(suite.checks_of(task, "public"), student, every_case=True)
        if made.failures:
            raise KitError(f"The reference for {task.id} fails its own public tests.\n{made.describe()}")
        answers = {
            question.removeprefix("public/"): answer
            for question, answer in suite.answers[task.id].items()
            if question.startswith("public/")
        }
        # A mistake that only the hidden tests catch stays unmentioned: its words could give an answer away.
        mistakes = [
            {"says": mistake.says, "trace": trace}
            for mistake in known_mistakes.mistakes(suite, task)
            if any(trace := known_mistakes.trace(suite, mistake, "public"))
        ]
        files[f"{task.name}.json"] = encode(
            {"answers": answers, "mistakes": mistakes, "others": others(suite, task)}
        )
    return files
