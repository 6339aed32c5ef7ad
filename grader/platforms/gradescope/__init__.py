"""Gradescope: folders named submission_<id>, beside a submission_metadata.yml that says whose they are."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from itertools import takewhile

import yaml

from ...grades.attempts import Attempt
from ...grades.results import Origin
from ...grades.roster import Listed
from ...grades.values import time_if_clear
from ...intake import limits
from ...intake.handin import HandIn, Layout, Split, Upload
from ...intake.limits import Unreadable
from ...intake.tree import File, Folder, Item

METADATA = "submission_metadata.yml"
_NAME = re.compile(r"submission_([0-9]+)(?:\.zip|\.ipynb|\.py|\.pdf)?")
_DEEPEST = 100


class Visibility(StrEnum):
    """When students see the results of the autograder."""

    visible = "visible"
    after_due_date = "after_due_date"
    after_published = "after_published"
    hidden = "hidden"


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
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        for path, value in _scalars(yaml.parse(metadata.read(limits.METADATA_BYTES), loader), [], {}):
            match path[1:]:
                case [entry, ":submitters", index, ":name" | ":sid" | ":email" as key] if value:
                    people[entry][index][key[1:]] = value
                case [entry, ":created_at"]:
                    times[entry] = time_if_clear(value)
                case [entry, ":results", "extra_data", "deadline"] if value:
                    deadlines[entry] = value
    except Unreadable as error:
        cause = f"was not read to its end: {error}"
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"is damaged at line {mark.line + 1}" if mark else "is not UTF-8 text"

    hand_ins, rest = [], []
    for item in items:
        if name := _NAME.fullmatch(item.name):
            first, *partners = list(people[item.name].values()) or [{}]
            ids = {"id": name[1]} | {key: first[key] for key in ("sid", "email") if key in first}
            origin = Origin(system="gradescope", entry=item.name, name=first.get("name", ""), ids=ids)
            origin.partners = partners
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


def _scalars(
    events: Iterator[yaml.Event], path: list[str], anchored: dict[str, str], is_mapping: bool = False
) -> Iterator[tuple[list[str], str]]:
    """Stream each value of the collection that is open, as text, with the keys and places that lead to it.

    Loading the file would hold every past result in memory, trip over Ruby's tags and read 007 as 7.
    """
    if len(path) > _DEEPEST:
        raise Unreadable("it is nested too deeply")
    within, key = takewhile(lambda event: not isinstance(event, yaml.CollectionEndEvent), events), ""
    for at, event in enumerate(event for event in within if isinstance(event, yaml.NodeEvent)):
        value, place = anchored.get(event.anchor or "", ""), [*path, key if is_mapping else str(at)]
        if isinstance(event, yaml.ScalarEvent):
            value = "" if not event.style and event.value in ("~", "null") else event.value
            anchored.update({event.anchor: value} if event.anchor else {})
        if isinstance(event, yaml.CollectionStartEvent):
            yield from _scalars(events, place, anchored, isinstance(event, yaml.MappingStartEvent))
        elif is_mapping and at % 2 == 0:
            key = value
        else:
            yield place, value


def _refine(hand_ins: list[HandIn], items: list[Item]) -> list[Listed]:
    """The autograder leaves each student's own deadline in its results, and the export has those."""
    rows = []
    for origin in (hand_in.origin for hand_in in hand_ins if "deadline" in hand_in.origin.ids):
        deadline = time_if_clear(origin.ids.pop("deadline"))
        own = {kind: id for kind, id in origin.ids.items() if kind != "id"} | {"name": origin.name}
        rows += [Listed(known_as, deadline=deadline) for known_as in (own, *origin.partners)]
    return rows


LAYOUT = Layout("gradescope", split, owner, refine=_refine)
