"""Gradescope: folders named submission_<id>, beside a submission_metadata.yml that says whose they are."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from itertools import takewhile

import yaml

from ...grades.attempts import Attempt
from ...grades.results import Origin
from ...grades.roster import Listed, Names
from ...grades.values import time_if_clear
from ...intake import limits
from ...intake.handin import HandIn, Layout, Split, Upload, matching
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


def _owner(name: str) -> str | None:
    match = _NAME.fullmatch(name)
    # A student's own submission_1 and submission_2 are not Gradescope's.
    return match[1] if match and len(match[1]) > 4 else None


def _split(items: list[Item]) -> Split:
    metadata = next((item for item in items if item.name == METADATA and isinstance(item, File)), None)
    if not metadata or not matching(_NAME, items)[0]:
        return [], items
    people, facts, fault = _read_metadata(metadata)
    # Someone who is listed without a folder is still a student, and will be reported as empty.
    absent = sorted(people.keys() - {item.name for item in items})
    listed = [*items, *(Folder(entry, list) for entry in absent if _NAME.fullmatch(entry))]
    found, rest = matching(_NAME, [item for item in listed if item is not metadata])
    hand_ins = []
    for item, match in found:
        first, *partners = list(people[item.name].values()) or [{}]
        ids = {"id": match[1]} | {key: first[key] for key in ("sid", "email") if key in first}
        ids |= {"deadline": facts[item.name, "deadline"]} if first and facts[item.name, "deadline"] else {}
        name, time = first.get("name", ""), time_if_clear(facts[item.name, ":created_at"])
        origin = Origin(system="gradescope", entry=item.name, name=name, ids=ids, partners=partners)
        upload = Upload([replace(item, name="") if isinstance(item, Folder) else item], Attempt(time=time))
        hand_ins.append(HandIn(match[1], origin, [upload], [] if first else [f"{METADATA} {fault}."]))
    return hand_ins, rest


def _read_metadata(file: File) -> tuple[dict[str, dict[str, Names]], dict[tuple[str, str], str], str]:
    """By submission: its submitters, and its time and deadline. Then why a submission may have none."""
    people: dict[str, dict[str, Names]] = defaultdict(lambda: defaultdict(dict))
    facts: dict[tuple[str, str], str] = defaultdict(str)
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        for path, value in _scalars(yaml.parse(file.read(limits.METADATA_BYTES), loader), [], {}):
            match path[1:]:
                case [entry, ":submitters", index, ":name" | ":sid" | ":email" as key] if value:
                    people[entry][index][key[1:]] = value
                case [entry, ":created_at" as key] | [entry, ":results", "extra_data", "deadline" as key]:
                    facts[entry, key] = value
    except Unreadable as error:
        return people, facts, f"was not read to its end: {error}"
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        return people, facts, f"is damaged at line {mark.line + 1}" if mark else "is not UTF-8 text"
    return people, facts, "does not say whose submission this is"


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


LAYOUT = Layout("gradescope", _split, _owner, refine=_refine)
