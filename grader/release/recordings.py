"""What the public tests need to know of the reference and the known mistakes: outputs, never code."""

import dataclasses
import json

from ..grading import known_mistakes
from ..grading.recording import recording
from ..grading.suite import Suite
from ..kit.checks.values import encode


def recordings(suite: Suite) -> dict[str, bytes]:
    """Return the files of tests/recorded/, by name."""
    files = {
        "outline.json": json.dumps([dataclasses.asdict(task) for task in suite.tasks], indent=1).encode()
    }
    for task in suite.tasks:
        recorded = recording(suite, task)
        # A mistake that only the hidden tests catch stays unmentioned: its words could give an answer away.
        recorded["mistakes"] = [
            {"says": mistake.says, "trace": trace}
            for mistake in known_mistakes.mistakes(suite, task)
            if any(trace := known_mistakes.trace(suite, mistake, "public"))
        ]
        files[f"{task.name}.json"] = encode(recorded)
    return files
