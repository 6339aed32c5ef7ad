"""What the search finds."""

from collections import Counter
from dataclasses import dataclass


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    # Of the code that counts in whichever has less of it, the part that the other has too.
    share: float
    # Where it is, the most first.
    tasks: list[str]
    # The second is no classmate, but the reference or a known solution.
    is_known: bool = False
    # How many comments the two have word for word.
    comments: int = 0


def ranked(runs: Counter[str]) -> list[str]:
    return [task for task, number in runs.most_common() if number]
