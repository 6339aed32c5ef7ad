"""Who is who: the one place where a person is found, by an id or by name. A doubt is never guessed away."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, combinations

import msgspec

from .overrides import Complaint, Override
from .tables import Row, Table, has
from .values import fold, tidy

# What somebody is known by, by kind: a key of HEADERS, a platform's name for its own id, "line" for their
# place in the course's roster, or "entry" for a folder's name or typed text, which may be any of them.
Names = dict[str, str]

HEADERS = {
    "name": ("name", "full name", "student name", "student"),
    "email": ("email", "email address", "mail"),
    "username": ("username", "login", "login id", "SIS login id"),
    "sid": ("sid", "student id", "student number", "id number", "SIS user id", "OrgDefinedId"),
    "canvas": ("canvas id",),
    "github": ("github", "github username"),
    "aliases": ("aliases", "alias"),
}
_LAST = ("last name", "surname", "family name", "nachname", "nom de famille", "apellido(s)")
_FIRST = ("first name", "given name", "vorname", "prénom", "nombre")
# Issued anew for each assignment, or not known to last.
_PASSING = ("moodle", "brightspace", "anonymous")
# Two people who differ in one of these are never one person.
_UNIQUE = ("line", "canvas", *_PASSING)
_IDS = (*_UNIQUE, "github", "sid", "email", "username")
# How a worksheet's rows start in any language: "Participant 5501".
PARTICIPANT = re.compile(r"(\D+?)(\d+)")


class Listed(msgspec.Struct, omit_defaults=True):
    """What a platform says of one student, for one assignment."""

    known_as: Names
    has_work: bool = False
    submitted: datetime | None = None
    deadline: datetime | None = None
    # The student has a deadline of their own, which could not be read.
    is_extended: bool = False
    is_excused: bool = False
    # A `team` shares its work. A `group` does so only if a submission bears its name.
    team: str = ""
    group: str = ""
    # When the platform said so, in seconds.
    said: float = 0


@dataclass(eq=False, slots=True)
class Person:
    known_as: Names
    listed: list[Listed] = field(default_factory=list)
    # Those who were known before, of whom this may be any one.
    maybe: list["Person"] = field(default_factory=list)
    # The rest is their place in one assignment. First the submissions that they handed in, and all that
    # their grade may come from.
    own: list[str] = field(default_factory=list)
    work: list[str] = field(default_factory=list)
    group: str = ""
    # The group is the platform's, so the name of its submission stands for all members.
    is_teamed: bool = False
    # This is nobody, but the author of a submission that bears a group's name.
    is_group: bool = False
    # What groups.csv calls them.
    typed: str = ""
    # The rows of overrides.csv for them, and faulty rows that may be.
    rows: list[Override] = field(default_factory=list)
    complaints: list[Complaint] = field(default_factory=list)

    def __str__(self) -> str:
        name, kinds = self.known_as.get("name"), ("username", "moodle", "email", "canvas", "sid", "entry")
        key = next((self.known_as[kind] for kind in kinds if kind in self.known_as), "")
        return f"{name} ({key})" if name and key else name or key

    @property
    def lasting(self) -> Names:
        return {kind: value for kind, value in self.known_as.items() if kind not in _PASSING}


class Roster:
    def __init__(self) -> None:
        self.people: list[Person] = []
        self._index: dict[str, list[Person]] = {}

    def add(self, known_as: Names) -> Person:
        self.people.append(person := Person({}))
        return self._learn(person, known_as)

    def join(self, claims: list[Names]) -> list[Person]:
        """Each claim's person, who is new if nobody fits it or several do. An id goes before any name."""
        found = {
            at: self._learn(person, claim) for at, claim in enumerate(claims) if (person := self.only(claim))
        }
        alike = {at: self.find(claim) for at, claim in enumerate(claims) if at not in found}
        rivals = defaultdict(list)
        for at, people in alike.items():
            rivals[people[0] if len(people) == 1 else None].append(claims[at])
        for at, people in alike.items():
            if len(people) == 1 and not any(_differ(*pair) for pair in combinations(rivals[people[0]], 2)):
                found[at] = self._learn(people[0], claims[at])
            else:
                found[at] = self.only(claims[at]) or self.add(claims[at])
                found[at].maybe = people
        return [found[at] for at in range(len(claims))]

    def find(self, known_as: Names) -> list[Person]:
        """By id, else by name, else by the likeness of a login."""
        if (people := self.by_id(known_as)) or "anonymous" in known_as:
            return people
        name, entry = known_as.get("name", ""), known_as.get("entry", "")
        named = self._get(known_as, *(f"name {key}" for key in (*_name_keys(name), *_name_keys(entry))))
        logins = [known_as.get("username", ""), known_as.get("email", ""), entry]
        alike = self._get(known_as, *(f"login {_mailbox(login)}" for login in logins))
        for tail in _tails(known_as):
            alike = alike or self._get(known_as, f"login {tail}", f"name {''.join(_words(tail))}")
        named, alike = ([p for p in group if not _differ(known_as, p.known_as)] for group in (named, alike))
        if named:
            return [person for person in named if person in alike] or named
        return [person for person in alike if _share_a_word(name, person.known_as.get("name", ""))]

    def by_id(self, known_as: Names) -> list[Person]:
        entry = fold(known_as.get("entry", ""))
        ids = [f"{kind} {_id(kind, known_as[kind])}" for kind in _IDS if kind in known_as]
        # One platform's id is never taken for another's, but a folder may be named after any.
        anyhow = [f"{kind} {entry}" for kind in ("entry", *_IDS[1:])]
        called = [f"alias {fold(known_as.get(kind, ''))}" for kind in ("entry", "clone", "key", "name")]
        tiers = [called, *([key] for key in ids), anyhow]
        return next(filter(None, (self._get(known_as, *keys) for keys in tiers)), [])

    def only(self, known_as: Names) -> Person | None:
        """The person whom an id fits, if it fits no other."""
        return people[0] if len(people := self.by_id(known_as)) == 1 else None

    def _get(self, known_as: Names, *keys: str) -> list[Person]:
        found = dict.fromkeys(person for key in keys for person in self._index.get(key, ()))
        return [person for person in found if _may_be(known_as, person.known_as)]

    def _learn(self, person: Person, known_as: Names) -> Person:
        person.known_as = known_as | person.known_as
        for key in _keys(known_as):
            if person not in (people := self._index.setdefault(key, [])):
                people.append(person)
        return person


