"""The probes that `explain` sends to where the student's code runs. They report, and pass no verdict."""

from typing import Any

from ..checks.probes import Task
from .own_code import own_code


def extent(task: Task, others: list[str]) -> list[list[Any]]:
    """Return [file, name, first line, last line] for each definition of the task's own code."""
    return [
        [item.statement.file, min(item.statement.binds, default=""), item.node.lineno, item.node.end_lineno]
        for item in own_code(task.function, others)
    ]
