"""Comparing two pieces of work with no class to tell what is usual.

A careful student who never saw the reference writes many answers exactly as it does, apart from the names.
So it takes nearly all of a good deal of code, or the same comments, to make a pair.
"""

from collections import Counter

from .fingerprints import Work
from .pair import Pair, ranked

_SHORT = 15  # runs, about two lines: an answer that anyone would write
_ENOUGH = 250
# A small lesson has not that much code. There it takes all of it, if that is at least this.
_LEAST = 90
_MIN_SHARE = 0.85
_MIN_COMMENTED = 2  # tasks


def enough_for(reference: Work | None) -> float:
    """How many shared runs it takes in this lesson."""
    if reference is None:
        return _ENOUGH
    whole = sum(len(answer.runs) for answer in _long(reference).values())
    return min(_ENOUGH, max(_LEAST, 0.95 * whole))


def _long(work: Work) -> Work:
    return {task: answer for task, answer in work.items() if len(answer.runs) >= _SHORT}


def compare(
    student: str, work: Work, other: str, source: Work, enough: float, is_known: bool = True
) -> Pair | None:
    long = _long(source)
    both = [task for task in long if task in work]
    shared = Counter({task: len(work[task].runs & long[task].runs) for task in both})
    comments = Counter({task: len(work[task].comments & long[task].comments) for task in both})
    if not shared.total():
        return None
    share = shared.total() / min(sum(len(each[task].runs) for task in both) for each in (work, long))
    if (share >= _MIN_SHARE and shared.total() >= enough) or len(ranked(comments)) >= _MIN_COMMENTED:
        tasks = list(dict.fromkeys([*ranked(comments), *ranked(shared)]))
        return Pair(student, other, share, tasks, is_known, comments.total())
    return None