def names_in(table: Table, row: Row, **columns: int | None) -> Names:
    """Who a row of a roster or a gradebook is about. `columns` are those that their headers do not tell."""
    columns = {kind: table.column(*headers) for kind, headers in HEADERS.items()} | columns
    cells = {kind: tidy(row.cells[at]) for kind, at in columns.items() if at is not None}
    last, first = table.column(*_LAST), table.column(*_FIRST)
    if last is not None and first is not None:
        cells.setdefault("name", tidy(f"{row.cells[first]} {row.cells[last]}"))
    if "email" not in cells:  # its header may be in any language
        cells["email"] = next((tidy(cell) for cell in row.cells if re.fullmatch(r"\s*\S+@\S+\s*", cell)), "")
    for kind in cells.keys() & {"canvas", "sid", "username"}:
        # Brightspace starts ids with #; a spreadsheet may start one with ' or end it with .0
        cells[kind] = re.sub(r"^(\d+)\.0+$", r"\1", cells[kind].lstrip("#'"))
    # Neither row of Canvas's gradebook is a student's.
    is_nobody = fold(cells.get("name", "")) in ("points possible", "student, test", "test student")
    is_nobody |= not any(char.isalnum() for cell in cells.values() for char in cell)
    return {} if is_nobody else {kind: value for kind, value in cells.items() if value}


def is_roster_header(row: list[str], below: list[str]) -> bool:
    return has(row, *chain(*HEADERS.values(), _LAST)) or is_worksheet_header(row, below)


