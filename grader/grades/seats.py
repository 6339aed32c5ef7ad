"""Whose each submission is, and who shares it: by the roster, the platform's lists and groups.csv."""

from collections import defaultdict
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .overrides import Complaint
from .results import Origin
from .roster import Listed, Names, Person, Roster, is_named_otherwise, names_in
from .tables import is_remark, label, read_table
from .values import bare, fold

GROUPS = "groups.csv"
_GROUP = ("group", "group name", "team", "team name")
_STUDENT = ("student", "username", "login id", "email", "email address", "name")
# What a download's ids are in truth. An account on a git host is not the institution's, even under the same
# name, and Gradescope numbers submissions. Any other "id" is that platform's own.
_KINDS = {("git", "username"): "github", ("gradescope", "id"): "submission"}


@dataclass(eq=False, slots=True)
class Seat:
    """One person's place in an assignment, or that of a submission which bears a group's name."""

    person: Person
    # The submissions that this person handed in, and all that their grade may come from.
    own: list[str] = field(default_factory=list)
    work: list[str] = field(default_factory=list)
    group: str = ""
    # The group is the platform's, so the name of its submission stands for all members.
    is_teamed: bool = False
    is_group: bool = False
    # What they are called if they handed nothing in.
    typed: str = ""
    complaints: list[Complaint] = field(default_factory=list)


class _Member(NamedTuple):
    line: int
    typed: str
    group: str
    known_as: Names
    counts: bool


class Seating:
    def __init__(
        self, out: Path, origins: dict[str, Origin], course: list[Listed], lists: dict[str, list[Listed]]
    ) -> None:
        self.roster, self.is_course = Roster(), bool(course)
        for row in course:
            self.roster.add(row.known_as).listed.append(row)
        for rows in lists.values():
            for person, row in zip(self.roster.join([row.known_as for row in rows]), rows, strict=True):
                person.listed.append(row)
        self._is_whole = bool(self.roster.people)
        self.seats: dict[Person, Seat] = {}
        self.of: dict[str, Seat] = {}
        # Submissions that seem to be a group's, whose other members are unknown.
        self.lone: list[str] = []
        # Those that were matched by anything less than an id.
        self.by_name: set[str] = set()
        self.complaints: list[Complaint] = []
        self.groups: dict[str, list[Seat]] = defaultdict(list)
        members = _read_groups(out / GROUPS)
        self._seat_submissions(origins, members)
        self._seat_groups(out / GROUPS, members)
        self._seat_partners(origins)
        self.lone = [student for student in self.lone if not self.of[student].group]

    def seat(self, person: Person) -> Seat:
        return self.seats.get(person) or self.seats.setdefault(person, Seat(person))

    def find(self, typed: str) -> list[Seat]:
        """Whom a person means by what they typed."""
        # grades.csv puts an apostrophe before a name that looks like a formula.
        for text in (typed, typed.removeprefix("'")):
            if found := self.of.get(text) or self.folded.get(fold(text)):
                return [found]
        return [self.seat(person) for person in self.roster.find({"entry": typed})]

    def expects(self, student: str, origin: Origin) -> bool:
        """Whether a submission is known here, or is from somebody on a list who has handed nothing in yet."""
        found = self.roster.find(_claim(student, origin))
        return student in self.of or (len(found) == 1 and not self.seat(found[0]).own)

    def near(self, typed: str) -> list[Seat]:
        """Whose name this may be a misspelling of. A number that is nearly another is somebody else's."""
        if any(map(str.isdigit, typed)):
            return []
        close = get_close_matches(fold(typed), self._spellings, 3, 0.8)
        return list(dict.fromkeys(self._spellings[name] for name in close))

    def unknown(self, typed: str, seats: list[Seat]) -> str:
        guess = " or ".join(seat.own[0] if seat.own else str(seat.person) for seat in seats)
        cause = "fits several students" if len(self.find(typed)) > 1 else "fits no student"
        advice = f"Did you mean {guess}?" if guess else "Use the first column of grades.csv."
        return f"{typed!r} {cause}. {advice}"

    @cached_property
    def folded(self) -> dict[str, Seat]:
        return {fold(student): seat for student, seat in self.of.items()}

    @cached_property
    def _spellings(self) -> dict[str, Seat]:
        known = (
            (p, p.known_as.get(kind)) for p in self.roster.people for kind in ("name", "username", "email")
        )
        names = {fold(name): self.seat(person) for person, name in known if name}
        # A gradebook writes "Quill, Ada".
        return names | {" ".join(name.split(", ")[::-1]): seat for name, seat in names.items()} | self.folded

    def _seat_submissions(self, origins: dict[str, Origin], members: list[_Member]) -> None:
        listed = (row.group for person in self.roster.people for row in person.listed)
        groups = defaultdict(list)
        spellings = {fold(name): name for name in (*listed, *(each.group for each in members)) if name}
        for name in spellings.values():
            groups[bare(name)].append(name)
        typed, claims = {fold(each.typed) for each in members}, {}
        for student, origin in origins.items():
            claim = _claim(student, origin)
            group = _group_named(student, origin, groups) if groups else ""
            # A person of that name comes first.
            people = self.roster.find(claim) if group else []
            is_person = fold(student) in typed or any(not is_named_otherwise(claim, p) for p in people)
            if group and ("group" in origin.ids or not is_person):
                self.of[student] = seat = self.seat(Person({"name": group}))
                seat.group, seat.is_teamed, seat.is_group = group, True, True
                self.groups[fold(group)].append(seat)
            else:
                claims[student] = claim
        self.by_name = {student for student, claim in claims.items() if not self.roster.by_id(claim)}
        for student, person in zip(claims, self.roster.join(list(claims.values())), strict=True):
            self.of[student] = self.seat(person)
            # Canvas hands a group's work over once, under the group's name and one member's id.
            is_renamed = "canvas" in claims[student] and is_named_otherwise(claims[student], person)
            self.lone += [student] * (is_renamed or "group" in origins[student].ids)
        for student, seat in self.of.items():
            seat.own.append(student)
            seat.work.append(student)

    def _seat_groups(self, path: Path, members: list[_Member]) -> None:
        named, placed, chosen = set(self.groups), dict[Seat, _Member](), set()
        found = {each.line: self.find(each.typed) or self._by_columns(each) for each in members}
        spoken_for = {seat for seats in found.values() for seat in seats}
        for each in members:
            # Without a list of the class, a member who handed nothing in is known by this row alone.
            seats = found[each.line] or self.find(each.typed)
            near = seats or [seat for seat in self.near(each.typed) if seat not in spoken_for]
            is_vouched = bool(each.known_as.keys() - {"name"}) and not self.is_course
            if not seats and (is_vouched or not (near or self._is_whole)):
                seats = [self.seat(self.roster.add({**each.known_as, "entry": each.typed}))]
            if len(seats) != 1:
                remedy = "" if self.is_course else " If this is somebody else, add their `email` in a column."
                self.complaints.append(Complaint(GROUPS, each.line, self.unknown(each.typed, near) + remedy))
                lines = (mate.line for mate in members if fold(mate.group) == fold(each.group))
                mates = (seat for line in lines for seat in found[line])
                for seat in (*near, *mates, *self.groups.get(fold(each.group), ())):
                    seat.complaints.append(self.complaints[-1])
            elif fold((first := placed.setdefault(seats[0], each)).group) != fold(each.group):
                raise InputError(
                    f"{path}:{each.line}: line {first.line} puts {each.typed} in another group. Keep one."
                )
            elif first is each:
                seats[0].typed = each.typed
                self.groups[fold(each.group)].append(seats[0])
                seats[0].group = self.groups[fold(each.group)][0].group or each.group
                chosen |= set(seats[0].own if each.counts else ())
        for person in self.roster.people:
            names = (row.team or (row.group if fold(row.group) in named else "") for row in person.listed)
            if (name := next(filter(None, names), "")) and not (seat := self.seat(person)).group:
                seat.group, seat.is_teamed = name, True
                self.groups[fold(name)].append(seat)
        for seats in self.groups.values():
            work = [student for seat in seats for student in seat.own]
            for seat in seats:
                seat.work = [student for student in work if student in chosen] or work

    def _by_columns(self, member: _Member) -> list[Seat]:
        return [self.seat(person) for person in self.roster.by_id(member.known_as)]

    def _seat_partners(self, origins: dict[str, Origin]) -> None:
        partners = [(student, each) for student, origin in origins.items() for each in origin.partners]
        people = self.roster.join([each for _, each in partners])
        for (student, _), person in zip(partners, people, strict=True):
            for seat in (self.of[student], self.seat(person)):
                if not seat.group or seat.is_teamed:
                    seat.group, seat.is_teamed = seat.group or student, True
                    seat.work = list(dict.fromkeys([*seat.work, student]))
                    self.groups[fold(seat.group)] += [seat] * (seat not in self.groups[fold(seat.group)])


