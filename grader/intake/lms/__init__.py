"""The bulk downloads of five systems. Each reader takes the items that it knows and leaves the rest."""

from ..handin import HandIn
from ..names import LONGEST
from ..tree import File, Item
from . import blackboard, brightspace, canvas, gradescope, moodle


def split_download(items: list[Item]) -> tuple[list[HandIn], list[Item]]:
    """Return the students that some system's names point to, and the items that belong to none."""
    hand_ins: list[HandIn] = []
    rest = [item for item in items if len(item.name) <= LONGEST]
    # Canvas comes last, as its names are the least distinctive.
    for system in (gradescope, blackboard, moodle, brightspace, canvas):
        found, rest = system.split(rest)
        hand_ins += found
    return hand_ins, rest + [item for item in items if len(item.name) > LONGEST]


def undecorated(item: Item) -> str:
    """The name that a file had before an LMS added to it."""
    if isinstance(item, File) and len(item.name) <= LONGEST:
        for system in (blackboard, moodle, brightspace, canvas):
            if original := system.original_name(item.name):
                return original
    return item.name
