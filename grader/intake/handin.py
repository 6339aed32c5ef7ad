"""What a download says of one student before any of their files is read, and how a platform's is told."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..grades.attempts import Attempt
from ..grades.results import Origin
from ..grades.roster import Listed
from ..kit.loader.files import is_litter
from .names import LONGEST, is_code
from .tree import File, Item, is_paperwork, is_zip


class Upload(NamedTuple):
    items: list[Item]
    attempt: Attempt


@dataclass
class HandIn:
    student: str
    origin: Origin
    # The newest first.
    uploads: list[Upload]
    notes: list[str] = field(default_factory=list)


Split = tuple[list[HandIn], list[Item]]


class Layout(NamedTuple):
    """How one platform lays a class out."""

    name: str
    # Takes the items that it knows by their names, and leaves the rest.
    split: Callable[[list[Item]], Split] = lambda items: ([], items)
    # From a file's name alone: whose it is, and what it was called before.
    owner: Callable[[str], str | None] = lambda name: None
    original_name: Callable[[str], str | None] = lambda name: None
    # Adds what the download's other files say to the hand-ins, and returns its list of students.
    refine: Callable[[list[HandIn], list[Item]], list[Listed]] = lambda hand_ins, items: []
    # Plots and saved models are often named as this platform names files.
    is_vague: bool = False


Layouts = Sequence[Layout]


def part_of(pattern: re.Pattern[str], group: str) -> Callable[[str], str | None]:
    return lambda name: match[group] if (match := pattern.fullmatch(name)) else None


def matching(pattern: re.Pattern[str], items: list[Item]) -> tuple[list[tuple[Item, re.Match]], list[Item]]:
    """The items whose names fit, each with its match, and the rest."""
    found = [(item, pattern.fullmatch(item.name)) for item in items]
    return [(item, match) for item, match in found if match], [item for item, match in found if not match]


def split_download(items: list[Item], layouts: Layouts) -> Split:
    """Return the students that some platform's names point to, and the items that belong to none."""
    hand_ins: list[HandIn] = []
    rest = [item for item in items if len(item.name) <= LONGEST]
    for layout in layouts:
        found, rest = layout.split(rest)
        hand_ins += found
    return hand_ins, rest + [item for item in items if len(item.name) > LONGEST]


def holds_several_students(items: list[Item], layouts: Layouts) -> bool:
    """Tell by names alone whether these are a whole download, which must not be graded as one student."""
    entries = [item for item in items if not is_paperwork(item) and not is_litter(item.name)]
    for layout in layouts if all(len(item.name) <= LONGEST for item in entries) else ():
        if all(layout.owner(item.name) for item in entries):
            is_work = not layout.is_vague or any(is_code(item.name) or is_zip(item) for item in entries)
            return is_work and len({layout.owner(item.name) for item in entries}) > 1
    return False


def undecorated(item: Item, layouts: Layouts) -> str:
    """The name that a file had before a platform added to it."""
    named = layouts if isinstance(item, File) and len(item.name) <= LONGEST else ()
    return next(filter(None, (layout.original_name(item.name) for layout in named)), item.name)
