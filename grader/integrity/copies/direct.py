"""Comparing two pieces of work with no class to tell what is usual.

A careful student who never saw the reference writes many answers exactly as it does, apart from the names.
So it takes nearly all of a good deal of code, or the same comments, to make a pair.
"""

from .fingerprints import Fingerprint, Match, Pair, Work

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
    whole = sum(size for size in map(_size, reference.values()) if size >= _SHORT)
    return min(_ENOUGH, max(_LEAST, 0.95 * whole))


def _size(answer: Fingerprint) -> int:
    return len(answer.get("runs", ()))


def compare(
    student: str, work: Work, other: str, source: Work, enough: float, is_known: bool = True
) -> Pair | None:
    both = {
        task: {kind: same for kind in answer if (same := answer[kind] & work[task].get(kind, frozenset()))}
        for task, answer in source.items()
        if task in work and _size(answer) >= _SHORT
    }
    if not (shared := sum(map(_size, both.values()))):
        return None
    share = shared / min(sum(_size(each[task]) for task in both) for each in (work, source))
    commented = sum("comments" in same for same in both.values())
    if (share < _MIN_SHARE or shared < enough) and commented < _MIN_COMMENTED:
        return None
    matches = [
        Match(task, _size(same) / max(1, min(_size(work[task]), _size(source[task]))), same)
        for task, same in sorted(both.items(), key=lambda item: ("comments" not in item[1], -_size(item[1])))
        if same
    ]
    return Pair(student, other, share, matches, is_known)
