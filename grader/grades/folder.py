"""An output folder, read one student at a time."""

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
from .class_list import GROUPS, ClassList, Lists
from .course import POLICY, ROSTER, Course, Settings, course_of, policy_in, read_settings
from .decisions import WHOLE
from .history import History
from .lateness import deadline
from .marks import Marks
from .overrides import Override, Rank
from .policy import Policy
from .results import Explanation, Origin, Result, Status, TaskResult, read_json, read_result, result_files
from .roster import Listed, Person
from .values import fold, seconds

LISTS = "people.json"
NOT_HERE, CONTESTED = "handed in, but not graded here", "a submission may be theirs"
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
        course = self.course.roster() if self.course else []
        lists = self.lists | ({"link": self.link.listed} if self.link else {})
        self.roster = ClassList(out, course, lists, self.attempts, self.dropped, self.policy)
        self.people, self.students = self.roster.graded, self.roster.students()
        self._named = {self.people[name]: name for name in reversed(self.students)}
        # What holds no grade, by a key of the report's concerns.
        self.notices = [("unread file", text) for text in _unread(out, self.course)]
        self.notices += [("marks", text) for text in self.marks.notes]
        self.notices += [("waiting", text) for text in self.roster.notes]
        # Other assignments of the course, shared among them so that each is opened once.
        self.others: dict[Path, Folder] = {}
        self._used: dict[tuple[Person, int], int | None] = {}
        for each in self.policy.slip_days_spent_in:
            if not result_files(out / each):
                raise InputError(
                    f"Slip days are to be counted from {(out / each).resolve()}, which holds no results. "
                    "Name the output folder of an earlier assignment with --slip-days-spent-in."
                )

    def grades(self, students: Iterable[str] | None = None) -> Iterator[Grade]:
        return map(self.grade, self.students if students is None else students)

    def grade(self, student: str, slip_days_spent: int | None = None) -> Grade:
        person = self.people[student]
        rows, (owner, rivals) = self.roster.for_everyone + person.rows, self.roster.owner(person)

        def graded(owner: str, result: Result) -> Grade:
            return self._grade(student, owner, result, rows, slip_days_spent)

        if not owner:
            # A score for work that never passed through here is late only if a time was entered.
            if not any(row.submitted for row in person.rows):
                rows.append(Override(0, student, extension="waived", rank=Rank.PLATFORM))
            return graded("", self.blank("not_started"))
        attempts = self.attempts[owner]
        if self.link and attempts.result:
            rows += self.link.take(self.latest(owner), self.marks)
        chosen = max((row for row in rows if row.attempt), key=lambda row: row.rank, default=None)
        number = min(chosen.attempt or 0, len(attempts.all)) if chosen else len(attempts.all)
        found = attempts.grading(number - 1)
        result = found or (read_result(attempts.result) if attempts.result else self.blank("needs_review"))
        best = latest = graded(owner, result)
        doubts = {
            "not graded": not found,
            "newer work": not chosen and self._has_newer_work(person),
            "attempts unclear": not chosen and not attempts.is_in_order,
            "group work unclear": bool(rivals),
        }
        if chosen and chosen.rank != Rank.EVERYONE and chosen.attempt != number:
            latest.complaints.append(chosen.complaint(f"{owner} has no attempt after number {number}."))
        if self.policy.keep_higher and not (chosen or latest.holds or latest.excused or any(doubts.values())):
            for name in self.roster.candidates(person):
                for at, attempt in enumerate(self.attempts[name].all):
                    grades = [graded(name, result) for result in self.attempts[name].gradings(at)]
                    doubts["not graded"] |= bool(attempt.files) and not grades
                    fit = (each for each in grades if each.maximum == latest.maximum and not each.complaints)
                    # Of two with one score, the one that spends fewer slip days is the better.
                    best = max([best, *fit], key=lambda grade: (grade.at_best, -grade.lateness.slip_days))
        best.passed_over, best.rivals = None if best is latest else latest, rivals
        best.doubts += [doubt for doubt, applies in doubts.items() if applies and not best.is_settled(WHOLE)]
        return best

    def student_of(self, person: Person) -> str | None:
        """The name under which this person has a grade, if they have one."""
        return self._named.get(person)

    def absence(self, person: Person) -> str:
        """Why somebody who has no grade is not to be given a zero. Empty if there is no reason."""
        granted = [row.extension for row in self.roster.for_everyone if row.extension]
        granted += [row.deadline for row in person.listed if row.deadline]
        due, rows = deadline(self.policy, granted), person.rows
        reasons = {
            "dropped": person.own,
            "excused": any(row.score == "excused" and not row.task for row in rows + self._facts(person)),
            CONTESTED: person in self._contested or person.complaints,
            NOT_HERE: any(row.has_work for row in person.listed),
            "extension": any(row.extension for row in rows) or any(row.is_extended for row in person.listed),
            "not due yet": due and seconds(due) > datetime.now(UTC).timestamp(),
        }
        return next((reason for reason, applies in reasons.items() if applies), "")

    def loose(self) -> list[str]:
        """Work and excuses whose person is not known, so that a zero might go to that very person."""
        return [*self.roster.waiting, *self.roster.lone, *self.strangers]

    @cached_property
    def strangers(self) -> dict[str, list[Person]]:
        """Submissions that fit several people or nobody in the roster, each with those whom it fits."""
        people = {name: self.people[name] for name in self.students if not self.people[name].is_group}
        unlisted = {name for name in people if self.roster.is_course and "line" not in people[name].known_as}
        return {name: person.maybe for name, person in people.items() if person.maybe or name in unlisted}

    def one(self, typed: str) -> str:
        """The student, dropped or not, whom a person means by what they typed."""
        alike = [name for name in self.people if fold(name) == fold(typed)]
        found = [typed] if typed in alike else alike
        meant = self.roster.meant_by(typed)
        found = found or [name for name in (*self.students, *self.dropped) if self.people[name] in meant]
        if len(meant) == 1 and not found:
            raise InputError(f"In {self.out}, there is no result for {meant[0]}.")
        if len(found) != 1:
            cause = self.roster.why_unknown(typed, meant or self.roster.near(typed))
            raise InputError(f"In {self.out}, {cause}")
        return found[0]

    def rulings(self, student: str) -> list[Override]:
        return [row for row in self.people[student].rows if row.score is not None]

    def latest(self, student: str) -> Result:
        """The last result of a student's own work, whichever grading counts."""
        path = self.attempts[student].result if student in self.attempts else None
        result = read_result(path) if path else self.blank("not_started")
        return msgspec.structs.replace(result, student=student)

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
            TaskResult(id=each.id, status=status, score=0, max_score=each.max_score) for each in like.tasks
        ]
        result = Result(student="", score=0, max_score=like.max_score, tasks=tasks, lesson=like.lesson)
        result.part, result.title, result.suite_digest = like.part, like.title, like.suite_digest
        result.explanations = [Explanation(item.id, "", item.manual_points) for item in like.explanations]
        return result

    def slip_days_spent(self, person: Person, folders: Iterable["Folder"]) -> tuple[int, bool]:
        """The days that these assignments are known to have taken, and whether that is all."""
        spent, is_sure, known_as = 0, True, person.lasting
        for other in folders:
            used = {other._days_used(each, spent) for each in other.roster.find(known_as)}
            # A match by name alone may be with a namesake.
            if not other.roster.by_id(known_as) and len(self.roster.find(known_as)) > 1:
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
        person, policy = self.people[student], self.policy
        # The file's name is what pages, marks and overrides go by, even if it was copied or renamed.
        result.student = owner
        for item in result.explanations if policy.explanation_points is not None else ():
            item.manual_points = policy.explanation_points or 0
        marks, lapsed = self.marks.rows(result)
        rows, line_comments = rows + self._facts(person) + marks, self.marks.line_comments(result)
        if student != owner or self.roster.is_course:
            self._rename(result, student, person)
        grade = make_grade(result, rows, policy)
        if policy.slip_days and grade.lateness.days:
            is_sure = is_whole = True
            if spent is None:
                earlier, is_whole = self._earlier
                spent, is_sure = self.slip_days_spent(person, earlier)
            grade = make_grade(result, rows, policy, max(0, int(policy.slip_days) - spent))
            if grade.lateness.slip_days and policy.penalises and not (is_sure and is_whole):
                grade.doubts.append("slip days unknown")
        grade.doubts += ["faulty group"] * any(each.file == GROUPS for each in person.complaints)
        grade.complaints += [each for each in person.complaints if each.file != GROUPS]
        grade.owner, grade.group, grade.line_comments = owner, person.group, line_comments
        waiting = {task.id for task in grade.open_tasks} | {item.id for item in grade.unmarked}
        grade.lapsed = {id: why for id, why in lapsed.items() if id in waiting - grade.disputes.keys()}
        return grade

    def _rename(self, result: Result, student: str, person: Person) -> None:
        """Put a result under a group's member, or under the roster's name for its author."""
        known, origin = person.known_as, result.origin
        own = self.attempts[student].origin if student in self.attempts else None
        own = own or Origin(ids={kind: known[kind] for kind in ("username", "email", "sid") if kind in known})
        name = known.get("name", own.name) if self.roster.is_course or not own.name else own.name
        result.student = student
        result.origin = msgspec.structs.replace(
            own, name=name, submitted_at=origin.submitted_at, zone=origin.zone, marked_late=origin.marked_late
        )

    def _facts(self, person: Person) -> list[Override]:
        """What the platform has decided, as rows. A group's own row has its members' latest deadline."""
        people = self.roster.team_of(person) if person.is_group else [person]
        rows = [row for each in people for row in each.listed]
        fact, due = Override(0, "", rank=Rank.PLATFORM, source="the platform"), self.policy.due
        dates = (row.deadline for row in rows if row.deadline)
        facts = [replace(fact, extension=date) for date in dates if due and self.policy.is_later(date, due)]
        facts += [replace(fact, extension="unknown") for row in rows if row.is_extended]
        return facts + [replace(fact, score="excused") for row in person.listed if row.is_excused]

    def _has_newer_work(self, person: Person) -> bool:
        team = self.roster.team_of(person)
        work = [self.attempts[name] for each in team for name in each.own]
        times = (row.submitted for each in team for row in each.listed if row.submitted)
        return any(all(each.lacks(time, self.policy) for each in work) for time in times)

    @cached_property
    def _contested(self) -> set[Person]:
        return {other for person in self.roster.author.values() for other in person.maybe if person.work}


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
