"""Reading measured.json, the table that `grader measure` writes."""

import json
from functools import cache
from pathlib import Path
from typing import Any

PATH = Path(__file__).with_name("measured.json")
# The test accuracy from which a run counts as having learned the memory task.
LEARNED = 0.9


@cache
def table() -> dict[str, Any]:
    return json.loads(PATH.read_text(encoding="utf-8"))


def by_seed(arm: str) -> dict[int, float]:
    """The test accuracies or test errors of an arm, such as "lstm_open", "clipped" or "window_30"."""
    entry = table()["arms"][arm]
    return dict(zip(entry["seeds"], entry["values"], strict=True))


def values(arm: str) -> list[float]:
    return list(by_seed(arm).values())


def learned(arm: str) -> int:
    """On how many of its seeds an arm learned the memory task."""
    return sum(value >= LEARNED for value in values(arm))
