"""Gradescope: folders named submission_<id>, beside a submission_metadata.yml that says whose they are."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from ...grades.attempts import Attempt
from ...grades.results import Origin
from ...grades.roster import Listed
from ...grades.values import parse_time
from ...intake import limits
from ...intake.handin import HandIn, Layout, Split, Upload
from ...intake.limits import Unreadable
from ...intake.tree import File, Folder, Item

METADATA = "submission_metadata.yml"
_NAME = re.compile(r"submission_([0-9]+)(?:\.zip|\.ipynb|\.py|\.pdf)?")
_DEEPEST = 100


def owner(name: str) -> str | None:
    match = _NAME.fullmatch(name)
    # A student's own submission_1 and submission_2 are not Gradescope's.
    return match[1] if match and len(match[1]) > 4 else None


def split(items: list[Item]) -> Split:
    metadata = next((item for item in items if item.name == METADATA and isinstance(item, File)), None)
    if not metadata:
        return [], items
    people: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    times: dict[str, datetime | None] = {}
    deadlines = {}
    cause = "does not say whose submission this is"
    try:
        for path, value in _scalars(metadata.read(limits.METADATA_BYTES)):
            match path:
                case [entry, ":submitters", index, ":name" | ":sid" | ":email" as key] if value:
                    people[entry][index][key[1:]] = value
                case [entry, ":created_at"]:
                    times[entry] = _time(value)
                case [entry, ":results", "extra_data", "deadline"] if value:
                    deadlines[entry] = value
    except Unreadable as error:
        cause = f"was not read to its end: {error}"

    hand_ins, rest = [], []
    for item in items:
        if name := _NAME.fullmatch(item.name):
            first, *partners = list(people[item.name].values()) or [{}]
            origin = Origin(
                system="gradescope", entry=item.name, name=first.get("name", ""), partners=partners
            )
            origin.ids = {"id": name[1]} | {key: first[key] for key in ("sid", "email") if key in first}
            origin.ids |= {"deadline": deadlines[item.name]} if first and item.name in deadlines else {}
            files = replace(item, name="") if isinstance(item, Folder) else item
            upload = Upload([files], Attempt(time=times.get(item.name)))
            hand_ins.append(HandIn(name[1], origin, [upload], [] if first else [f"{METADATA} {cause}."]))
        elif item is not metadata:
            rest.append(item)
    if not hand_ins:
        return [], items
    # Someone who is listed without a folder is still a student, and will be reported as empty.
    present = {item.name for item in items}
    absent = [Folder(entry, list) for entry in people if entry not in present and _NAME.fullmatch(entry)]
    return split([*items, *absent]) if absent else (hand_ins, rest)


def _scalars(data: bytes) -> Iterator[tuple[list[str], str]]:
    """Stream each value with the keys above it, as text.

    Loading the file would hold every past result in memory, trip over Ruby's tags and read 007 as 7.
    """
    import yaml

    path: list[str] = []
    # For each open collection: whether it is a mapping, and how many nodes it has had.
    counts: list[list[int]] = []
    anchored: dict[str, str] = {}
    try:
        for event in yaml.parse(data, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.CollectionEndEvent):
                del path[-1], counts[-1]
            if not isinstance(event, yaml.NodeEvent):
                continue
            value = anchored.get(event.anchor or "", "")
            if isinstance(event, yaml.ScalarEvent):
                value = "" if not event.style and event.value in ("~", "null") else event.value
                anchored.update({event.anchor: value} if event.anchor else {})
            is_key = False
            if counts:
                is_mapping, count = counts[-1]
                counts[-1][1] += 1
                is_key = bool(is_mapping) and count % 2 == 0
                if is_key or not is_mapping:
                    path[-1] = value if is_key else str(count)
            if isinstance(event, yaml.CollectionStartEvent):
                if len(path) >= _DEEPEST:
                    raise Unreadable("it is nested too deeply")
                path.append("")
                counts.append([isinstance(event, yaml.MappingStartEvent), 0])
            elif not is_key:
                yield path, value
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise Unreadable(
            f"it is damaged at line {mark.line + 1}" if mark else "it is not UTF-8 text"
        ) from None


def _time(text: str) -> datetime | None:
    with contextlib.suppress(ValueError):
        return parse_time(text)
    return None


def _refine(hand_ins: list[HandIn], items: list[Item]) -> list[Listed]:
    """The autograder leaves each student's own deadline in its results, and the export has those."""
    rows = []
    for origin in (hand_in.origin for hand_in in hand_ins if "deadline" in hand_in.origin.ids):
        deadline, own = _time(origin.ids.pop("deadline")), {k: v for k, v in origin.ids.items() if k != "id"}
        rows += [
            Listed(known_as, deadline=deadline)
            for known_as in (own | {"name": origin.name}, *origin.partners)
        ]
    return rows


LAYOUT = Layout("gradescope", split, owner, refine=_refine)
