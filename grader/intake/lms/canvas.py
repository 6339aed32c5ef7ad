"""Canvas: flat files named <name>_[LATE_]<user id>_<file id>_<original name>."""

import re
from dataclasses import replace
from typing import NamedTuple

from ...grades.results import Origin
from ..handin import Attempt, HandIn
from ..tree import Folder, Item, is_paperwork

_ANONYMOUS = re.compile(r"(LATE_)?anon_([A-Za-z0-9]+)_(?:([0-9]+)_(.+)|((?:text|link)\.html))", re.S)
_NAMED = re.compile(r"([^\s.]*?)_(LATE_|late_)?((?:[0-9]+_)+)(.+)", re.S)


class _Name(NamedTuple):
    person: str
    late: bool
    user: str
    file_id: str
    original: str


def _parse(name: str) -> _Name | None:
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
    # Numbers may also begin the original name. A site has more files than users, so the file id is longest.
    at = 1 if match[2] else max(range(1, len(numbers)), key=lambda index: len(numbers[index]))
    person, original = "_".join([match[1], *numbers[: at - 1]]), "_".join([*numbers[at + 1 :], rest])
    return _Name(person, bool(match[2]), numbers[at - 1], numbers[at], original)


def owner(name: str) -> str | None:
    parsed = _parse(name)
    return parsed.person or parsed.user if parsed else None


def original_name(name: str) -> str | None:
    parsed = _parse(name)
    # A date, as in cells_2026_10_05.py, is no pair of ids.
    return parsed.original if parsed and len(parsed.file_id) > 2 else None


def split(items: list[Item]) -> tuple[list[HandIn], list[Item]]:
    parsed = [(item, _parse(item.name)) for item in items]
    files = [name for item, name in parsed if name and not isinstance(item, Folder)]
    file_ids = [name.file_id for name in files if name.file_id]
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
        origin = Origin(system="canvas", entry=item.name, name=name.person, ids={"id": name.user})
        hand_in = students.setdefault(name.user, HandIn(name.user, origin, [Attempt()]))
        hand_in.origin.marked_late = name.late or bool(hand_in.origin.marked_late)
        hand_in.attempts[0].items.append(replace(item, name=name.original))
        if name.person == "studenttest":
            hand_in.notes = ["This is Canvas's Test Student."]
    return list(students.values()), rest
