"""Brightspace: <id>-<assignment> - <name> - <time>, as a folder or before a file's name."""

import re
from dataclasses import replace
from datetime import datetime

from ...grades.results import Origin
from ..handin import Attempt, HandIn
from ..names import printable
from ..tree import Folder, Item

_NAME = re.compile(
    r"(?P<id>[0-9]+)-[0-9]+ ?- (?P<person>.+?) ?- (?P<time>[^-]{0,24}\b\d{4}\b[^-]{0,16}?)"
    r"(?: - (?P<file>.+)|\.zip)?",
    re.S,
)
_TIME = re.compile(
    r"(?:(?P<month>[a-z]{3})[a-z]*\.? (?P<day>\d\d?)"
    r"|(?P<day_first>\d\d?) (?P<month_last>[a-z]{3})[a-z]*\.?),? "
    r"(?P<year>\d{4}),? (?P<hour>\d\d?)[:_]?(?P<minute>\d\d)\s?(?P<half>[ap]m)?",
    re.I,
)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
# Without a dash after it, a username must not be mistaken for the "de" or "van" of a name.
_USERNAME = re.compile(r"(\S+) - (.+)|([a-z0-9._@-]{4,}|[a-z]*\d+) (\S+ .+)", re.S)


def owner(name: str) -> str | None:
    match = _NAME.fullmatch(name)
    return match["person"] if match else None


def original_name(name: str) -> str | None:
    match = _NAME.fullmatch(name)
    return match["file"] if match else None


def split(items: list[Item]) -> tuple[list[HandIn], list[Item]]:
    # The name is part of the key, since no document says that the first number is the user's.
    students: dict[tuple[str, str], HandIn] = {}
    attempts: dict[tuple[str, ...], Attempt] = {}
    rest = []
    for item in items:
        if not (match := _NAME.fullmatch(item.name)):
            rest.append(item)
            continue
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
        if key not in attempts:
            attempts[key] = Attempt(time=_time(match["time"]))
            hand_in.attempts.append(attempts[key])
            if not attempts[key].time:
                hand_in.notes.append(
                    f"The time {printable(match['time'])!r} is not understood, and counts as the earliest."
                )
        name = match["file"] or ("" if isinstance(item, Folder) else item.name)
        attempts[key].items.append(replace(item, name=name))
    for hand_in in students.values():
        hand_in.attempts.sort(key=lambda attempt: attempt.time or datetime.min, reverse=True)
    return list(students.values()), rest


def _time(text: str) -> datetime | None:
    """Read the time by hand: strptime follows the grader's locale, and takes 120 AM for 12:00."""
    if not (match := _TIME.fullmatch(text)):
        return None
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].lower() == "pm" else 0)
    try:
        month = _MONTHS.index((match["month"] or match["month_last"]).lower()) + 1
        return datetime(
            int(match["year"]), month, int(match["day"] or match["day_first"]), hour, int(match["minute"])
        )
    except ValueError:
        return None
