"""What the public tests need to know of the reference and the known mistakes: outputs, never code."""

import json
from dataclasses import asdict
from typing import Any

import torch

from ..errors import KitError
from ..grading import known_mistakes
from ..grading.recording import guide
from ..grading.suite import Suite
from ..kit.checks.attempt import attempt
from ..kit.checks.cases import Case
from ..kit.checks.student import Probe, Student
from ..kit.checks.values import encode
from ..kit.diagnosis.explain import case_key, may_search
from ..kit.loader.outline import TaskOutline


def recordings(suite: Suite) -> dict[str, bytes]:
    """Return the files of tests/recorded/, by name."""
    files = {f"{task.name}.json": encode(recording(suite, task)) for task in suite.tasks}
    return {"outline.json": json.dumps(list(map(asdict, suite.tasks)), indent=1).encode(), **files}


def recording(suite: Suite, task: TaskOutline) -> dict[str, Any]:
    ask, guided, answers = suite.asker(suite.reference, task), guide(suite, task, "public"), {}

    def oracle(question: str | None, probe: Probe, case: Case) -> Any:
        answers[question] = ask(probe, case).get("value")
        return answers[question]

    student = Student(task, suite.guarded(task, ask), oracle, suite.seed)
    tried = attempt(suite.checks_of(task, "public"), student, every_case=True)
    if tried.failures:
        raise KitError(f"The reference for {task.id} fails its own public tests.\n{tried.describe()}")
    cases = [(check, index) for check, index, _ in tried.cases if may_search(task) and not check.secret]
    return {
        "answers": answers,
        "others": guided.others,
        "handed_out": guided.handed_out,
        "known": {case_key(*case): _public_part(guided.known(*case)) for case in cases},
        # A mistake that only the hidden tests catch stays unmentioned: its words could give an answer away.
        "mistakes": [
            {"says": mistake.says, "trace": trace}
            for mistake in known_mistakes.mistakes(suite, task)
            if any(trace := known_mistakes.trace(suite, mistake, "public"))
        ],
    }


def _public_part(known: dict[str, Any]) -> dict[str, Any]:
    """Where the check keeps the answer back, so must the values that lead to it, but for checkpoints."""
    if len(known["results"]):
        return known
    marked = [place for entry in known["checkpoints"].values() for place in entry["values"]]
    values = torch.full_like(known["values"], torch.nan)
    values[marked] = known["values"][marked]
    return known | {"values": values}
