"""Telling what a path holds: one submission, or a class in one of several layouts."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..grades.attempts import Attempt
from ..grades.results import Origin
from ..grades.roster import Listed
from ..kit.loader.files import is_litter
from ..lesson import Lesson
from . import limits, names
from .entry import Entry
from .handin import HandIn, Layouts, Upload, split_download
from .limits import Unreadable
from .submission import Submission
from .tree import Archive, File, Folder, Item, Refused, is_paperwork, is_zip, on_disk
from .walk import Walk
from .wanted import Wanted

_WRAPPERS = 4
_SAMPLE = 5
_ENDING = re.compile(r"(?<=.)\.(?:zip|ipynb|py)$", re.I)


class Download(list[Entry]):
    """A class's entries, sorted by student."""

    # What the download says of the students, by its platform's name.
    lists: dict[str, list[Listed]]


def read_entry(path: Path, lesson: Lesson, layouts: Layouts = ()) -> Entry:
    """Find one folder, zip, notebook or Python file."""
    top = _top(path)
    hand_ins, _ = split_download([top], layouts)
    if not hand_ins and isinstance(top, Folder):
        # One student's files, copied out of a flat download.
        found, rest = split_download(_listing(top), layouts)
        hand_ins = found if len(found) == 1 and not rest else []
    return _entries(hand_ins or _plain([top]), Wanted(lesson), layouts)[0]


def read_submission(path: Path, lesson: Lesson, layouts: Layouts = ()) -> Submission:
    return read_entry(path, lesson, layouts).read()


def read_class(path: Path, lesson: Lesson, layouts: Layouts = (), *, ignore: Sequence[Path] = ()) -> Download:
    """List a class without reading anyone's code. `ignore` names paths to pass over."""
    top, wanted = _top(path, ignore), Wanted(lesson)
    single = InputError(f"{path} is one submission, not a class. `grader check` grades a single submission.")
    if isinstance(top, File) and not is_zip(top):
        if names.is_code(top.name):
            raise single
        raise InputError(f"{path} is neither a folder nor a zip.")
    try:
        items = _unwrap(top.name, _children(top, limits.CLASS_MEMBERS), wanted, layouts)
    except Unreadable as error:
        raise InputError(f"{path} was not read: {error}.") from None
    hand_ins, rest = split_download(items, layouts)
    if not hand_ins and _is_one_submission(rest, wanted):
        raise single
    hand_ins += _plain([item for item in rest if not is_paperwork(item)])
    if not hand_ins:
        raise InputError(
            f"{path} holds no submissions. A class has a folder, zip or notebook for each student."
        )
    lists = {layout.name: rows for layout in layouts if (rows := layout.refine(hand_ins, items))}
    from_platform = [upload for each in hand_ins if each.origin.system != "folder" for upload in each.uploads]
    downloaded = _downloaded(path) if from_platform else 0
    for upload in from_platform:
        upload.attempt.downloaded = downloaded
    entries = Download(_entries(hand_ins, wanted, layouts))
    entries.lists = lists
    return entries


def looks_like_a_class(path: Path, lesson: Lesson, layouts: Layouts = ()) -> bool:
    """Say whether two entries here hold the same module, as two students' would."""
    try:
        entries = read_class(path, lesson, layouts)[:_SAMPLE]
    except InputError:
        return False
    modules = [module for entry in entries for module in entry.read().modules]
    return len(modules) > len(set(modules))


def _top(path: Path, ignore: Sequence[Path] = ()) -> Item:
    # The one link that is followed is the one that the user names.
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises where it may not look)
        raise InputError(f"{path} does not exist.")
    top = on_disk(path.resolve(), frozenset(other.resolve() for other in ignore))
    return replace(top, name=on_disk(path).name) if path.is_symlink() else top


def _children(item: Item, members: int) -> list[Item]:
    if isinstance(item, Refused):
        raise Unreadable(item.cause)
    inside = item if isinstance(item, Folder) else Archive(item, members, limits.INNER_ZIP_BYTES)
    return [child for child in inside.children() if not is_litter(child.name)]


