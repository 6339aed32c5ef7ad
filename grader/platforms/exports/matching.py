"""Finding each submission's row in a roster. A doubt is reported, never resolved by a guess."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...grades.results import Origin
from ...grades.values import fold, with_name
from ..canvas import CANVAS_ID
from .rosters import Person, Roster
from .teams import Team, find_teams

# How a match was made, the surest first.
BY_ID, BY_NAME, BY_LIKENESS = range(3)
# Kinds of identifier that an institution gives out, and so mean the same in every system.
_SHARED = ("sid", "email", "username")


@dataclass
class Matches:
    # For each row, the student whose grade goes there.
    students: dict[Person, str] = field(default_factory=dict)
    # Matches by anything less than an identifier.
    weak: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)
    # Rows that an ambiguous submission could belong to.
    contested: set[Person] = field(default_factory=set)
    # For each submission that went to a group's members, that group's name.
    groups: dict[str, str] = field(default_factory=dict)
    # Submissions that seem to be a group's, and were matched to one person.
    lone: dict[str, str] = field(default_factory=dict)
    # Submissions that Canvas hid the author of.
    anonymous: list[str] = field(default_factory=list)


def match(origins: dict[str, Origin], roster: Roster) -> Matches:
    index, matches = Index(roster, origins), Matches()
    claims: dict[Person, dict[str, int]] = defaultdict(dict)
    for student, origin in origins.items():
        who = with_name(student, origin.name)
        if team := index.teams.get(student):
            matches.groups[student] = team.name
            for person in team.members:
                claims[person][student] = BY_ID
            continue
        sought = [(who, student, identifiers(student, origin))]
        for partner in origin.partners:
            sought.append(
                (f"{partner.get('name') or ' '.join(partner.values())}, partner of {who}", "", partner)
            )
        for description, entry, known_as in sought:
            sureness, people = index.find(origin.system, entry, known_as)
            if len(people) == 1:
                claims[people[0]].setdefault(student, sureness)
                if entry and _seems_a_groups(origin, people[0]):
                    matches.lone[student] = f"{who} went to {people[0]} alone"
            elif people:
                matches.ambiguous.append(f"{description} could be {' or '.join(map(_placed, people))}")
                matches.contested.update(people)
            elif "anonymous" in known_as:
                matches.anonymous.append(student)
            else:
                matches.unmatched.append(description)
    for person, claimants in claims.items():
        if len(claimants) > 1:
            matches.ambiguous.append(f"{_placed(person)} fits the submissions {' and '.join(claimants)}")
            matches.contested.add(person)
            continue
        ((student, sureness),) = claimants.items()
        matches.students[person] = student
        if sureness != BY_ID:
            matches.weak.append(f"{student} is {person}")
    return matches


def identifiers(student: str, origin: Origin) -> dict[str, str]:
    known_as = {**origin.ids, "name": origin.name}
    # The first release stored an anonymous id as if it were the user's.
    if origin.system == "canvas" and not origin.name and re.match("(LATE_)?anon_", origin.entry):
        known_as = {"anonymous": origin.ids.get("id") or origin.ids["anonymous"]}
    if origin.system == "folder" and (fetched := CANVAS_ID.search(student)):
        known_as |= {"canvas": fetched[1], "name": student[: fetched.start()]}
    return known_as


class Index:
    def __init__(self, roster: Roster, origins: dict[str, Origin]) -> None:
        self._system = roster.system
        self._people: dict[tuple[str, str], list[Person]] = defaultdict(list)
        for person in roster.people:
            for key in dict.fromkeys(_keys(person.known_as)):
                self._people[key].append(person)
        self.teams: dict[str, Team] = {}
        self.teams = find_teams(roster, origins, self._is_one_person)

    def _is_one_person(self, student: str, origin: Origin) -> bool:
        _, people = self.find(origin.system, student, identifiers(student, origin))
        return "group" not in origin.ids and any(
            not origin.name or _has_name(origin.name, person) for person in people
        )

    def _get(self, *keys: tuple[str, str]) -> list[Person]:
        found = (person for kind, value in keys for person in self._people.get((kind, fold(value)), ()))
        return list(dict.fromkeys(found))

    def find(self, system: str, entry: str, known_as: dict[str, str]) -> tuple[int, list[Person]]:
        if "anonymous" in known_as:
            # Unlike any other id, these differ by letter case alone.
            people = self._get(("anonymous", known_as["anonymous"]))
            return BY_ID, [each for each in people if each.known_as["anonymous"] == known_as["anonymous"]]
        if self._system == "canvas" and "canvas" in known_as:
            return BY_ID, self._get(("id", known_as["canvas"]))
        if system == self._system and system in ("canvas", "moodle") and known_as.get("id", "").isdigit():
            # If this id is not there, a namesake is somebody else.
            people = self._get(("id", known_as["id"]))
            name = known_as.get("name", "")
            return BY_ID, [each for each in people if system == "canvas" or self._is_participant(name, each)]
        name = known_as.get("name", "")
        ids = [(kind, known_as[kind]) for kind in _SHARED if known_as.get(kind)]
        names = [("name", key) for key in _name_keys(name)]
        alike = [("username", known_as.get("email", "").partition("@")[0])]
        alike += [("mailbox", known_as.get("username", ""))]
        if system == "folder":
            ids += [(kind, entry) for kind in ("id", *_SHARED)]
            names += [("name", key) for key in _name_keys(entry)]
            alike += [("mailbox", entry), ("username", entry.partition("@")[0])]
        elif system == "git":
            # An account on a git host is not the institution's, even under the same name.
            ids = [key for key in ids if key[0] != "username"]
            account = known_as.get("username") or entry
            alike += [
                ("username", account),
                ("mailbox", account),
                *(("name", key) for key in _name_keys(account)),
            ]
        if people := self._get(*ids):
            return BY_ID, people
        named, similar = (
            [each for each in self._get(*keys) if not _contradicts(ids, known_as, each)]
            for keys in (names, alike)
        )
        if named:
            return BY_NAME, [each for each in named if each in similar] or named
        return BY_LIKENESS, [each for each in similar if _may_be(known_as, each)]

    def _is_participant(self, name: str, person: Person) -> bool:
        """A Moodle group's number can equal a participant's, so the folder's name must agree too."""
        ours, theirs = _name_words(name), _name_words(person.known_as.get("name", ""))
        is_blind = "".join(filter(str.isalpha, "".join(ours))) in (
            "",
            "participant",
            *_name_keys(person.title),
        )
        logins = {value for kind, value in _keys(person.known_as) if kind in ("username", "mailbox", "sid")}
        if _has_name(name, person) or fold(name) in logins:
            return True
        if self.teams:  # this is group work, and the name is none of the worksheet's groups
            return is_blind and not name.isdigit()
        return is_blind or bool(set(ours) & set(theirs)) or (len(ours) > 1 and not theirs)


