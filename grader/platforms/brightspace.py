"""Brightspace: <id>-<assignment> - <name> - <time>, as a folder or before a file's name."""

import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ..grades.attempts import Attempt
from ..grades.results import Origin
from ..grades.tables import has
from ..grades.values import tidy, time_if_clear
from ..intake.handin import HandIn, Layout, Split, Upload, matching, part_of
from ..intake.names import printable
from ..intake.tree import Folder, Item
from .gradebook import Column, Gradebook, Line, lines_of, open_table

_NAME = re.compile(
    r"(?P<id>[0-9]+)-[0-9]+ ?- (?P<person>.+?) ?- (?P<time>[^-]{0,24}\b\d{4}\b[^-]{0,20}?)"
    r"(?: - (?P<file>.+)|\.zip)?",
    re.S,
)
# Without a dash after it, a username must not be mistaken for the "de" or "van" of a name.
_USERNAME = re.compile(r"(\S+) - (.+)|([a-z0-9._@-]{4,}|[a-z]*\d+) (\S+ .+)", re.S)
_IDS = ("OrgDefinedId", "Username")


def _split(items: list[Item]) -> Split:
    # The name is part of the key, since no document says that the first number is the user's.
    students: dict[tuple[str, str], HandIn] = {}
    uploads: dict[tuple[str, ...], Upload] = {}
    found, rest = matching(_NAME, items)
    for item, match in found:
        origin = Origin(system="brightspace", entry=item.name, name=match["person"], ids={"id": match["id"]})
        user = _USERNAME.fullmatch(origin.name)
        if user and (user[1] or not user[4].islower()):
            origin.ids["username"], origin.name = user[1] or user[3], user[2] or user[4]
        # In group work the group's name comes first, and any member may upload.
        group, _, member = match["person"].rpartition(" - ")
        if " " in group.strip():
            origin.name, origin.ids = member, {"id": match["id"], "group": group}
        whose = origin.ids.get("group", match["person"])
        hand_in = students.setdefault((match["id"], whose), HandIn(match["id"], origin, []))
        key = match.group("id", "person", "time")
        if key not in uploads:
            uploads[key] = Upload([], Attempt(time=_time(match["time"]), adds=True))
            hand_in.uploads.append(uploads[key])
            if not uploads[key].attempt.time:
                hand_in.notes.append(f"The time {printable(match['time'])!r} is not understood.")
        name = match["file"] or ("" if isinstance(item, Folder) else item.name)
        uploads[key].items.append(replace(item, name=name))
    for hand_in in students.values():
        hand_in.uploads.sort(key=lambda upload: upload.attempt.time or datetime.min, reverse=True)
    return list(students.values()), rest


def _time(text: str) -> datetime | None:
    """A folder's name cannot hold the colon of a time, so 120 AM stands for 1:20."""
    clock = re.fullmatch(r"(.*\d{4}\b.*?) (\d\d?)[:_.h]?(\d\d)(\D*)", tidy(text))
    return time_if_clear(f"{clock[1]} {clock[2]}:{clock[3]} {clock[4].replace('. ', '.')}") if clock else None


LAYOUT = Layout("brightspace", _split, part_of(_NAME, "person"), part_of(_NAME, "file"))


def read_gradebook(path: Path) -> Gradebook:
    wanted = "OrgDefinedId or Username. In Brightspace, choose Grades, then Export"
    table = open_table(path, lambda row, _: len(row) > 1 and has(row, *_IDS), wanted)
    columns, lines = [], lines_of(table, table.rows)
    for index, header in enumerate(table.header):
        if found := re.fullmatch(r"(?i)(.*) Points Grade(?: ?<(.*)>)?", tidy(header)):
            maximum = re.search(r"(?i)Max ?Points: ?(\S+)", found[2] or "")
            columns.append(Column(index, found[1], "", maximum[1] if maximum else ""))
    if (end := table.column("End-of-Line Indicator")) is None:
        end = len(table.header)
        table.header.append("End-of-Line Indicator")
    for row in table.rows:
        row.cells[end : end + 1] = ["#"]
    keys = [index for index in map(table.column, _IDS) if index is not None]
    book = Gradebook(
        "brightspace", table, lines, columns, keys, _zip_folder, lambda to: [*keys, to.index, end]
    )
    book.above_maximum = "Above the maximum, which Brightspace cuts unless the item allows it"
    return book


def _zip_folder(line: Line, origin: Origin, is_groups: bool) -> str | None:
    """The name that the folder had in the download."""
    found = _NAME.fullmatch(origin.entry)
    return re.sub(r"[/\\]", " ", origin.entry[: found.end("time")]) if found else None
