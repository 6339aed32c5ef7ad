"""Moodle: <full name>_<participant id>_assignsubmission_<kind>, as a folder or before a file's name."""

import re
from dataclasses import replace

from ...grades.results import Origin
from ..handin import Attempt, HandIn
from ..tree import Folder, Item

_NAME = re.compile(r"(?P<person>.*?)_(?P<id>[0-9]+)_assignsubmission_[a-z]+(?:_(?P<file>.*)|\.zip)?", re.S)


def owner(name: str) -> str | None:
    match = _NAME.fullmatch(name)
    return match["id"] if match else None


def original_name(name: str) -> str | None:
    match = _NAME.fullmatch(name)
    return match["file"] if match else None


def split(items: list[Item]) -> tuple[list[HandIn], list[Item]]:
    students: dict[str, HandIn] = {}
    rest = []
    for item in items:
        if not (match := _NAME.fullmatch(item.name)):
            rest.append(item)
            continue
        origin = Origin(system="moodle", entry=item.name, name=match["person"], ids={"id": match["id"]})
        hand_in = students.setdefault(match["id"], HandIn(match["id"], origin, [Attempt()]))
        name = match["file"] or ("" if isinstance(item, Folder) else item.name)
        hand_in.attempts[0].items.append(replace(item, name=name))
    return list(students.values()), rest