def _claim(student: str, origin: Origin) -> Names:
    """What a submission says of who handed it in."""
    own = {"id": "group id" if "group" in origin.ids else origin.system, "label": "name"}
    claim = {_KINDS.get((origin.system, kind)) or own.get(kind, kind): id for kind, id in origin.ids.items()}
    claim |= {"name": origin.name} if origin.name else {}
    return claim | {{"folder": "entry", "git": "clone"}.get(origin.system, "key"): student}


def _group_named(student: str, origin: Origin, groups: dict[str, list[str]]) -> str:
    # As a folder's name, a bare number is more likely some student's id.
    folder = "" if student.isdigit() else student
    for name in (*map(origin.ids.get, ("group", "label", "username")), origin.name, folder):
        alike = groups.get(bare(name), []) if name else []
        if name and len(alike) > 1:  # Team 1.1 beside Team 11
            spaced = fold(name.replace("_", " "))
            alike = [group for group in alike if fold(group.replace("_", " ")) == spaced]
        if len(alike) == 1:
            return alike[0]
    return ""


def _read_groups(path: Path) -> list[_Member]:
    if not path.exists():
        return []
    table = read_table(
        path,
        lambda row, _: all(set(map(label, headers)) & set(map(label, row)) for headers in (_GROUP, _STUDENT)),
        "the columns `student` and `group`. Start the file with: student,group",
        skip=is_remark,
    )
    members = []
    for row in table.rows:
        typed, group, counts = (table.cell(row, *headers) for headers in (_STUDENT, _GROUP, ["counts"]))
        if group and not typed:
            raise InputError(f"{path}:{row.line}: the row names no student.")
        if group:  # the others work alone
            known_as = names_in(table, row, name=table.column("name"))
            is_chosen = fold(counts) not in ("", "no", "false", "0")
            members.append(_Member(row.line, typed, group.rstrip(".") or group, known_as, is_chosen))
    return members