def _listing(item: Item) -> list[Item]:
    """Look inside to tell the layout. What cannot be read is reported later, as an entry."""
    try:
        return _children(item, limits.MEMBERS) if _is_container(item) else []
    except Unreadable:
        return []


def _is_container(item: Item) -> bool:
    return isinstance(item, Folder) or is_zip(item)


def _unwrap(name: str, items: list[Item], wanted: Wanted, layouts: Layouts) -> list[Item]:
    """Go down through lone folders and zips to the level of the students.

    A lone folder is a wrapper if there is a class below it, or if it repeats the name of the zip
    around it. Otherwise it is a class of one.
    """
    level, strays = items, list[Item]()
    for _ in range(_WRAPPERS):
        entries = [item for item in level if _is_container(item) or names.is_code(item.name)]
        if len(entries) != 1 or not _is_container(entries[0]) or split_download(level, layouts)[0]:
            break
        # A stray file beside a wrapper might be a student's, so it is kept to be reported.
        strays += [item for item in level if item is not entries[0]]
        repeats_name = level is items and name.lower() == f"{entries[0].name}.zip".lower()
        name, level = entries[0].name, _listing(entries[0])
        if split_download(level, layouts)[0]:
            return level + strays
        if repeats_name and level:
            items = level + strays
        if _is_one_submission(level, wanted) or name in names.PACKAGES:
            break
        if _count_work(level, enough=2) == 2:
            return level + strays
    return items


def _is_one_submission(items: list[Item], wanted: Wanted) -> bool:
    """Say whether the lesson's own files lie here, and outnumber what might be students."""
    packages = [item for item in items if isinstance(item, Folder) and item.name in names.PACKAGES]
    if len(packages) > 1:
        return False
    files = [*items, *(child for package in packages for child in _listing(package))]
    own = sum(wanted.module_of((item.name,)) is not None for item in files)
    others = [item for item in items if item not in packages and not wanted.module_of((item.name,))]
    # A class's folder may hold a copy of the release, which is large.
    enough = min(own + 1, 3)
    return own > 0 and _count_work([i for i in others if not names.is_python(i.name)], enough) < enough


def _count_work(items: list[Item], enough: int) -> int:
    """Count, up to `enough`, the items that hold a notebook or code other than tests."""
    count = 0
    for item in items:
        walk = Walk([[item]])
        paths = [found.path for found in walk.code if "tests" not in found.path]
        is_broken_zip = is_zip(item) and bool(walk.faults)
        count += is_broken_zip or any(path[-1] != "conftest.py" for path in paths)
        if count == enough:
            break
    return count


def _plain(items: list[Item]) -> list[HandIn]:
    return [
        HandIn(
            item.name if isinstance(item, Folder) else _ENDING.sub("", item.name),
            Origin(entry=item.name),
            [Upload([replace(item, name="") if isinstance(item, Folder) else item], Attempt())],
        )
        for item in items
    ]


def _downloaded(path: Path) -> float:
    """When a download was made. Unpacking keeps its files' own dates, so there the disk's are taken."""
    if path.is_file():
        return path.stat().st_mtime
    places = (Path(folder, name) for folder, _, files in os.walk(path) for name in files)
    return max((place.lstat().st_ctime for place in places), default=0)


def _entries(hand_ins: list[HandIn], wanted: Wanted, layouts: Layouts) -> list[Entry]:
    safe = [names.safe_student(hand_in.student) for hand_in in hand_ins]
    entries = []
    for hand_in, name, student in zip(hand_ins, safe, names.unique_students(safe), strict=True):
        if student != name:
            entry = names.printable(hand_in.origin.entry)
            hand_in.notes.append(f"Another entry is called {name} too, so {entry} is graded as {student}.")
        entries.append(Entry(student, hand_in, wanted, layouts))
    return sorted(entries, key=lambda entry: entry.student)
