"""The names by which the released notebook, the gradebook and autograde know a cell."""

import hashlib
import re

KIT = "kit"
# For an assignment that was written for nbgrader: the notebooks and cells that each of our names stands for.
Places = dict[str, list[tuple[str, str]]]
PLACES = "cells.json"


def grade_id(item_id: str) -> str:
    """The cell that carries the points of a task or an explanation. nbgrader allows few characters."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", item_id.replace(".", "-"))
    return plain if item_id.isascii() else f"{plain}-{hashlib.sha256(item_id.encode()).hexdigest()[:8]}"


def answer_id(task_id: str) -> str:
    return f"{grade_id(task_id)}-answer"
