"""What is kept of a class while its results stream past: a few numbers and names for each student."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median
from typing import Any

from ..grades.arithmetic import Grade
from ..grades.folder import NOT_HERE, Folder
from ..grades.history import Move, offer
from ..grades.marks.rubric import misnamed
from ..grades.overrides import EVERYONE, Complaint, Rank
from ..grades.policy import Policy, as_typed
from ..grades.results import TaskResult
from ..grades.tables import csv_line
from ..grades.values import plain, with_name
from ..integrity.copies.fingerprints import Pair
from .concerns import CONCERNS, Case, cases_of
from .templating import status_of

# A task is flagged if at most one in this many passes it, in a class that is large enough to tell.
_ALMOST_NOBODY = 20
_ENOUGH_STUDENTS = 5
_ENOUGH_FAILURES = 3
# Errors that the task itself brings on. Many students make them, and that is no news.
_ABOUT_THE_TASK = re.compile(r"(?!it needs).*(shape|size|dim|bounds|index|NoneType|unpack)", re.I)


@dataclass(frozen=True)
class Standing:
    student: str
    name: str
    so_far: float
    maximum: float
    holds: list[str]
    days_late: int
    excused: bool

    @property
    def who(self) -> str:
        return with_name(self.student, self.name)


@dataclass
class TaskTally:
    max_score: float
    points: float = 0
    statuses: Counter[str] = field(default_factory=Counter)
    # Whether a row for everyone has set its score.
    settled: bool = False

    @property
    def total(self) -> int:
        return self.statuses.total()

    @property
    def almost_nobody_passes(self) -> bool:
        passed, failed = self.statuses["passed"], self.statuses["failed"]
        judged = passed + failed + self.statuses["not_started"]
        can_tell = judged >= _ENOUGH_STUDENTS or failed >= _ENOUGH_FAILURES
        return can_tell and passed * _ALMOST_NOBODY <= judged


@dataclass
class Mistake:
    task: str
    name: str
    # That of the first student who made it.
    example: TaskResult
    students: list[str] = field(default_factory=list)


@dataclass
class Summary:
    out: Path
    policy: Policy
    title: str = ""
    standings: list[Standing] = field(default_factory=list)
    tasks: dict[str, TaskTally] = field(default_factory=dict)
    # Each explanation's points, and who wrote something for it.
    explanations: dict[str, tuple[float, list[str]]] = field(default_factory=dict)
    # All that has points for anyone, in order.
    columns: dict[str, None] = field(default_factory=dict)
    with_notes: list[str] = field(default_factory=list)
    mistakes: dict[tuple[str, str], Mistake] = field(default_factory=dict)
    # By a key of CONCERNS.
    attention: dict[str, list[Case]] = field(default_factory=lambda: defaultdict(list))
    # For each error, the students whose tasks it stopped, and whether it is all that a person is asked about.
    errors: dict[str, dict[str, bool]] = field(default_factory=lambda: defaultdict(dict))
    # The rows of overrides.csv that would settle those tasks.
    remedies: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    complaints: set[Complaint] = field(default_factory=set)
    # Whose grades moved in the latest round of changes, and whether that round is this run.
    moves: list[Move] = field(default_factory=list)
    has_news: bool = False
    dropped: list[str] = field(default_factory=list)
    timing: Counter[str] = field(default_factory=Counter)
    systems: Counter[str] = field(default_factory=Counter)
    confinements: Counter[str] = field(default_factory=Counter)
    suites: Counter[str] = field(default_factory=Counter)
    pairs: list[Pair] = field(default_factory=list)

    def add(self, grade: Grade) -> None:
        result, late, student = grade.result, grade.lateness, grade.result.student
        self.title = self.title or result.title or result.lesson
        name = result.origin.name
        self.standings.append(
            Standing(student, name, grade.so_far, grade.maximum, grade.holds, late.days, grade.excused)
        )
        self.timing[late.state] += 1
        self.systems[result.origin.system] += 1
        self.complaints.update(grade.complaints)
        self.with_notes += [student] if result.intake_notes else []
        self.columns |= dict.fromkeys(task.id for task in result.tasks)
        self.columns |= dict.fromkeys(item.id for item in result.explanations if item.manual_points)
        for item in result.explanations:
            _, writers = self.explanations.setdefault(item.id, (item.manual_points, []))
            writers += [student] if item.text.strip() else []
        for kind, case in cases_of(grade):
            self.attention[kind].append(case)
        # Where nothing ran, it says nothing about the tasks.
        if not (result.problem or grade.is_shared or grade.is_blank):
            self._add_tasks(grade)

    def _add_tasks(self, grade: Grade) -> None:
        result = grade.result
        self.confinements[result.confinement or "not recorded"] += 1
        self.suites[(grade.passed_over or grade).result.suite_digest] += 1
        for task in result.tasks:
            tally = self.tasks.setdefault(task.id, TaskTally(task.max_score))
            tally.points += grade.points(task)
            tally.statuses[status_of(grade, task)[0]] += 1
            is_explained = task.mistake or _ABOUT_THE_TASK.match(task.error)
            if task.error and not is_explained and not grade.is_settled(task.id):
                is_all = all(task.error in sentence for sentence in grade.attention) and all(
                    row.error == task.error for row in grade.open_tasks if row.status == "needs_review"
                )
                self.errors[task.error][result.student] = is_all
                self.remedies[task.error].append(csv_line(result.student, task.id, "SCORE"))
            if task.mistake:
                first = Mistake(task.id, task.mistake, task)
                self.mistakes.setdefault((task.id, task.mistake), first).students.append(result.student)
        for kind, target, given in grade.applied:
            if kind == "score" and given.rank == Rank.EVERYONE and target in self.tasks:
                self.tasks[target].settled = True

    def finish(self, folder: Folder) -> None:
        """Add what concerns the class as a whole."""
        self.dropped = list(folder.dropped)
        self.moves.sort(key=lambda each: each.change)
        for complaint in sorted(self.complaints | set(folder.roster.complaints)):
            self._flag("faulty override", str(complaint))
        for kind, text in folder.notices:
            self._flag(kind, text)
        for text in misnamed(folder.marks.rubrics, [*self.tasks, *self.explanations]) if self.tasks else ():
            self._flag("rubrics", text)
        for student, people in folder.strangers.items():
            maybe = f"could be {' or '.join(map(str, people))}" if people else ""
            self.attention["stranger"].append(Case(student, maybe))
        for person in folder.roster.people:
            if not folder.student_of(person) and folder.absence(person) == NOT_HERE:
                self._flag("not here", str(person))
        if "no time" in self.attention and self.policy.due:
            row = csv_line(EVERYONE, "", "", "", as_typed("due", self.policy.due))
            self.attention["no time"].insert(0, Case("", "Everyone who has no time", row))
        for id, tally in sorted(self.tasks.items(), key=lambda pair: -pair[1].statuses["failed"]):
            if tally.almost_nobody_passes and not tally.settled:
                text = f"{tally.statuses['passed']} of {tally.total} pass, {tally.statuses['failed']} fail"
                self._flag("hard task", f"{id}: {text}", csv_line(EVERYONE, id, plain(tally.max_score)))
        self.share_errors()
        if len(self.suites) > 1:
            sizes = " and ".join(str(size) for _, size in self.suites.most_common())
            self._flag("mixed", f"Groups of {sizes} were graded by different versions.")

    def _flag(self, kind: str, text: str, settle: str = "") -> None:
        self.attention[kind].append(Case("", text, settle))

    def share_errors(self) -> None:
        """Make one case of each error that many students have, in place of each student's own."""
        for error, students in self.errors.items():
            if len(students) < max(_ENOUGH_FAILURES, len(self.standings) / _ALMOST_NOBODY):
                continue
            for kind in {"attention", "needs review"} & self.attention.keys():
                cases = self.attention.pop(kind)
                if rest := [case for case in cases if not students.get(case.student)]:
                    self.attention[kind] = rest
            text = f"The code of {len(students)} students failed alike: {error.rstrip('.')}"
            self._flag("shared error", f"{text} ({', '.join(students)}).", "\n".join(self.remedies[error]))

    def concerns(self) -> list[tuple[str, str, str, list[Case]]]:
        """Each kind that occurs, with its heading, its remedy and its cases."""
        return [
            (kind, *words, self.attention[kind]) for kind, words in CONCERNS.items() if kind in self.attention
        ]

    @property
    def offer(self) -> str:
        return "" if self.policy.keep_higher else offer(self.moves)

    @property
    def maximum(self) -> float:
        return max((standing.maximum for standing in self.standings), default=0)

    @property
    def held(self) -> int:
        return sum(bool(standing.holds) for standing in self.standings)

    def scores(self) -> list[float]:
        """The scores that statistics are taken over: settled, or waiting only for manual points."""
        counted = (each for each in self.standings if not each.excused)
        return [each.so_far for each in counted if set(each.holds) <= {"explanations to mark"}]

    def statistics(self) -> dict[str, float]:
        figures: dict[str, Any] = {"median": median, "mean": fmean, "lowest": min, "highest": max}
        scores = self.scores()
        return {name: pick(scores) for name, pick in figures.items() if scores}

    def distribution(self) -> list[tuple[str, int]]:
        """Ten bands, each labelled with the lowest score in it."""
        step = (self.maximum or 1) / 10
        bands = Counter(min(int(round(score / step, 9)), 9) for score in self.scores())
        return [(plain(band * step), bands[band]) for band in range(10)]

    def commonest_mistakes(self) -> list[Mistake]:
        return sorted(self.mistakes.values(), key=lambda mistake: -len(mistake.students))
