"""The names by which the released notebook, the gradebook and autograde know a cell, and its grades."""

import hashlib
import re
from dataclasses import dataclass, field

KIT = "kit"
# For an assignment that was written for nbgrader: the notebooks and cells that each of our names stands for.
Places = dict[str, list[tuple[str, str]]]
PLACES = "cells.json"


@dataclass(frozen=True)
class Cell:
    """One student's grade in one cell."""

    id: str
    cell_id: str
    worth: float
    auto_score: float | None
    is_flagged: bool
    # What a person typed.
    score: float | None
    extra_credit: float | None


@dataclass
class Sheet:
    """One student's notebook. Cells and comments go by their grade_id."""

    cells: dict[str, Cell] = field(default_factory=dict)
    # Each comment's id in the gradebook, and its text.
    comments: dict[str, tuple[str, str]] = field(default_factory=dict)
    late_penalty: float = 0


def grade_id(item_id: str) -> str:
    """The cell that carries the points of a task or an explanation. nbgrader allows few characters."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", item_id.replace(".", "-"))
    return plain if item_id.isascii() else f"{plain}-{hashlib.sha256(item_id.encode()).hexdigest()[:8]}"


def answer_id(task_id: str) -> str:
    return f"{grade_id(task_id)}-answer"
