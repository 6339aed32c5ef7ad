"""An output folder, read one student at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from ..errors import InputError
from . import groups, overrides, policy
from .arithmetic import Grade, UnusedMark, make_grade
from .formgrader import Formgrader
from .history import History
from .marks import Marks
from .names import Names
from .overrides import Complaint, Override, Rank
from .results import Origin, Result, is_same_work, read_fields, read_result
from .results import result_files as result_files
from .slip_days import spent_slip_days
from .times import read_times
from .unfinished import require_finished
from .unread import unread_files
from .values import fold


class Notice(NamedTuple):
    """Something for the instructor to know that is about no submission, and holds no grade."""

    kind: Literal["waiting", "unread file", "marks"]
    text: str


class Absence(NamedTuple):
    """Why someone who has no grade is not to be given a zero."""

    reason: Literal["excused", "extension", "dropped"]
    origin: Origin


class Heading(msgspec.Struct):
    lesson: str = ""
    submission_digest: str = ""
    origin: Origin = msgspec.field(default_factory=Origin)


class _Code(msgspec.Struct):
    code: dict[str, list[tuple[str, str]]] = {}


class Folder:
    def __init__(self, out: Path) -> None:
        self.out = out
        self.policy = policy.read_policy(out)
        self.history = History(out)
        self.own_files, self.dropped = result_files(out), result_files(out, "dropped")
        # Rows of overrides.csv that name nobody.
        self.complaints: list[Complaint] = []
        self.notices = [Notice("unread file", text) for text in unread_files(out)]
        self.absent = {student: Absence("dropped", self._origin(student)) for student in self.dropped}
        self._marks, self.formgrader = Marks(out), Formgrader(out)
        self.notices += [Notice("marks", note) for note in self._marks.notes]
        self._spent = spent_slip_days(out, self.policy.slip_days_spent_in)
        self._times = read_times(out)
        self._groups: dict[str, groups.Group] = {}
        # The result that each student is graded on, which in a group may be another member's.
        self.files = {name: path for name, path in self.own_files.items() if name not in self.dropped}
        # Submissions under a group's name, which have no row of their own in a gradebook.
        self.group_entries: set[str] = set()
        self._read_groups()
        self.students = sorted(self.files, key=lambda name: (fold(name), name))
        self.names = Names([*self.students, *self.dropped], self._origin)
        self._for_everyone: list[Override] = []
        self._rows: dict[str, list[Override]] = defaultdict(list)
        self._read_overrides()

    def grades(self, students: Iterable[str] | None = None) -> Iterator[Grade]:
        return map(self.grade, self.students if students is None else students)

    def grade(self, student: str) -> Grade:
        latest = read_result(self.files.get(student) or self.dropped[student])
        grade = self._grade(student, latest)
        if not self.policy.keep_higher or grade.holds or grade.excused:
            return grade
        best = grade
        for result in self.history.earlier_results(grade.owner):
            if is_same_work(result, latest):
                result.origin = latest.origin  # the time may have been learnt since
            earlier = self._grade(student, result)
            if earlier.so_far > best.so_far and earlier.maximum == grade.maximum and not earlier.complaints:
                best = earlier
        best.passed_over = None if best is grade else grade
        return best

    def rulings(self, student: str) -> list[str]:
        return [row.ruling for row in self._rows.get(student, []) if row.score is not None]

    def page(self, student: str) -> Path:
        path = self.own_files.get(student) or self.dropped.get(student)
        return self.out / "feedback" / f"{path.stem if path else student}.html"

    def code(self, student: str) -> list[tuple[str, str]]:
        """The student's latest files or cells, each with its label."""
        return [piece for pieces in read_fields(self.files[student], _Code).code.values() for piece in pieces]

    def _grade(self, student: str, result: Result) -> Grade:
        group = self._groups.get(student)
        # The file's name is what pages and overrides go by, even if it was copied or renamed.
        result.student = owner = (group and group.owner) or student
        if (owner, result.submission_digest) in self._times and not result.origin.submitted_at:
            result.origin.submitted_at = self._times[owner, result.submission_digest]
        for item in result.explanations if self.policy.explanation_points is not None else ():
            item.manual_points = self.policy.explanation_points or 0
        rows, unused = [*self._for_everyone, *self._rows.get(student, [])], []
        for mark in self._marks.of(result):
            if mark.state == "agreed":
                rows.append(
                    Override(
                        0,
                        owner,
                        mark.task,
                        mark.score,
                        comment=mark.comment,
                        rank=Rank.MARK,
                        source=mark.source,
                    )
                )
            else:
                unused.append(UnusedMark(mark.task, mark.state, mark.problem))
        sheet = self.formgrader.sheet(result)
        if group:
            result.student = student
            result.origin = msgspec.structs.replace(
                result.origin if student == owner else self._origin(student),
                submitted_at=result.origin.submitted_at,
                zone=result.origin.zone,
                marked_late=result.origin.marked_late,
                partners=[],
            )
        slip_days = max(0, int(self.policy.slip_days) - self._spent[fold(student)])
        grade = make_grade(result, rows, self.policy, slip_days, unused)
        self.formgrader.apply(sheet, grade)
        grade.owner = owner
        if group:
            grade.group, grade.rivals = group.name, group.rivals
        return grade

    def heading(self, student: str) -> Heading:
        try:
            return read_fields(self.own_files.get(student) or self.dropped[student], Heading)
        except InputError:
            return Heading()  # a damaged result must not stop the run that is about to rewrite it

    def _origin(self, student: str) -> Origin:
        if student in self.own_files or student in self.dropped:
            return self.heading(student).origin
        return self._groups[student].members[student]

    def _read_groups(self) -> None:
        def work(student: str) -> tuple[str, Origin]:
            heading = self.heading(student)
            heading.origin.submitted_at = heading.origin.submitted_at or self._times.get(
                (student, heading.submission_digest)
            )
            return heading.submission_digest, heading.origin

        handed_in = self.own_files | self.dropped
        active = set(self.files)
        for group in groups.read_groups(self.out, Names(handed_in, self._origin)):
            # A member who leaves the course does not take the group's only submission along.
            group.choose(active if active & group.members.keys() else handed_in, work, self.policy)
            if group.owner is None:
                text = f"{groups.FILE}: nobody in {group.name} ({', '.join(group.members)}) has a result."
                self.notices.append(Notice("waiting", text))
            for student in group.members.keys() - self.dropped.keys():
                self._groups[student] = group
                self.group_entries |= {student} & set(group.entries)
                if group.owner:
                    self.files[student] = handed_in[group.owner]

    def _read_overrides(self) -> None:
        by_name = {fold(group.name): group for group in self._groups.values()}
        by_owner = {group.owner: group for group in self._groups.values()}
        for row in overrides.read_overrides(self.out):
            named = self.names.exactly(row.student)
            group = None if named else by_name.get(fold(row.student))
            if named and named[0] in self.group_entries:
                group = self._groups[named[0]]
            if fold(row.student).removeprefix("'") == overrides.EVERYONE:
                self._for_everyone.append(
                    replace(row, rank=Rank.EVERYONE, source=f"{row.source}, for everyone")
                )
            elif group and group.owner:
                self._share(row, group.members, group.name)
            elif len(found := self.names.find(row.student)) == 1:
                self._rows[found[0]].append(row)
                if group := by_owner.get(found[0]):
                    # What is said of the work holds for all who share it. The rest is personal.
                    about_work = row if row.task else replace(row, score=None, adjust=None, comment="")
                    self._share(about_work, group.members.keys() - found, found[0])
            elif found or row.needs_work:
                self.complaints.append(row.complaint(self.names.missing(row.student)))
            else:
                self._wait(row, group.members if group else {row.student: Origin()})

    def _share(self, row: Override, students: Iterable[str], named: str) -> None:
        for student in students:
            self._rows[student].append(replace(row, rank=Rank.GROUP, source=f"{row.source}, for {named}"))

    def _wait(self, row: Override, people: dict[str, Origin]) -> None:
        is_excused = row.score == "excused" and not row.task
        for name, origin in people.items():
            if is_excused or (row.extension is not None and name not in self.absent):
                self.absent[name] = Absence("excused" if is_excused else "extension", origin)
        state = "is excused" if row.score == "excused" else "has an extension"
        text = f"{row.student} {state}, and has handed nothing in. {self.names.guess(row.student)}"
        self.notices.append(Notice("waiting", str(row.complaint(text.strip()))))


def require_results(out: Path, lesson: str | None) -> None:
    """Refuse a folder that was never graded into, or whose results are not for the lesson of this name."""
    require_finished(out)
    files = result_files(out) | result_files(out, "dropped")
    if not files:
        raise InputError(f"{out} holds no results. Name the folder that `grader grade --out` wrote.")
    for student, path in files.items() if lesson else ():
        found = read_fields(path, Heading).lesson
        if found and found != lesson:
            raise InputError(f"The result of {student} in {out} is for the lesson {found!r}, not {lesson!r}.")
