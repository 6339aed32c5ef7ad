"""The bulk downloads of five systems. Each reader takes the items that it knows and leaves the rest."""

from ..handin import HandIn
from ..names import LONGEST, is_code, is_litter
from ..tree import File, Item, is_paperwork, is_zip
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


def holds_several_students(items: list[Item]) -> bool:
    """Tell by names alone whether these are a whole download, which must not be graded as one student."""
    entries = [item for item in items if not is_paperwork(item) and not is_litter(item.name)]
    if any(len(item.name) > LONGEST for item in entries):
        return False
    for system in (gradescope, blackboard, moodle, brightspace, canvas):
        if all(system.owner(item.name) for item in entries):
            is_work = any(is_code(item.name) or is_zip(item) for item in entries)
            # Plots and saved models are often named as Canvas names files.
            return (is_work or system is not canvas) and len(
                {system.owner(item.name) for item in entries}
            ) > 1
    return False


def undecorated(item: Item) -> str:
    """The name that a file had before an LMS added to it."""
    if isinstance(item, File) and len(item.name) <= LONGEST:
        for system in (blackboard, moodle, brightspace, canvas):
            if original := system.original_name(item.name):
                return original
    return item.name
