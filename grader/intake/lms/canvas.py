"""Canvas: flat files named <name>_[LATE_]<user id>_<file id>_<original name>."""

import re
from dataclasses import replace
from statistics import median_low
from typing import NamedTuple

from ...grades.results import Origin
from ..handin import Attempt, HandIn
from ..tree import Folder, Item, is_paperwork

_ANONYMOUS = re.compile(r"(LATE_)?anon_([A-Za-z0-9]+)_(?:([0-9]+)_(.+)|((?:text|link)\.html))", re.S)
_NAMED = re.compile(r"([^\s.]*?)_(LATE_|late_)?((?:[0-9]+_)+)(.+)", re.S)
_DATE = re.compile(r"20\d\d((0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})?)?")


class _Name(NamedTuple):
    person: str
    late: bool
    user: str
    file_id: str
    original: str
    # Whether other numbers stand beside the two ids, so that they could be read otherwise.
    crowded: bool = False


def _parse(name: str, usual_file_id: int = 0) -> _Name | None:
    if match := _ANONYMOUS.fullmatch(name):
        return _Name("", bool(match[1]), match[2], match[3] or "", match[4] or match[5])
    if not (match := _NAMED.fullmatch(name)):
        return None
    # A group's name may end in a number: `team_1_LATE_40117_...`.
    if late := re.fullmatch(r"([^\s.]*?)_(LATE_)((?:[0-9]+_)+)(.+)", name, re.S):
        match = late if len(late[1]) < match.end(3) else match
    numbers, rest = match[3].split("_")[:-1], match[4]
    if match[1] != match[1].lower():
        return None
    if rest in ("text.html", "link.html") and (len(numbers) == 1 or len(numbers[-2]) < 3):
        return _Name("_".join([match[1], *numbers[:-1]]), bool(match[2]), numbers[-1], "", rest)
    if len(numbers) < 2:
        return None
    at = 1 if match[2] else _file_id_at(numbers, usual_file_id)
    person, original = "_".join([match[1], *numbers[: at - 1]]), "_".join([*numbers[at + 1 :], rest])
    return _Name(person, bool(match[2]), numbers[at - 1], numbers[at], original, len(numbers) > 2)


def _file_id_at(numbers: list[str], usual: int) -> int:
    """Numbers may also end a group's name, and begin the file's own."""
    places = range(1, len(numbers))
    # Files that are uploaded in one term have ids close together.
    if near := [at for at in places if usual / 2 < int(numbers[at]) < usual * 2]:
        return near[0]
    # A group's number is short, or a year. A site has more files than users, so a file id is the longer.
    fitting = [at for at in places if len(numbers[at]) >= len(numbers[at - 1])]
    likely = [at for at in fitting if len(numbers[at - 1]) > 3 and not _DATE.fullmatch(numbers[at - 1])]
    if likely and not (likely[0] > 1 and _DATE.fullmatch(numbers[likely[0]])):
        return likely[0]
    return max(places, key=lambda at: (not _DATE.fullmatch(numbers[at]), len(numbers[at])))


def owner(name: str) -> str | None:
    parsed = _parse(name)
    return parsed.person or parsed.user if parsed else None


def original_name(name: str) -> str | None:
    parsed = _parse(name)
    # A date, as in cells_2026_10_05.py, is no pair of ids.
    return parsed.original if parsed and len(parsed.file_id) > 2 else None


def split(items: list[Item]) -> tuple[list[HandIn], list[Item]]:
    parsed = [(item, _parse(item.name)) for item in items]
    if sure := [int(name.file_id) for _, name in parsed if name and name.file_id and not name.crowded]:
        usual = median_low(sure)
        parsed = [(item, _parse(item.name, usual)) for item in items]
    files = [name for item, name in parsed if name and not isinstance(item, Folder)]
    # Partners who are graded one by one have the same files, under the same ids.
    uploads = {
        (
            name.file_id,
            name.original,
            "" if len(name.file_id) > 4 and not _DATE.fullmatch(name.file_id) else name.user,
        )
        for name in files
    }
    file_ids = [file_id for file_id, _, _ in uploads if file_id]
    users = {name.user for name in files}
    # Names such as lab_2026_1005_ada.zip fit the pattern, and reading them so would merge students.
    if (
        2 * len(files) < sum(not is_paperwork(item) for item in items)
        or (file_ids and 2 * len(set(file_ids)) <= len(file_ids))
        or len(users) != len({(name.user, name.person) for name in files})
    ):
        return [], items
    students: dict[str, HandIn] = {}
    rest = []
    for item, name in parsed:
        if not name or name.user not in users:
            rest.append(item)
            continue
        kind = "anonymous" if _ANONYMOUS.fullmatch(item.name) else "id"
        origin = Origin(system="canvas", entry=item.name, name=name.person, ids={kind: name.user})
        hand_in = students.setdefault(name.user, HandIn(name.user, origin, [Attempt()]))
        hand_in.origin.marked_late = name.late or bool(hand_in.origin.marked_late)
        hand_in.attempts[0].items.append(replace(item, name=name.original))
        if name.person == "studenttest":
            hand_in.notes = ["This is Canvas's Test Student."]
    return list(students.values()), rest
