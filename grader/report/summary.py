"""What is kept of a class while its results stream past: a few numbers and names for each student."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median

from ..grades.arithmetic import Grade
from ..grades.overrides import line_of
from ..grades.policy import Policy
from ..grades.values import plain, with_name
from ..kit.loader.text import shorten
from .similarity import Pair

# What can need attention, the most urgent first: a heading, and what to do about it.
CONCERNS = {
    "grader error": (
        "Grader errors",
        "The grader's fault, not the student's. Mend it and grade again, or score the task in overrides.csv.",
    ),
    "faulty override": (
        "Rows of overrides.csv that could not be applied",
        "Correct them. Nothing can be exported until then.",
    ),
    "unreadable": (
        "Submissions that could not be read",
        "Grade a new copy, or give a whole score in overrides.csv.",
    ),
    "needs review": ("Tasks that need review", "Read each, and give its score in overrides.csv."),
    "explanations to mark": ("Explanations to mark", "Give their points in overrides.csv."),
    "outdated override": (
        "Scores in overrides.csv that are older than the work",
        "The student handed in again, and your score still applies. Delete its row or change it; "
        "to keep the score, edit its comment.",
    ),
    "marked late": (
        "Marked late, with no penalty taken",
        "With a due date set, enter the time under `submitted` in overrides.csv, or write `waived` under "
        "`extension`.",
    ),
    "no zone": ("Times without a zone", "No penalty was taken. Give the course's zone with --timezone."),
    "no time": (
        "No submission time",
        "No penalty was taken. Enter the time of any late work under `submitted` in overrides.csv.",
    ),
    "mixed": ("Results from different versions of the lesson", "Grade the whole class again."),
}


@dataclass(frozen=True)
class Standing:
    student: str
    name: str
    so_far: float
    maximum: float
    holds: tuple[str, ...]
    days_late: int

    @property
    def who(self) -> str:
        return with_name(self.student, self.name)


@dataclass
class TaskTally:
    max_score: float
    points: float = 0
    statuses: Counter[str] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        return self.statuses.total()


@dataclass
class Mistake:
    task: str
    name: str
    # What the first student who made it was told.
    example: str
    students: list[str] = field(default_factory=list)


@dataclass
class Summary:
    out: Path
    policy: Policy
    title: str = ""
    standings: list[Standing] = field(default_factory=list)
    tasks: dict[str, TaskTally] = field(default_factory=dict)
    mistakes: dict[tuple[str, str], Mistake] = field(default_factory=dict)
    # By a key of CONCERNS: the student, if it is about one, and a line of text.
    attention: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))
    timing: Counter[str] = field(default_factory=Counter)
    systems: Counter[str] = field(default_factory=Counter)
    confinements: Counter[str] = field(default_factory=Counter)
    suites: Counter[str] = field(default_factory=Counter)
    compared: int = 0
    pairs: list[Pair] = field(default_factory=list)

    def add(self, grade: Grade) -> None:
        result, late = grade.result, grade.lateness
        self.title = self.title or result.title or result.lesson
        self.standings.append(
            Standing(
                result.student, result.origin.name, grade.so_far, grade.maximum, (*grade.holds,), late.days
            )
        )
        self.timing[late.state] += 1
        self.systems[result.origin.system] += 1
        self._note_concerns(grade)
        if result.problem:
            return  # nothing ran, so it says nothing about the tasks
        self.confinements[result.confinement or "not recorded"] += 1
        self.suites[result.suite_digest] += 1
        for task in result.tasks:
            tally = self.tasks.setdefault(task.id, TaskTally(task.max_score))
            tally.points += grade.points(task)
            tally.statuses[task.status] += 1
            if task.mistake:
                first = Mistake(task.id, task.mistake, shorten(task.detail or task.message, 2000))
                self.mistakes.setdefault((task.id, task.mistake), first).students.append(result.student)

    def _note_concerns(self, grade: Grade) -> None:
        def tasks(status: str) -> str:
            return ", ".join(task.id for task in grade.open_tasks if task.status == status)

        texts = {
            "grader error": [tasks("grader_error")],
            "unreadable": [grade.result.problem or ""],
            "needs review": [tasks("needs_review")],
            "explanations to mark": [", ".join(item.id for item in grade.unmarked)],
            "faulty override": grade.complaints,
        }
        student = grade.result.student
        for hold in grade.holds:
            self.attention[hold] += [(student, shorten(text, 400)) for text in texts[hold]]
        if grade.outdated:
            self.attention["outdated override"].append((student, "; ".join(grade.outdated)))
        if concern := timing_concern(grade, self.policy):
            self.attention[concern].append((student, ""))

    def finish(self, complaints: list[str]) -> None:
        if complaints:
            self.attention["faulty override"] += [("", complaint) for complaint in complaints]
        self.attention.get("faulty override", []).sort(key=lambda case: line_of(case[1]))
        if len(self.suites) > 1:
            sizes = " and ".join(str(size) for _, size in self.suites.most_common())
            self.attention["mixed"].append(("", f"Groups of {sizes} were graded by different versions."))

    def concerns(self) -> list[tuple[str, str, str, list[tuple[str, str]]]]:
        """Each kind that occurs, with its heading, its remedy and its cases."""
        return [
            (kind, *words, self.attention[kind]) for kind, words in CONCERNS.items() if kind in self.attention
        ]

    @property
    def grader_errors(self) -> int:
        """How many students have a grader error that no override has settled."""
        return len(self.attention.get("grader error", ()))

    @property
    def faulty_overrides(self) -> int:
        return len(self.attention.get("faulty override", ()))

    @property
    def maximum(self) -> float:
        return max((standing.maximum for standing in self.standings), default=0)

    @property
    def held(self) -> int:
        return sum(bool(standing.holds) for standing in self.standings)

    def scores(self) -> list[float]:
        """The scores that statistics are taken over: settled, or waiting only for manual points."""
        return [each.so_far for each in self.standings if set(each.holds) <= {"explanations to mark"}]

    def statistics(self) -> dict[str, float]:
        scores = self.scores()
        if not scores:
            return {}
        return {
            "median": median(scores),
            "mean": fmean(scores),
            "lowest": min(scores),
            "highest": max(scores),
        }

    def distribution(self) -> list[tuple[str, int]]:
        """Ten bands, each labelled with the lowest score in it."""
        step = (self.maximum or 1) / 10
        bands = Counter(min(int(round(score / step, 9)), 9) for score in self.scores())
        return [(plain(band * step), bands[band]) for band in range(10)]

    def commonest_mistakes(self) -> list[Mistake]:
        return sorted(self.mistakes.values(), key=lambda mistake: -len(mistake.students))


def timing_concern(grade: Grade, policy: Policy) -> str | None:
    """The key in CONCERNS, where lateness could not be judged and that matters."""
    state = grade.lateness.state
    # Canvas marks every late file, so there no mark means on time.
    unknown = state == "no time" and policy.penalises and grade.result.origin.marked_late is None
    unknown = unknown and grade.result.origin.system != "canvas"
    return state if unknown or state in ("marked late", "no zone") else None
