"""A grade: one result, with the marks, the overrides and the policy applied."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, cast

from .decisions import WHOLE, Decisions, decide, maxima_of
from .overrides import LATE_PLUGIN, Override, Rank
from .policy import Policy
from .results import UNSETTLED, Explanation, Result, TaskResult
from .values import count, hundredths, plain, signed


class Step(NamedTuple):
    """One line of the sum."""

    label: str
    points: float
    out_of: float | None = None
    # Added to what stands above, where the others take its place.
    signed: bool = False
    # The task or explanation whose remarks and comments give the reason, or WHOLE.
    about: str | None = None


class LineComment(NamedTuple):
    """What a marker wrote at a line of the student's code."""

    label: str
    line: int
    # That line, after a few that lead up to it.
    code: list[str]
    text: str


@dataclass
class Grade(Decisions):
    result: Result
    policy: Policy
    # Every row and mark that bears on it.
    given: list[Override]
    line_comments: list[LineComment] = field(default_factory=list)
    # By the id of a task or an explanation: why a mark that it was given does not count.
    lapsed: dict[str, str] = field(default_factory=dict)
    # The student whose submission this is: in a group, it may be another member.
    owner: str = ""
    group: str = ""
    # The members who handed in different work, where nothing says whose counts.
    rivals: list[str] = field(default_factory=list)
    # Reasons to leave it blank that come from beyond this result.
    doubts: list[str] = field(default_factory=list)
    # The latest grading, where this earlier one is kept for its higher score.
    passed_over: "Grade | None" = None

    @property
    def is_shared(self) -> bool:
        return self.owner not in ("", self.result.student)

    @property
    def is_blank(self) -> bool:
        """Whether it rests on no grading: the work never came here, or its result is missing."""
        return not self.owner or "not graded" in self.doubts

    @property
    def code(self) -> list[tuple[str, str]]:
        return [piece for pieces in self.result.code.values() for piece in pieces]

    def points(self, item: TaskResult | Explanation) -> float:
        if item.id in self.excused_tasks:
            return 0
        given = self.scores.get(item.id, item.score if isinstance(item, TaskResult) else 0)
        return max(0, hundredths(given + self.adjustments[item.id])) if item.id in self.adjustments else given

    @cached_property
    def manual_points(self) -> float:
        return hundredths(sum(map(self.points, self.result.explanations)))

    @cached_property
    def maximum(self) -> float:
        return maxima_of(self.result)[WHOLE]

    @cached_property
    def _asked(self) -> float:
        """The maximum, less what is excused."""
        return hundredths(self.maximum - sum(maxima_of(self.result)[id] for id in self.excused_tasks))

    @property
    def excused(self) -> bool:
        return bool(self.excused_tasks) and self._asked <= 0

    @cached_property
    def _scaled(self) -> float:
        """An excused task neither costs nor earns: the rest is scaled up to the maximum."""
        changes = sum(self.points(task) - task.score for task in self.result.tasks)
        total = hundredths(self.result.score + changes) + self.manual_points
        return hundredths(total * self.maximum / self._asked if self._asked > 0 else total)

    @cached_property
    def earned(self) -> float:
        return max(0, hundredths(self.scores.get(WHOLE, self._scaled) + self.adjustments.get(WHOLE, 0)))

    @cached_property
    def penalty(self) -> float:
        return hundredths(self.earned * self.lateness.percent / 100)

    @cached_property
    def so_far(self) -> float:
        return hundredths(self.earned - self.penalty)

    @property
    def at_best(self) -> float:
        """With each dispute going the student's way, so that none is passed over for a lower grading."""
        best = {id: max(cast(float, row.score) for row in rows) for id, rows in self.disputes.items()}
        return replace(self, scores=self.scores | best).so_far

    @property
    def final(self) -> float | None:
        return None if self.holds or self.excused else self.so_far

    def is_settled(self, id: str) -> bool:
        return any(target in self.scores or target in self.excused_tasks for target in (id, WHOLE))

    @property
    def open_tasks(self) -> list[TaskResult]:
        unsettled = (task for task in self.result.tasks if task.status in UNSETTLED)
        return [task for task in unsettled if not self.is_settled(task.id)]

    @property
    def unmarked(self) -> list[Explanation]:
        written = (item for item in self.result.explanations if item.manual_points and item.text.strip())
        return [item for item in written if not self.is_settled(item.id)]

    @property
    def attention(self) -> dict[str, list[str]]:
        """The result's reasons for a person to look, each with what still has no score from one."""
        held = [task.id for task in self.result.tasks if task.status in UNSETTLED] or [WHOLE]
        about = {text: self.result.attention_on.get(text, held) for text in self.result.attention}
        unsettled = {text: [id for id in ids if not self.is_settled(id)] for text, ids in about.items()}
        return {text: ids for text, ids in unsettled.items() if ids}

    @property
    def holds(self) -> list[str]:
        """Why there is no grade yet."""
        if "not graded" in self.doubts:
            return ["not graded"]
        statuses = {task.status for task in self.open_tasks}
        is_open = not self.is_settled(WHOLE)
        looked_at = any(kind == "score" and row.rank != Rank.EVERYONE for kind, _, row in self.applied)
        unreadable = self.result.problem and is_open and (statuses or not looked_at)
        reasons = {
            "grader error": "grader_error" in statuses,
            "unreadable": unreadable,
            "needs review": "needs_review" in statuses and not unreadable,
            "explanations to mark": self.unmarked,
            "markers disagree": self.disputes,
            "outdated override": self.outdated,
            "late twice": any(row.source == LATE_PLUGIN for row in self.given)
            and (self.policy.penalises or any(row.extension and row.line for row in self.given)),
            "time unknown": self.policy.penalises and not self.lateness.is_known,
            "faulty override": self.complaints,
        }
        return [*(reason for reason, applies in reasons.items() if applies), *self.doubts]

    @property
    def steps(self) -> list[Step]:
        """The sum that ends in `so_far`."""
        result = self.result
        steps = [Step("Tasks, as tested", result.score, result.max_score)]
        for task in result.tasks:
            if how := self._changes(task.id):
                change = hundredths(self.points(task) - task.score)
                steps.append(Step(f"{task.id.partition('.')[2]}, {how}", change, signed=True, about=task.id))
        for item in (item for item in result.explanations if item.manual_points or self.points(item)):
            how = "not marked yet" if item in self.unmarked else self._changes(item.id)
            how = how or ("" if item.text.strip() else "nothing written")
            label = ", ".join(filter(None, [item.id.partition(".")[2], how]))
            steps.append(Step(label, self.points(item), item.manual_points or None, True, item.id))
        if WHOLE in self.scores:
            label = "Score set by the instructor, in place of the above"
            steps.append(Step(label, self.scores[WHOLE], about=WHOLE))
        elif 0 < self._asked < self.maximum:
            label = f"Scaled up from the {count(self._asked, 'point')} that are not excused"
            steps.append(Step(label, self._scaled, self.maximum))
        before = self.scores.get(WHOLE, self._scaled)
        late = sum(row.adjust or 0 for row in self.given if row.source == LATE_PLUGIN)
        adjusted = max(0, hundredths(before + self.adjustments.get(WHOLE, 0) - late))
        if adjusted != before:
            steps.append(Step("Adjusted by the instructor", hundredths(adjusted - before), None, True, WHOLE))
        if late:
            steps.append(Step("Late penalty, from nbgrader", hundredths(self.earned - adjusted), signed=True))
        if self.lateness.percent:
            label = f"Late penalty: {plain(self.lateness.percent)}% of {plain(self.earned)}"
            steps.append(Step(label, -self.penalty, signed=True))
        return steps

    def _changes(self, id: str) -> str:
        kinds = {"excused": self.excused_tasks, "marked by hand": self.scores, "adjusted": self.adjustments}
        return " and ".join(kind for kind, ids in kinds.items() if id in ids)

    @property
    def remarks(self) -> list[str]:
        """What the sum does not say, for the student and the instructor alike."""
        remarks = ["Excused from this assignment."] if self.excused else [self.lateness.account]
        if self.group and self.owner:
            remarks.append(f"The group {self.group} is graded on the work that {self.owner} handed in.")
        if self.passed_over:
            remarks.append(
                "This is an earlier grading, kept because its score is higher. "
                f"The latest gave {plain(self.passed_over.so_far)}."
            )
        return remarks

    def task_remarks(self, id: str) -> list[str]:
        tested = next((task for task in self.result.tasks if task.id == id), None)
        if id in self.excused_tasks:
            return ["Excused: this neither costs nor earns points."]
        remarks = []
        if id in self.scores and tested:
            by_tests = "" if tested.status in UNSETTLED else f"; the tests gave {plain(tested.score)}"
            remarks.append(f"The instructor set this score to {plain(self.scores[id])}{by_tests}.")
        if id in self.adjustments:
            remarks.append(f"The instructor adjusted this score by {signed(self.adjustments[id])}.")
        return remarks


def make_grade(result: Result, overrides: Iterable[Override], policy: Policy, slip_days: int = 0) -> Grade:
    rows = list(overrides)
    grade = Grade(result, policy, rows, **vars(decide(rows, result, policy, slip_days)))
    for kind, target, row in grade.applied:
        # A score for everyone never lowers one.
        is_floor = (kind, target, row.rank) == ("score", WHOLE, Rank.EVERYONE)
        if is_floor and grade._scaled > grade.scores.get(WHOLE, math.inf):
            return make_grade(result, [each for each in rows if each is not row], policy, slip_days)
    return grade


def describe_dispute(rows: list[Override]) -> str:
    return ", ".join(f"{giver(row)} gives {row.score:g}" for row in rows)


def giver(row: Override) -> str:
    return f"line {row.line} of {row.source}" if row.line else row.source.removeprefix("marked by ")