def _has_name(name: str, person: Person) -> bool:
    """Whether the person's whole name is in this one. A site may add a username or a group to it."""
    theirs = person.known_as.get("name", "")
    words = set(_name_words(theirs))
    same = set(_name_keys(name)) & set(_name_keys(theirs, every_order=True))
    return bool(same) or (bool(words) and words <= set(_name_words(name)))


def _seems_a_groups(origin: Origin, person: Person) -> bool:
    """Canvas hands a group's work over once, under the group's name and one member's id."""
    ours, theirs = "".join(_name_words(origin.name)), _name_words(person.known_as.get("name", ""))
    is_renamed = origin.system == "canvas" and ours and theirs and not any(word in ours for word in theirs)
    return "group" in origin.ids or bool(is_renamed)


def _keys(known_as: dict[str, str]) -> Iterator[tuple[str, str]]:
    for kind, value in known_as.items():
        if kind == "name":
            yield from (("name", key) for key in _name_keys(value, every_order=True))
        else:
            yield kind, fold(value)
        if kind == "username" and "@" in value:
            kind = "email"
            yield kind, fold(value)
        if kind == "email":
            yield "mailbox", fold(value).partition("@")[0]


def _name_words(name: str) -> list[str]:
    # Only Latin accents go: in other scripts a mark makes another letter.
    bare = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFD", fold(name)))
    return "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in bare).split()


def _name_keys(name: str, every_order: bool = False) -> list[str]:
    """Run a name's words together, so that "Quill, Ada", "Ada Quill" and Canvas's "quillada" meet."""
    words = _name_words(name)
    turns = range(len(words)) if every_order else range(min(1, len(words)))
    return ["".join(words[turn:] + words[:turn]) for turn in turns]


def _contradicts(ids: list[tuple[str, str]], known_as: dict[str, str], person: Person) -> bool:
    """Both sides have a student number or a username, and it was not found equal."""
    return any(kind in known_as and kind in person.known_as for kind, _ in ids if kind != "email")


def _may_be(known_as: dict[str, str], person: Person) -> bool:
    """Whether the names share a word. One that is missing or hidden by blind marking rules nobody out."""
    ours, theirs = _name_words(known_as.get("name", "")), _name_words(person.known_as.get("name", ""))
    return len(ours) < 2 or not theirs or bool(set(ours) & set(theirs))


def _placed(person: Person) -> str:
    return f"{person} on line {person.row.line}"
