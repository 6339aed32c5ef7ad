"""Blackboard: flat files named <assignment>_<username>_attempt_<time>_<original name>, with receipts."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from datetime import datetime

from ...grades.results import Origin
from .. import limits
from ..handin import Attempt, HandIn
from ..limits import Unreadable
from ..names import printable
from ..tree import File, Item

_NAME = re.compile(r"(?P<owner>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)", re.S)
_PERSON = re.compile(r"[^:\n]{1,40}: (.{0,200}) \((.{1,100})\)\s*$", re.M)
_FILE = re.compile(r"^\tOriginal filename: (.+)\n\tFilename: (.+)$", re.M)


def owner(name: str) -> str | None:
    match = _NAME.fullmatch(name)
    return match["owner"] if match else None


def original_name(name: str) -> str | None:
    match = _NAME.fullmatch(name)
    return match["file"] if match else None


def split(items: list[Item]) -> tuple[list[HandIn], list[Item]]:
    # By "<assignment>_<username>", then by time.
    files: dict[str, dict[str, list[Item]]] = defaultdict(dict)
    receipts: dict[tuple[str, str], list[tuple[str, str]]] = {}
    people: dict[str, tuple[str, str]] = {}
    rest = []
    for item in items:
        if not (match := _NAME.fullmatch(item.name)):
            rest.append(item)
            continue
        owner = match["owner"]
        attempt = files[owner].setdefault(match["time"], [])
        if match["file"]:
            attempt.append(item)
            continue
        text = _receipt(item)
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
            named = [
                replace(item, name=originals.pop(item.name, "") or original_name(item.name) or item.name)
                for item in by_time[time]
            ]
            hand_in.attempts.append(Attempt(list(named), _time(time)))
            if originals:
                missing = printable(", ".join(originals.values()))
                hand_in.notes.append(f"Blackboard's receipt lists {missing}, which the download lacks.")
        hand_ins.append(hand_in)
    return hand_ins, rest


def _receipt(item: Item) -> str:
    try:
        data = item.read(limits.SOURCE_BYTES) if isinstance(item, File) else b""
    except Unreadable:
        # The files' own names say nearly as much.
        return ""
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _time(text: str) -> datetime | None:
    try:
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None
