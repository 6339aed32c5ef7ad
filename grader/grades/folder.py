"""An output folder, read one student at a time."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Protocol

import msgspec

from ..errors import InputError
from . import overrides
from .arithmetic import Grade, make_grade
from .attempts import read_attempts
from .course import POLICY, ROSTER, Course, Settings, course_of, policy_in, read_settings
from .history import History
from .lateness import deadline
from .marks import Marks
from .overrides import Complaint, Override, Rank
from .policy import Policy
from .results import Origin, Result, Status, TaskResult, read_json, read_result, result_files
from .roster import Listed, Person
from .seats import GROUPS, Seat, Seating
from .values import fold, seconds

# What each platform has said of the students, by its name.
LISTS = "people.json"
NOT_HERE, CONTESTED = "handed in, but not graded here", "a submission may be theirs"
Lists = dict[str, list[Listed]]
# Until these are settled, nobody can say how many slip days an assignment took.
_UNTIMED = {"newer work", "not graded", "attempts unclear", "group work unclear", "faulty group"}


class Link(Protocol):
    """A system that keeps the students and some marks itself, and is read at every run."""

    listed: list[Listed]

    def take(self, latest: Result, marks: Marks) -> list[Override]:
        """Add its marks on a student's latest work to the record. Return its rows on the work as a whole."""

    def show(self, grade: Grade, latest: Result, marks: Marks) -> None: ...


OpenLink = Callable[[Path, Policy], Link | None]


