"""The search of a whole class, and the comparison of two pieces of work where no class tells what is usual.

A careful student who never saw the reference writes many answers exactly as it does, apart from the names.
So it takes nearly all of a good deal of code, or the same comments, to make such a pair.
"""

from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

from ...grades.folder import Folder
from ...grades.results import Result, TaskResult
from ...kit.loader.definitions import Code
from .classmates import MIN_GROUP, Group
from .fingerprints import Fingerprint, Match, Pair, Work, fingerprint, hashed
from .known import REFERENCE, read_known

# A set of known solutions up to this size is compared one by one, however many students share its code.
_ONE_BY_ONE = 20
_SHORT = 15  # runs, about two lines: an answer that anyone would write
_ENOUGH = 250
# A small lesson has not that much code. There it takes all of it, if that is at least this.
_LEAST = 90
_MIN_SHARE = 0.85
_MIN_COMMENTED = 2  # tasks


def attempted(result: Result) -> dict[str, str]:
    """Return the tasks that were started, each with the way in which it fails, if it does."""

    def mistake(task: TaskResult) -> str:
        told = task.full_account
        signs = [task.mistake or "", task.error, *([told.got, told.error] if told else [])]
        return "\n".join(signs).strip() if task.status == "failed" else ""

    return {task.id: mistake(task) for task in result.tasks if task.status != "not_started"}


def find_similar(folder: Folder) -> list[Pair]:
    # A group's members have one submission between them, and it is the latest that is compared.
    latest = (grade.passed_over or grade for grade in folder.grades() if not grade.is_shared)
    return find_pairs(folder.out, ((g.result.student, g.code, attempted(g.result)) for g in latest))


def find_pairs(out: Path, submissions: Iterable[tuple[str, Code, dict[str, str]]]) -> list[Pair]:
    """`submissions` gives each student with their code and what they have `attempted`."""
    known = read_known(out)
    handed_out = {task: given for each in known for task, given in each.handed_out.items()}
    small = [each.solutions for each in known if len(each.solutions) <= _ONE_BY_ONE]
    sources = [item for solutions in small for item in solutions.items()]
    enough = _enough_for(dict(sources).get(REFERENCE))
    group, pairs, first_few = Group(), [], list[tuple[str, Work]]()
    for student, code, tasks in submissions:
        if work := fingerprint(code, tasks, handed_out):
            for task in filter(tasks.get, work):
                work[task]["mistakes"] = frozenset([hashed(tasks[task])])
            group.add(student, work)
            pairs += [_compare(student, work, name, source, enough) for name, source in sources]
            first_few += [(student, work)] if len(first_few) < MIN_GROUP else []
    students = len(group.names)
    if students < MIN_GROUP:
        pairs += [_compare(*a, *b, enough, is_known=False) for a, b in combinations(first_few, 2)]
    for name, work in (item for each in known for item in each.solutions.items()):
        # A careful student writes whole functions as the reference does, so it has its own stricter test.
        if name != REFERENCE:
            group.add(name, work)
    both_ways = filter(None, [*group.pairs(students), *pairs])
    found = {(pair.first, pair.second, pair.is_known): pair for pair in both_ways}
    return sorted(found.values(), key=lambda pair: (-pair.close, -pair.share, pair.first, pair.second))


def _enough_for(reference: Work | None) -> float:
    """How many shared runs it takes in this lesson."""
    if reference is None:
        return _ENOUGH
    whole = sum(size for size in map(_size, reference.values()) if size >= _SHORT)
    return min(_ENOUGH, max(_LEAST, 0.95 * whole))


def _size(answer: Fingerprint) -> int:
    return len(answer.get("runs", ()))


def _compare(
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
