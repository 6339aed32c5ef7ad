"""The search of a whole class, and similar.csv."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import Path

from ...grades.folder import Folder
from ...grades.results import Result, TaskResult
from ...kit.loader.definitions import Code
from .classmates import MIN_GROUP, Group
from .direct import compare, enough_for
from .fingerprints import Pair, Work, fingerprint, hashed
from .known import REFERENCE, read_known

# A set of known solutions up to this size is compared one by one, however many students share its code.
_ONE_BY_ONE = 20


def attempted(result: Result) -> dict[str, str]:
    """Return the tasks that were started, each with the way in which it fails, if it does."""

    def mistake(task: TaskResult) -> str:
        told = task.full_account
        signs = [task.mistake or "", task.error, *([told.got, told.error] if told else [])]
        return "\n".join(signs).strip() if task.status == "failed" else ""

    return {task.id: mistake(task) for task in result.tasks if task.status != "not_started"}


def find_similar(folder: Folder) -> list[Pair]:
    def submissions() -> Iterator[tuple[str, Code, dict[str, str]]]:
        for grade in folder.grades():
            # A group's members have one submission between them, and it is the latest that is compared.
            if not grade.is_shared:
                latest = grade.passed_over or grade
                yield grade.result.student, latest.code, attempted(latest.result)

    return find_pairs(folder.out, submissions())


def find_pairs(out: Path, submissions: Iterable[tuple[str, Code, dict[str, str]]]) -> list[Pair]:
    """`submissions` gives each student with their code and what they have `attempted`."""
    known = read_known(out)
    handed_out = {task: given for each in known for task, given in each.handed_out.items()}
    sources = [
        item for each in known if len(each.solutions) <= _ONE_BY_ONE for item in each.solutions.items()
    ]
    enough = enough_for(dict(sources).get(REFERENCE))
    group, pairs = Group(), []
    first_few: list[tuple[str, Work]] = []
    for student, code, tasks in submissions:
        if work := fingerprint(code, tasks, handed_out):
            for task in filter(tasks.get, work):
                work[task]["mistakes"] = frozenset([hashed(tasks[task])])
            group.add(student, work)
            pairs += [compare(student, work, name, source, enough) for name, source in sources]
            first_few += [(student, work)] if len(first_few) < MIN_GROUP else []
    students = len(group.names)
    if students < MIN_GROUP:
        pairs += [compare(*one, *other, enough, is_known=False) for one, other in combinations(first_few, 2)]
    for name, work in (item for each in known for item in each.solutions.items()):
        # A careful student writes whole functions as the reference does, so it has its own stricter test.
        if name != REFERENCE:
            group.add(name, work)
    found = {
        (pair.first, pair.second, pair.is_known): pair for pair in [*group.pairs(students), *pairs] if pair
    }
    return sorted(found.values(), key=lambda pair: (-pair.close, -pair.share, pair.first, pair.second))