class Folder:
    def __init__(
        self,
        out: Path,
        open_link: OpenLink | None = None,
        lists: Lists | None = None,
        changes: Settings | None = None,
    ) -> None:
        self.out, self.open_link, self.course = out, open_link, course_of(out)
        self.policy = policy_in(read_settings(out, **changes or {}))
        self.history = History(out)
        self.link = open_link(out, self.policy) if open_link else None
        self.lists = lists or read_json(out / LISTS, Lists, "Delete it, and give the gradebook again.") or {}
        self.dropped, self.attempts = result_files(out, "dropped"), read_attempts(out)
        self.marks = Marks(out, self.attempts)
        self.seating = Seating(
            out,
            {student: each.origin for student, each in self.attempts.items()},
            self.course.roster() if self.course else [],
            self.lists | ({"link": self.link.listed} if self.link else {}),
        )
        # Rows of overrides.csv and groups.csv that name nobody.
        self.complaints: list[Complaint] = self.seating.complaints
        # What holds no grade, by a key of the report's concerns.
        self.notices = [("unread file", text) for text in _unread(out, self.course)]
        self.notices += [("marks", note) for note in self.marks.notes]
        # Extensions and excuses that fit nobody yet.
        self.waiting: list[str] = []
        # Other assignments of the course, shared among them so that each is opened once.
        self.others: dict[Path, Folder] = {}
        self._owners: dict[tuple[str, ...], tuple[str, list[str]]] = {}
        self._used: dict[tuple[Person, int], int | None] = {}
        self._for_everyone: list[Override] = []
        self._rows: dict[Seat, list[Override]] = defaultdict(list)
        self._read_overrides()
        self.seats = self._name_seats()
        listed = (name for name in self.seats if name not in self.dropped and not self._is_replaced(name))
        self.students = sorted(listed, key=lambda name: (fold(name), name))
        for each in self.policy.slip_days_spent_in:
            if not result_files(out / each):
                raise InputError(
                    f"Slip days are to be counted from {(out / each).resolve()}, which holds no results. "
                    "Name the output folder of an earlier assignment with --slip-days-spent-in."
                )

    def grades(self, students: Iterable[str] | None = None) -> Iterator[Grade]:
        return map(self.grade, self.students if students is None else students)

    def grade(self, student: str, slip_days_spent: int | None = None) -> Grade:
        seat = self.seats[student]
        rows, (owner, rivals) = [*self._for_everyone, *self._rows.get(seat, [])], self._owner(seat)
        if not owner:
            # A score for work that never passed through here is late only if a time was entered.
            is_timed = any(row.submitted for row in self._rows[seat])
            waived = [] if is_timed else [Override(0, student, extension="waived", rank=Rank.PLATFORM)]
            return self._grade(student, "", self.blank("not_started"), rows + waived, slip_days_spent)
        attempts = self.attempts[owner]
        if self.link and attempts.result:
            rows += self.link.take(self.latest(owner), self.marks)
        chosen = max((row for row in rows if row.attempt), key=lambda row: row.rank, default=None)
        at = min(chosen.attempt or 0 if chosen else len(attempts.all), len(attempts.all)) - 1
        found = next(attempts.gradings(at), None) if attempts.all else None
        result = found or (read_result(attempts.result) if attempts.result else self.blank("needs_review"))
        best = latest = self._grade(student, owner, result, rows, slip_days_spent)
        doubts = {
            "not graded": not found,
            "newer work": not chosen and self._has_newer_work(seat),
            "attempts unclear": not chosen and not attempts.is_in_order,
            "group work unclear": bool(rivals),
        }
        if chosen and chosen.rank != Rank.EVERYONE and chosen.attempt != at + 1:
            latest.complaints.append(chosen.complaint(f"{owner} has no attempt after number {at + 1}."))
        if self.policy.keep_higher and not (chosen or latest.holds or latest.excused or any(doubts.values())):
            for each in (self.attempts[name] for name in self._candidates(seat)):
                for at, attempt in enumerate(each.all):
                    results = list(each.gradings(at))
                    doubts["not graded"] |= bool(attempt.files) and not results
                    grades = (self._grade(student, each.student, r, rows, slip_days_spent) for r in results)
                    fit = (g for g in grades if g.maximum == latest.maximum and not g.complaints)
                    # Of two with one score, the one that spends fewer slip days is the better.
                    best = max([best, *fit], key=lambda grade: (grade.at_best, -grade.lateness.slip_days))
        best.passed_over, best.rivals = None if best is latest else latest, rivals
        best.doubts += [doubt for doubt, applies in doubts.items() if applies and not best.is_settled("")]
        return best

    def student_of(self, person: Person) -> str | None:
        """The name under which this person has a grade, if they have one."""
        return self._named.get(self.seating.seat(person))

    def absence(self, person: Person) -> str:
        """Why somebody who has no grade is not to be given a zero. Empty if there is no reason."""
        seat = self.seating.seat(person)
        rows = self._rows.get(seat, [])
        granted = [person.deadline, *(row.extension for row in self._for_everyone)]
        due = deadline(self.policy, [each for each in granted if each])
        reasons = {
            "dropped": seat.own,
            "excused": any(row.score == "excused" and not row.task for row in rows + self._facts(person)),
            CONTESTED: person in self._contested or seat.complaints,
            NOT_HERE: any(row.has_work for row in person.listed),
            "extension": any(row.extension for row in rows) or any(row.is_extended for row in person.listed),
            "not due yet": due and seconds(due) > datetime.now(UTC).timestamp(),
        }
        return next((reason for reason, applies in reasons.items() if applies), "")

    def loose(self) -> list[str]:
        """Work and excuses whose person is not known, so that a zero might go to that very person."""
        return [*self.waiting, *self.seating.lone, *self.strangers]

    @cached_property
    def strangers(self) -> dict[str, list[Person]]:
        """Submissions that fit several people or nobody in the roster, each with those whom it fits."""
        people = {name: self.seats[name].person for name in self.students if not self.seats[name].is_group}
        unlisted = {name for name in people if self.seating.is_course and "line" not in people[name].known_as}
        return {name: person.maybe for name, person in people.items() if person.maybe or name in unlisted}

    def one(self, typed: str) -> str:
        """The student, dropped or not, whom a person means by what they typed."""
        found = [typed] if typed in self.seats else [s for s in self.seats if fold(s) == fold(typed)]
        seats = self.seating.find(typed)
        found = found or [name for name in (*self.students, *self.dropped) if self.seats[name] in seats]
        if len(seats) == 1 and not found:
            raise InputError(f"In {self.out}, there is no result for {seats[0].person}.")
        if len(found) != 1:
            cause = self.seating.unknown(typed, seats or self.seating.near(typed))
            raise InputError(f"In {self.out}, {cause}")
        return found[0]

    def rulings(self, student: str) -> list[Override]:
        return [row for row in self._rows.get(self.seats[student], []) if row.score is not None]

    def latest(self, student: str) -> Result:
        """The last result of a student's own work, whichever grading counts."""
        path = self.attempts[student].result if student in self.attempts else None
        return msgspec.structs.replace(
            read_result(path) if path else self.blank("not_started"), student=student
        )

    def page(self, student: str) -> Path:
        result = self.attempts[student].result if student in self.attempts else None
        return self.out / "feedback" / f"{result.stem if result else student}.html"

    def code(self, student: str) -> list[tuple[str, str]]:
        """The student's latest files or cells, each with its label."""
        return ((grade := self.grade(student)).passed_over or grade).code

    def blank(self, status: Status) -> Result:
        """Stands in for a result that is missing, with a classmate's tasks."""
        like = read_result(next(each.result for each in self.attempts.values() if each.result))
        tasks = [
            TaskResult(id=task.id, status=status, score=0, max_score=task.max_score) for task in like.tasks
        ]
        result = Result(student="", score=0, max_score=like.max_score, tasks=tasks, lesson=like.lesson)
        result.part, result.title, result.suite_digest = like.part, like.title, like.suite_digest
        result.explanations = [type(item)(item.id, "", item.manual_points) for item in like.explanations]
        return result

    def slip_days_spent(self, person: Person, folders: Iterable["Folder"]) -> tuple[int, bool]:
        """The days that these assignments are known to have taken, and whether that is all."""
        spent, is_sure, known_as = 0, True, person.lasting
        for other in folders:
            used = {other._days_used(each, spent) for each in other.seating.roster.find(known_as)}
            # A match by name alone may be with a namesake.
            if not other.seating.roster.by_id(known_as) and len(self.seating.roster.find(known_as)) > 1:
                used.add(0)
            is_sure &= len(used) < 2 and None not in used
            spent += min((days or 0 for days in used), default=0)
        return spent, is_sure

    def _days_used(self, person: Person, spent: int) -> int | None:
        if (person, spent) not in self._used:
            if student := self.student_of(person):
                grade = self.grade(student, spent)
                is_known = grade.lateness.is_known and _UNTIMED.isdisjoint(grade.doubts)
            else:
                is_known = self.absence(person) not in (CONTESTED, NOT_HERE) and not self._has_late_stranger
            days = grade.lateness.slip_days if student else 0
            self._used[person, spent] = days if is_known or not self.policy.slip_days else None
        return self._used[person, spent]

    @cached_property
    def _has_late_stranger(self) -> bool:
        """Late work that fits nobody may be that of anyone who seems to have handed nothing in."""
        times = (self.grade(name, 0).lateness for name, people in self.strangers.items() if not people)
        return any(each.days or not each.is_known for each in times)

    @cached_property
    def _earlier(self) -> tuple[list["Folder"], bool]:
        """Where slip days were spent, and whether all of that is graded.

        That is the assignments before this one in its course, and those that it names.
        """
        own = self.out.resolve()
        order = [path.resolve() for path in self.course.in_order()] if self.course else []
        before = order[: order.index(own) if own in order else 0]
        paths = [path for path in before if result_files(path)]
        is_whole = not any(read_settings(path).get("slip_days") for path in before if path not in paths)
        paths += [(own / each).resolve() for each in self.policy.slip_days_spent_in]
        for path in paths:
            other = self.others.get(path) or self.others.setdefault(path, Folder(path, self.open_link))
            paths += {(path / each).resolve() for each in other.policy.slip_days_spent_in} - {*paths, own}
        folders = [self.others[path] for path in dict.fromkeys(paths) if path != own]
        folders.sort(key=lambda each: seconds(each.policy.local(each.policy.due or datetime.now(UTC))))
        return folders, is_whole

    def _grade(
        self, student: str, owner: str, result: Result, rows: list[Override], spent: int | None
    ) -> Grade:
        seat, policy = self.seats[student], self.policy
        # The file's name is what pages, marks and overrides go by, even if it was copied or renamed.
        result.student = owner
        for item in result.explanations if policy.explanation_points is not None else ():
            item.manual_points = policy.explanation_points or 0
        marks, lapsed = self.marks.rows(result)
        rows, line_comments = rows + self._facts(seat.person) + marks, self.marks.line_comments(result)
        if student != owner or self.seating.is_course:
            self._rename(result, student, seat.person)
        grade = make_grade(result, rows, policy)
        if policy.slip_days and grade.lateness.days:
            is_sure = is_whole = True
            if spent is None:
                earlier, is_whole = self._earlier
                spent, is_sure = self.slip_days_spent(seat.person, earlier)
            grade = make_grade(result, rows, policy, max(0, int(policy.slip_days) - spent))
            if grade.lateness.slip_days and policy.penalises and not (is_sure and is_whole):
                grade.doubts.append("slip days unknown")
        grade.doubts += ["faulty group"] * any(each.file == GROUPS for each in seat.complaints)
        grade.complaints += [each for each in seat.complaints if each.file != GROUPS]
        grade.owner, grade.group, grade.line_comments = owner, seat.group, line_comments
        waiting = {task.id for task in grade.open_tasks} | {item.id for item in grade.unmarked}
        grade.lapsed = {id: why for id, why in lapsed.items() if id in waiting - grade.disputes.keys()}
        return grade

    def _rename(self, result: Result, student: str, person: Person) -> None:
        """Put a result under a group's member, or under the roster's name for its author."""
        known, origin = person.known_as, result.origin
        own = self.attempts[student].origin if student in self.attempts else None
        own = own or Origin(ids={kind: known[kind] for kind in ("username", "email", "sid") if kind in known})
        result.student = student
        result.origin = msgspec.structs.replace(
            own,
            name=known.get("name", own.name) if self.seating.is_course or not own.name else own.name,
            submitted_at=origin.submitted_at,
            zone=origin.zone,
            marked_late=origin.marked_late,
        )

    def _facts(self, person: Person) -> list[Override]:
        """What the platform has decided, as rows. A group's own row has its members' latest deadline."""
        seat = self.seating.seat(person)
        people = [each.person for each in self._sharing(seat)] if seat.is_group else [person]
        rows = [row for each in people for row in each.listed]
        fact = Override(0, "", rank=Rank.PLATFORM, source="the platform")
        dates = (row.deadline for row in rows if row.deadline)
        facts = [
            replace(fact, extension=date)
            for date in dates
            if self.policy.is_later(date, self.policy.due or date)
        ]
        facts += [replace(fact, extension="unknown") for row in rows if row.is_extended]
        return facts + [replace(fact, score="excused") for row in person.listed if row.is_excused]

    def _sharing(self, seat: Seat) -> list[Seat]:
        return self.seating.groups.get(fold(seat.group)) or [seat]

    def _has_newer_work(self, seat: Seat) -> bool:
        work = [self.attempts[name] for each in self._sharing(seat) for name in each.own]
        times = (row.submitted for each in self._sharing(seat) for row in each.person.listed if row.submitted)
        return any(all(each.lacks(time, self.policy) for each in work) for time in times)

    def _is_replaced(self, student: str) -> bool:
        """Where a platform numbers each submission anew, a student's earlier one is no second student."""
        owner, rivals = self._owner(seat := self.seats[student])
        return "submission" in seat.person.known_as and owner in seat.own and student not in (owner, *rivals)

    def _candidates(self, seat: Seat) -> list[str]:
        # A member who leaves the course does not take the group's only submission along.
        return [name for name in seat.work if name not in self.dropped] or seat.work

    def _owner(self, seat: Seat) -> tuple[str, list[str]]:
        """Whose submission counts, which is the last, and its rivals where the times cannot tell."""
        names = tuple(self._candidates(seat))
        if len(names) < 2:
            return "".join(names), []
        if names not in self._owners:
            latest = {
                name: next(self.attempts[name].gradings(-1), None)
                for name in names
                if self.attempts[name].all
            }
            digests = {name: (result := latest.get(name)) and result.submission_digest for name in names}
            stated = {name: result.origin.submitted_at for name, result in latest.items() if result}
            times = {name: seconds(self.policy.local(time)) for name, time in stated.items() if time}
            order = sorted(names, key=lambda name: times.get(name, float("inf")))
            last = [name for name in order if len(times) < len(order) or times[name] == times[order[-1]]]
            # A second copy of the same work does not make the group late.
            first = next(name for name in order if digests[name] == digests[last[0]])
            self._owners[names] = first, last if len({digests[name] for name in last}) > 1 else []
        return self._owners[names]

    @cached_property
    def _named(self) -> dict[Seat, str]:
        return {self.seats[name]: name for name in reversed(self.students)}

    @cached_property
    def _contested(self) -> set[Person]:
        return {other for seat in self.seating.of.values() for other in seat.person.maybe if seat.work}

    def _name_seats(self) -> dict[str, Seat]:
        """Everyone who has a grade: by a submission's name, or else by what they are known as."""
        seats, taken = dict(self.seating.of), set(map(fold, self.seating.of))
        for seat in [seat for seat in self.seating.seats.values() if not seat.own and self.attempts]:
            if seat.work or any(isinstance(r.score, float) and not r.task for r in self._rows.get(seat, ())):
                known = (seat.person.known_as.get(kind) for kind in ("username", "email", "github", "name"))
                name = re.sub(
                    r'[<>:"/\\|?*\x00-\x1f]|^\.', "_", seat.typed or next(filter(None, known), "member")
                )[:60]
                while fold(name) in taken:
                    name += "~"
                taken.add(fold(name))
                seats[name] = seat
        return seats

    def _read_overrides(self) -> None:
        seating, shared = self.seating, defaultdict(list)
        for seat in list(seating.seats.values()):
            shared[self._owner(seat)[0]].append(seat)
        for row in overrides.read_overrides(self.out):
            is_key = fold(row.student) in seating.folded
            group = [] if is_key else seating.groups.get(fold(row.student), [])
            found = [] if group else seating.find(row.student)
            if fold(row.student).removeprefix("'") == overrides.EVERYONE:
                self._for_everyone.append(
                    replace(row, rank=Rank.EVERYONE, source=f"{row.source}, for everyone")
                )
            elif group or (is_key and found[0].is_teamed):
                self._share(row, group or self._sharing(found[0]), (group or found)[0].group)
            elif len(found) == 1 and (found[0].work or row.score is not None or not row.needs_work):
                self._rows[found[0]].append(row)
                # What is said of the work holds for all who share it. The rest is personal.
                about_work = row if row.task else replace(row, score=None, adjust=None, comment="")
                for name in found[0].own:
                    self._share(about_work, (seat for seat in shared[name] if seat is not found[0]), name)
            else:
                self._refuse(row, found)
        for seats in seating.groups.values():
            if not seats[0].work and not seats[0].is_teamed:
                names = ", ".join(seat.typed for seat in seats)
                self.notices.append(
                    ("waiting", f"{GROUPS}: nobody in {seats[0].group} ({names}) has a result.")
                )

    def _share(self, row: Override, seats: Iterable[Seat], named: str) -> None:
        for seat in seats:
            self._rows[seat].append(replace(row, rank=Rank.GROUP, source=f"{row.source}, for {named}"))

    def _refuse(self, row: Override, found: list[Seat]) -> None:
        """A row that fits nobody holds the grades of those whom it may mean."""
        near = found or self.seating.near(row.student)
        if len(found) == 1:
            self.complaints.append(
                row.complaint(f"{row.student} has handed nothing in. Give a score for the whole.")
            )
        elif near or row.needs_work or self.seating.is_course:
            self.complaints.append(row.complaint(self.seating.unknown(row.student, near)))
            for seat in near:
                seat.complaints.append(self.complaints[-1])
        else:
            self.waiting.append(row.student)
            state = "is excused" if row.score == "excused" else "has an extension"
            self.notices.append(
                ("waiting", str(row.complaint(f"{row.student} {state}, and has handed nothing in.")))
            )


def _unread(out: Path, course: Course | None) -> Iterator[str]:
    """Files that were probably meant to take effect, and do not."""
    places = [(out, out / name) for name in (overrides.FILE, GROUPS, POLICY)]
    if course:
        places += [(course.folder, out / name) for name in (overrides.FILE, GROUPS)]
        places += [] if (course.folder / ROSTER).exists() else [(course.folder, course.folder / ROSTER)]
    for folder, real in places:
        for path in sorted(folder.glob("[!.~]*")):
            is_alike = real.stem in fold(path.name) and not path.name.endswith(("~", ".bak"))
            if is_alike and path.is_file() and not (real.exists() and path.samefile(real)):
                ours, theirs = (each.name if folder == out else each for each in (real, path))
                yield f"{theirs} is not read. Only {ours} is."