def is_worksheet_header(row: list[str], below: list[str]) -> bool:
    return len(below) == len(row) > 4 and all(row[:4]) and bool(PARTICIPANT.fullmatch(tidy(below[0])))


def _is_same_name(one: str, other: str) -> bool:
    """Whether one whole name is in the other. A site may add a username or a middle name."""
    fewer, more = sorted((set(_words(one)), set(_words(other))), key=len)
    return bool(set(_name_keys(one)) & set(_name_keys(other))) or (len(fewer) > 1 and fewer <= more)


def is_named_otherwise(known_as: Names, person: Person) -> bool:
    """Whether a submission that has this person's id bears a name with nothing of theirs in it."""
    ours, theirs = "".join(_words(known_as.get("name", ""))), _words(person.known_as.get("name", ""))
    return bool(ours and theirs) and not any(word in ours for word in theirs)


def _keys(known_as: Names) -> Iterator[str]:
    for kind, value in known_as.items():
        if kind in ("name", "entry"):
            yield from (f"name {key}" for key in _name_keys(value))
        if kind in ("username", "email", "entry"):
            yield f"login {_mailbox(value)}"
        if kind == "aliases":
            yield from (f"alias {fold(alias)}" for alias in re.split("[;,]", value) if alias.strip())
        elif kind == "username" and "@" in value:
            yield f"email {fold(value)}"
        if kind in (*_IDS, "entry"):
            yield f"{kind} {_id(kind, value)}"


def _id(kind: str, value: str) -> str:
    """Anonymous ids differ by letter case alone, and a spreadsheet drops a number's leading zeros."""
    return value if kind == "anonymous" else fold(value).lstrip("0") if kind == "sid" else fold(value)


def _mailbox(login: str) -> str:
    return fold(login).partition("@")[0]


def _tails(known_as: Names) -> list[str]:
    """The accounts that a clone's name may end in, the longest first. Any part of it may hold hyphens."""
    parts = fold(known_as.get("clone", "")).split("-")
    tails = ("-".join(parts[at:]) for at in range(len(parts)))
    return [tail for tail in tails if tail and tail.endswith(fold(known_as.get("github", "")))]


def _may_be(ours: Names, theirs: Names) -> bool:
    if any(ours[kind] != theirs[kind] for kind in _UNIQUE if kind in ours and kind in theirs):
        return False
    entry, row = (theirs, ours) if "title" in ours else (ours, theirs)
    if "moodle" not in entry or "title" in entry or not {"title", "name"} <= row.keys():
        return True
    # A group's number can equal a participant's, so the name must agree too, unless marking is blind.
    name = entry.get("name", "")
    is_blind = "".join(_words(name)) in ("", "participant", "".join(_words(row["title"])))
    logins = {_mailbox(row.get(kind, "")) for kind in ("username", "email", "sid")}
    return is_blind or _is_same_name(name, row["name"]) or fold(name) in logins


def _differ(ours: Names, theirs: Names) -> bool:
    """Whether namesakes are told apart by an id. Somebody may have an email at each of several places."""
    kinds = [kind for kind in _IDS if kind in ours and kind in theirs]
    if "email" in kinds and len({fold(each["email"]).partition("@")[2] for each in (ours, theirs)}) > 1:
        kinds.remove("email")
    return any(_id(kind, ours[kind]) != _id(kind, theirs[kind]) for kind in kinds)


def _share_a_word(ours: str, theirs: str) -> bool:
    """A name that is missing, or hidden by blind marking, rules nobody out."""
    return len(_words(ours)) < 2 or not theirs or bool(set(_words(ours)) & set(_words(theirs)))


def _words(name: str) -> list[str]:
    # Only Latin accents go: in other scripts a mark makes another letter.
    bare = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFD", fold(name)))
    return "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in bare).split()


def _name_keys(name: str) -> list[str]:
    """Run a name's words together, so that "Quill, Ada", "Ada Quill" and Canvas's "quillada" meet."""
    words = _words(name)
    return ["".join(words[turn:] + words[:turn]) for turn in range(len(words))]
