"""Blackboard: flat files named <assignment>_<username>_attempt_<time>_<original name>, with receipts."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ..grades.attempts import Attempt
from ..grades.results import Origin
from ..grades.tables import has
from ..grades.values import fold, tidy, time_if_clear
from ..intake import limits
from ..intake.handin import HandIn, Layout, Split, Upload, matching, part_of
from ..intake.names import printable
from ..intake.tree import Item, text_of
from .gradebook import Column, Gradebook, comment_column, lines_of, open_table

_NAME = re.compile(r"(?P<owner>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)", re.S)
_PERSON = re.compile(r"[^:\n]{1,40}: (.{0,200}) \((.{1,100})\)\s*$", re.M)
_FILE = re.compile(r"^\tOriginal filename: (.+)\n\tFilename: (.+)$", re.M)
_original_name = part_of(_NAME, "file")


def _split(items: list[Item]) -> Split:
    # By "<assignment>_<username>", then by time.
    files: dict[str, dict[str, list[Item]]] = defaultdict(dict)
    receipts: dict[tuple[str, str], list[tuple[str, str]]] = {}
    people: dict[str, tuple[str, str]] = {}
    found, rest = matching(_NAME, items)
    for item, match in found:
        owner = match["owner"]
        attempt = files[owner].setdefault(match["time"], [])
        if match["file"]:
            attempt.append(item)
            continue
        # If it cannot be read, the files' own names say nearly as much.
        text = text_of(item, limits.SOURCE_BYTES).replace("\r\n", "\n")
        receipts[owner, match["time"]] = _FILE.findall(text)
        if (person := _PERSON.match(text)) and owner.endswith(f"_{person[2]}"):
            people[owner] = person[1], person[2]

    # Both parts may hold underscores, so without a receipt the assignment is what all names share.
    known = [owner.removesuffix(username) for owner, (_, username) in people.items()]
    shared = os.path.commonprefix(known or list(files)).rpartition("_")[0]
    hand_ins = []
    for owner, by_time in files.items():
        guess = owner[len(shared) + 1 :] if shared and owner.startswith(shared) else owner.rpartition("_")[2]
        name, username = people.get(owner, ("", guess))
        origin = Origin(system="blackboard", entry=owner, name=name, ids={"username": username})
        hand_in = HandIn(username, origin, [])
        for time in sorted(by_time, reverse=True):
            originals = {stored: original for original, stored in receipts.get((owner, time), [])}
            named: list[Item] = [
                replace(item, name=originals.pop(item.name, "") or _original_name(item.name) or item.name)
                for item in by_time[time]
            ]
            came = time_if_clear(f"{time[:10]} {time[11:].replace('-', ':')}")
            hand_in.uploads.append(Upload(named, Attempt(time=came, adds=True)))
            if originals:
                missing = printable(", ".join(originals.values()))
                hand_in.notes.append(f"Blackboard's receipt lists {missing}, which the download lacks.")
        hand_ins.append(hand_in)
    return hand_ins, rest


LAYOUT = Layout("blackboard", _split, part_of(_NAME, "owner"), _original_name)


def read_gradebook(path: Path) -> Gradebook:
    wanted = "Username. In the Grade Center, choose Work Offline, then Download"
    table, columns = open_table(path, lambda row, _: has(row, "Username") and len(row) > 1, wanted), []
    for index, header in enumerate(table.header):
        found = re.fullmatch(r"(.*?) ?(?:\[[^\[\]]*: ?([^\[\]]*)\])? ?\| ?(\d+)", tidy(header))
        # A calculated column reads "[Total Pts: up to 100 Score]", and takes no upload.
        if found and not fold(found[2] or "").startswith("up to"):
            columns.append(Column(index, found[1], found[3], (found[2] or "").partition(" ")[0]))
    no_zip = "Blackboard has no upload of feedback files in bulk. Send the pages in feedback/."
    lines, keys = lines_of(table, table.rows), [table.column("Username")]
    comments, texts = comment_column(table, columns), [table.column("Grading Notes", "Notes")]
    return Gradebook("blackboard", table, lines, columns, keys, no_zip, comments=comments, texts=texts)
