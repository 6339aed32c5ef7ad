"""Canvas: a zip of <name>_[LATE_]<user id>_<file id>_<original name>, a fetched class, a gradebook."""

import contextlib
import re
from dataclasses import replace
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from ...grades.attempts import Attempt
from ...grades.results import Origin, read_json
from ...grades.roster import Listed
from ...grades.tables import has
from ...grades.values import fold, seconds, tidy
from ...intake.entry import read_timestamp
from ...intake.handin import HandIn, Layout, Split, Upload
from ...intake.limits import Unreadable
from ...intake.tree import File, Folder, Item, inside, is_paperwork
from ..gradebook import Column, Gradebook, lines_of, open_table

_ANONYMOUS = re.compile(r"(LATE_)?anon_([A-Za-z0-9]+)_(?:([0-9]+)_(.+)|((?:text|link)\.html))", re.S)
_NAMED = re.compile(r"([^\s.]*?)_(LATE_|late_)?((?:[0-9]+_)+)(.+)", re.S)
_DATE = re.compile(r"20\d\d((0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})?)?")
# What `grader canvas fetch` writes: a folder for each student, and Canvas's list of them all.
FETCHED, LIST = re.compile(r"(.*)-canvas(\d+)"), "canvas.json"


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


def _split_zip(items: list[Item]) -> Split:
    parsed = [(item, _parse(item.name)) for item in items]
    if sure := [int(name.file_id) for _, name in parsed if name and name.file_id and not name.crowded]:
        usual = median_low(sure)
        parsed = [(item, _parse(item.name, usual)) for item in items]
    files = [name for item, name in parsed if name and not isinstance(item, Folder)]
    # Partners who are graded one by one have the same files, under the same ids.
    real = {name.file_id for name in files if len(name.file_id) > 4 and not _DATE.fullmatch(name.file_id)}
    uploads = {(name.file_id, name.original, "" if name.file_id in real else name.user) for name in files}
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
        hand_in = students.setdefault(name.user, HandIn(name.user, origin, [Upload([], Attempt(adds=True))]))
        files_so_far, attempt = hand_in.uploads[0]
        files_so_far.append(replace(item, name=name.original))
        attempt.marked_late = name.late or bool(attempt.marked_late)
        attempt.serial = max(attempt.serial, int(name.file_id[:18] or 0))
    # The Test Student is no student, but may be all there is when an instructor tries things out.
    hand_ins = [each for each in students.values() if each.origin.name != "studenttest"]
    return hand_ins or list(students.values()), rest


def split(items: list[Item]) -> Split:
    folders = (item for item in items if isinstance(item, Folder))
    fetched = {item.name: found for item in folders if (found := FETCHED.fullmatch(item.name))}
    hand_ins, rest = _split_zip([item for item in items if item.name not in fetched])
    for item in (item for item in items if item.name in fetched):
        label, user = fetched[item.name].groups()
        origin = Origin(system="canvas", entry=item.name, ids={"id": user, "label": label})
        # Each attempt is a folder with `files` and a time. An earlier release kept one, at the top.
        places = [inside(item), *(inside(each) for each in inside(item).values() if each.name != "files")]
        uploads = []
        for place in (place for place in places if "files" in place):
            uploads.append(Upload([place["files"]], attempt := Attempt(adds=True)))
            with contextlib.suppress(Unreadable, ValueError):
                if isinstance(stamp := place.get("timestamp.txt"), File):
                    attempt.time = read_timestamp(stamp)[0]
        uploads.sort(key=lambda upload: -seconds(upload.attempt.time) if upload.attempt.time else 0)
        hand_ins.append(HandIn(item.name, origin, uploads or [Upload([replace(item, name="")], Attempt())]))
    return hand_ins, rest


def _refine(hand_ins: list[HandIn], items: list[Item]) -> list[Listed]:
    path = next((item.path for item in items if item.name == LIST and isinstance(item, File)), None)
    return (path and read_json(path, list[Listed], "Fetch again.")) or []


LAYOUT = Layout("canvas", split, owner, original_name, _refine, is_vague=True)


def read_gradebook(path: Path) -> Gradebook:
    wanted = "Student and ID. In Canvas, choose Grades, then Export"
    table = open_table(path, lambda row, _: has(row, "ID") and has(row, "Student", "LastName"), wanted)
    points = next((row for row in table.rows if "points possible" in map(fold, row.cells)), None)
    columns = []
    for index, header in enumerate(table.header):
        maximum = points.cells[index] if points else ""
        if (found := re.fullmatch(r"(.*?) ?\((\d+)\)", tidy(header))) and fold(maximum) != "(read only)":
            columns.append(Column(index, found[1], found[2], maximum, points.line if points else 0))
    rows = [row for row in table.rows if row is not points]
    lines = lines_of(table, rows, canvas=table.column("ID"), anonymous=table.column("Anonymous ID"))
    keys = list(map(table.column, ("ID", "SIS User ID", "SIS Login ID")))
    no_zip = "Canvas takes no new files in a zip. `grader canvas post` attaches each feedback page."
    return Gradebook("canvas gradebook", table, lines, columns, keys, no_zip, has_decimals=True, excused="EX")
