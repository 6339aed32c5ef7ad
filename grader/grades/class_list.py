"""The people of one assignment: whose each submission is, who shares it, and whom each typed row means."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .attempts import Attempts
from .overrides import EVERYONE, Complaint, Override, Rank, read_overrides
from .policy import Policy
from .results import Origin
from .roster import Listed, Names, Person, Roster, is_named_otherwise, names_in
from .tables import has, read_table
from .values import alphabetical, bare, fold, seconds

GROUPS = "groups.csv"
_GROUP = ("group", "group name", "team", "team name")
_STUDENT = ("student", "username", "login id", "email", "email address", "name")
# What a download's ids are in truth. An account on a git host is not the institution's, even under the same
# name, and Gradescope numbers submissions. Any other "id" is that platform's own.
_KINDS = {("git", "username"): "github", ("gradescope", "id"): "submission"}
# What each platform has said of the students, by its name.
Lists = dict[str, list[Listed]]


class _Member(NamedTuple):
    """A row of groups.csv."""

    line: int
    typed: str
    group: str
    known_as: Names
    counts: bool


class ClassList(Roster):
    def __init__(
        self,
        out: Path,
        course: list[Listed],
        lists: Lists,
        attempts: dict[str, Attempts],
        dropped: Collection[str],
        policy: Policy,
    ) -> None:
        super().__init__()
        self.is_course, self._attempts, self._dropped, self._policy = bool(course), attempts, dropped, policy
        for row in course:
            self.add(row.known_as).listed.append(row)
        for rows in lists.values():
            for person, row in zip(self.join([row.known_as for row in rows]), rows, strict=True):
                person.listed.append(row)
        self._is_whole = bool(self.people)
        # By each submission's name. One that bears a group's name has a person who stands for the group.
        self.author: dict[str, Person] = {}
        # Submissions that seem to be a group's, whose other members are unknown.
        self.lone: list[str] = []
        # Those that were matched by anything less than an id.
        self.by_name: set[str] = set()
        self.for_everyone: list[Override] = []
        # Rows of overrides.csv and groups.csv that name nobody.
        self.complaints: list[Complaint] = []
        # The names of extensions and excuses that fit nobody yet, and a sentence on each row that waits.
        self.waiting: list[str] = []
        self.notes: list[str] = []
        self._groups: dict[str, list[Person]] = defaultdict(list)
        self._owners: dict[tuple[str, ...], tuple[str, list[str]]] = {}
        members = _read_groups(out / GROUPS)
        self._place_submissions(members)
        self._share_work(chosen=self._place_members(out / GROUPS, members))
        self._place_partners()
        self.lone = [student for student in self.lone if not self.author[student].group]
        self._place_overrides(read_overrides(out))

    def meant_by(self, typed: str) -> list[Person]:
        # grades.csv puts an apostrophe before a name that looks like a formula.
        for text in (typed, typed.removeprefix("'")):
            if found := self.author.get(text) or self._folded.get(fold(text)):
                return [found]
        return self.find({"entry": typed})

    def expects(self, student: str, origin: Origin) -> bool:
        """Whether a submission is known here, or is from somebody on a list who has handed nothing in yet."""
        found = self.find(_claim(student, origin))
        return student in self.author or (len(found) == 1 and not found[0].own)

    def replaced_by(self, student: str, origin: Origin) -> str:
        """The submission that has counted so far for the author of a new one, if any."""
        found = self.find(_claim(student, origin))
        return self.owner(found[0])[0] if len(found) == 1 else ""

    def near(self, typed: str) -> list[Person]:
        """Whose name this may be a misspelling of. A number that is nearly another is somebody else's."""
        if any(map(str.isdigit, typed)):
            return []
        close = get_close_matches(fold(typed), self._spellings, 3, 0.8)
        return list(dict.fromkeys(self._spellings[name] for name in close))

    def why_unknown(self, typed: str, near: list[Person]) -> str:
        guess = " or ".join(person.own[0] if person.own else str(person) for person in near)
        cause = "fits several students" if len(self.meant_by(typed)) > 1 else "fits no student"
        advice = f"Did you mean {guess}?" if guess else "Use the first column of grades.csv."
        return f"{typed!r} {cause}. {advice}"

    def team_of(self, person: Person) -> list[Person]:
        return self._groups.get(fold(person.group)) or [person]

    def candidates(self, person: Person) -> list[str]:
        # A member who leaves the course does not take the group's only submission along.
        return [name for name in person.work if name not in self._dropped] or person.work

    def owner(self, person: Person) -> tuple[str, list[str]]:
        """Whose submission counts, which is the last, and its rivals where the times cannot tell."""
        names = tuple(self.candidates(person))
        if len(names) < 2:
            return "".join(names), []
        if names not in self._owners:
            digests, times = dict[str, str | None].fromkeys(names), dict[str, float]()
            for name in names:
                if result := self._attempts[name].grading(-1):
                    digests[name], time = result.submission_digest, result.origin.submitted_at
                    times |= {name: seconds(self._policy.local(time))} if time else {}
            order = sorted(names, key=lambda name: times.get(name, math.inf))
            last = [name for name in order if len(times) < len(order) or times[name] == times[order[-1]]]
            # A second copy of the same work does not make the group late.
            first = next(name for name in order if digests[name] == digests[last[0]])
            self._owners[names] = first, last if len({digests[name] for name in last}) > 1 else []
        return self._owners[names]

    @cached_property
    def graded(self) -> dict[str, Person]:
        """Everyone who has a grade: by a submission's name, or else by what they are known as."""
        graded, taken = dict(self.author), set(self._folded)
        for person in (person for person in self.people if not person.own and self._attempts):
            if person.work or any(isinstance(row.score, float) and not row.task for row in person.rows):
                known = map(person.known_as.get, ("username", "email", "github", "name"))
                name = person.typed or next(filter(None, known), "member")
                name = re.sub(r'[<>:"/\\|?*\x00-\x1f]|^\.', "_", name)[:60]
                while fold(name) in taken:
                    name += "~"
                taken.add(fold(name))
                graded[name] = person
        return graded

    def students(self) -> list[str]:
        present = (name for name in self.graded if name not in self._dropped)
        return alphabetical(name for name in present if not self._is_replaced(name))

    def _is_replaced(self, student: str) -> bool:
        """Where a platform numbers each submission anew, a student's earlier one is no second student."""
        owner, rivals = self.owner(person := self.graded[student])
        return "submission" in person.known_as and owner in person.own and student not in (owner, *rivals)

    @cached_property
    def _folded(self) -> dict[str, Person]:
        return {fold(student): person for student, person in self.author.items()}

    @cached_property
    def _spellings(self) -> dict[str, Person]:
        kinds = ("name", "username", "email")
        names = {fold(name): each for each in self.people for name in map(each.known_as.get, kinds) if name}
        # A gradebook writes "Quill, Ada".
        return names | {" ".join(name.split(", ")[::-1]): each for name, each in names.items()} | self._folded

    def _enrol(self, person: Person, group: str) -> None:
        """Put somebody into a group that the platform has made."""
        person.group, person.is_teamed = group, True
        if person not in self._groups[fold(group)]:
            self._groups[fold(group)].append(person)

    def _place_submissions(self, members: list[_Member]) -> None:
        listed = (row.group for person in self.people for row in person.listed)
        spellings = {fold(name): name for name in (*listed, *(each.group for each in members)) if name}
        groups = defaultdict(list)
        for name in spellings.values():
            groups[bare(name)].append(name)
        typed, claims = {fold(each.typed) for each in members}, {}
        for student, attempts in self._attempts.items():
            claim = _claim(student, attempts.origin)
            group = _group_named(student, attempts.origin, groups) if groups else ""
            # A person of that name comes first.
            people = self.find(claim) if group else []
            is_person = fold(student) in typed or any(not is_named_otherwise(claim, each) for each in people)
            if group and ("group" in claim or not is_person):
                self.author[student] = Person({"name": group}, is_group=True)
                self._enrol(self.author[student], group)
            else:
                claims[student] = claim
        self.by_name = {student for student, claim in claims.items() if not self.by_id(claim)}
        for (student, claim), person in zip(claims.items(), self.join(list(claims.values())), strict=True):
            self.author[student] = person
            # Canvas hands a group's work over once, under the group's name and one member's id.
            if "group" in claim or ("canvas" in claim and is_named_otherwise(claim, person)):
                self.lone.append(student)
        for student, person in self.author.items():
            person.own.append(student)
            person.work.append(student)

    def _place_members(self, path: Path, members: list[_Member]) -> set[str]:
        """Apply groups.csv, and return the submissions that it says are to count."""
        placed, chosen = dict[Person, _Member](), set()
        found = {each.line: self.meant_by(each.typed) or self.by_id(each.known_as) for each in members}
        spoken_for = {person for people in found.values() for person in people}
        for each in members:
            # Without a list of the class, a member who handed nothing in is known by this row alone.
            people = found[each.line] or self.meant_by(each.typed)
            near = people or [person for person in self.near(each.typed) if person not in spoken_for]
            is_vouched = bool(each.known_as.keys() - {"name"}) and not self.is_course
            if not people and (is_vouched or not (near or self._is_whole)):
                people = [self.add({**each.known_as, "entry": each.typed})]
            if len(people) != 1:
                remedy = "" if self.is_course else " If this is somebody else, add their `email` in a column."
                lines = (mate.line for mate in members if fold(mate.group) == fold(each.group))
                mates = [person for line in lines for person in found[line]]
                complaint = Complaint(GROUPS, each.line, self.why_unknown(each.typed, near) + remedy)
                self._complain(complaint, [*near, *mates, *self._groups.get(fold(each.group), ())])
            elif fold((first := placed.setdefault(people[0], each)).group) != fold(each.group):
                raise InputError(
                    f"{path}:{each.line}: line {first.line} puts {each.typed} in another group. Keep one."
                )
            elif first is each:
                (team := self._groups[fold(each.group)]).append(people[0])
                people[0].typed, people[0].group = each.typed, team[0].group or each.group
                chosen |= set(people[0].own if each.counts else ())
        return chosen

    def _share_work(self, chosen: set[str]) -> None:
        """Add the platform's groups to those of groups.csv, and give each member the group's submissions."""
        named = {fold(person.group) for person in self.author.values() if person.is_group}
        for person in (person for person in self.people if not person.group):
            names = (row.team or (row.group if fold(row.group) in named else "") for row in person.listed)
            if name := next(filter(None, names), ""):
                self._enrol(person, name)
        for team in self._groups.values():
            work = [student for person in team for student in person.own]
            for person in team:
                person.work = [student for student in work if student in chosen] or work

    def _place_partners(self) -> None:
        partners = [(name, each) for name, kept in self._attempts.items() for each in kept.origin.partners]
        for (student, _), partner in zip(partners, self.join([each for _, each in partners]), strict=True):
            for person in (self.author[student], partner):
                if not person.group or person.is_teamed:
                    self._enrol(person, person.group or student)
                    person.work = list(dict.fromkeys([*person.work, student]))

    def _place_overrides(self, rows: list[Override]) -> None:
        sharers = defaultdict(list)
        for person in {*self.people, *self.author.values()}:
            sharers[self.owner(person)[0]].append(person)
        for row in rows:
            is_submission = fold(row.student) in self._folded
            team = [] if is_submission else self._groups.get(fold(row.student), [])
            found = team or self.meant_by(row.student)
            if fold(row.student).removeprefix("'") == EVERYONE:
                source = f"{row.source}, for everyone"
                self.for_everyone.append(replace(row, rank=Rank.EVERYONE, source=source))
            elif team or (is_submission and found[0].is_teamed):
                _share(row, team or self.team_of(found[0]), found[0].group)
            elif len(found) != 1:
                self._refuse(row, found or self.near(row.student))
            elif found[0].work or row.score is not None or not row.needs_work:
                found[0].rows.append(row)
                # What is said of the work holds for all who share it. The rest is personal.
                about_work = row if row.task else replace(row, score=None, adjust=None, comment="")
                for name in found[0].own:
                    _share(about_work, (person for person in sharers[name] if person is not found[0]), name)
            else:
                remedy = "Give a score for the whole."
                self._complain(row.complaint(f"{row.student} has handed nothing in. {remedy}"))
        for team in (team for team in self._groups.values() if not (team[0].work or team[0].is_teamed)):
            names = ", ".join(person.typed for person in team)
            self.notes.append(f"{GROUPS}: nobody in {team[0].group} ({names}) has a result.")

    def _refuse(self, row: Override, near: list[Person]) -> None:
        if near or row.needs_work or self.is_course:
            self._complain(row.complaint(self.why_unknown(row.student, near)), near)
        else:
            state = "is excused" if row.score == "excused" else "has an extension"
            self.waiting.append(row.student)
            self.notes.append(str(row.complaint(f"{row.student} {state}, and has handed nothing in.")))

    def _complain(self, complaint: Complaint, concerned: Iterable[Person] = ()) -> None:
        """A row that fits nobody holds the grades of those whom it may concern."""
        self.complaints.append(complaint)
        for person in concerned:
            person.complaints.append(complaint)


def _share(row: Override, people: Iterable[Person], named: str) -> None:
    for person in people:
        person.rows.append(replace(row, rank=Rank.GROUP, source=f"{row.source}, for {named}"))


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
    wanted = "the columns `student` and `group`. Start the file with: student,group"
    table = read_table(path, lambda row, _: has(row, *_GROUP) and has(row, *_STUDENT), wanted, is_typed=True)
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
