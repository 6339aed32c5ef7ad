"""A grade: one result, with the overrides and the late policy applied."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from difflib import get_close_matches
from typing import Any

from .lateness import Lateness, judge
from .overrides import Override
from .policy import Policy
from .results import UNSETTLED, Explanation, Result, TaskResult
from .values import count, describe_time, fold, plain

WHOLE = ""  # in place of a task's id: the submission as a whole


@dataclass
class Grade:
    result: Result
    lateness: Lateness = field(init=False)
    # From overrides.csv, by the id of a task or an explanation, or WHOLE.
    scores: dict[str, float] = field(default_factory=dict)
    comments: dict[str, list[str]] = field(default_factory=dict)
    # Rows of overrides.csv that could not be applied.
    complaints: list[str] = field(default_factory=list)
    # Scores that still apply, though they were given for an earlier submission.
    outdated: list[str] = field(default_factory=list)

    def points(self, task: TaskResult) -> float:
        return self.scores.get(task.id, task.score)

    @property
    def task_points(self) -> float:
        changes = sum(self.points(task) - task.score for task in self.result.tasks)
        return hundredths(self.result.score + changes)

    @property
    def manual_points(self) -> float:
        return hundredths(sum(self.scores.get(item.id, 0) for item in self.result.explanations))

    @property
    def manual_maximum(self) -> float:
        return hundredths(sum(item.manual_points for item in self.result.explanations))

    @property
    def maximum(self) -> float:
        return hundredths(self.result.max_score + self.manual_maximum)

    @property
    def earned(self) -> float:
        return hundredths(self.scores.get(WHOLE, self.task_points + self.manual_points))

    @property
    def penalty(self) -> float:
        return hundredths(self.earned * self.lateness.percent / 100)

    @property
    def so_far(self) -> float:
        return hundredths(self.earned - self.penalty)

    def is_settled(self, id: str) -> bool:
        return id in self.scores or WHOLE in self.scores

    @property
    def open_tasks(self) -> list[TaskResult]:
        return [
            task for task in self.result.tasks if task.status in UNSETTLED and not self.is_settled(task.id)
        ]

    @property
    def unmarked(self) -> list[Explanation]:
        written = (item for item in self.result.explanations if item.manual_points and item.text.strip())
        return [item for item in written if not self.is_settled(item.id)]

    @property
    def holds(self) -> list[str]:
        """Why there is no grade yet."""
        statuses = {task.status for task in self.open_tasks}
        unreadable = self.result.problem and WHOLE not in self.scores and (statuses or not self.scores)
        reasons = {
            "grader error": "grader_error" in statuses,
            "unreadable": unreadable,
            "needs review": "needs_review" in statuses and not unreadable,
            "explanations to mark": self.unmarked,
            "faulty override": self.complaints,
        }
        return [reason for reason, applies in reasons.items() if applies]

    @property
    def final(self) -> float | None:
        return None if self.holds else self.so_far


def hundredths(points: float) -> float:
    """Round as people do; round() takes 2.675 down."""
    return float(Decimal(f"{points:.9f}").quantize(Decimal("0.01"), ROUND_HALF_UP)) + 0.0


def make_grade(result: Result, overrides: list[Override], policy: Policy) -> Grade:
    grade = Grade(result)
    maxima = {task.id: task.max_score for task in result.tasks}
    maxima |= {item.id: item.manual_points for item in result.explanations} | {WHOLE: grade.maximum}
    first: dict[tuple[str, str], Override] = {}
    comments: dict[str, list[str]] = defaultdict(list)
    for row in overrides:
        try:
            target = _target(row, maxima)
            _check_extension(row, policy)
            for key in (("score", target), ("extension", WHOLE), ("submitted", WHOLE)):
                value = getattr(row, key[0])
                if value is not None and getattr(first.setdefault(key, row), key[0]) != value:
                    raise ValueError(
                        f"line {first[key].line} gives {row.student} another {key[0]}. Keep one."
                    )
        except ValueError as error:
            grade.complaints.append(row.complaint(str(error)))
            continue
        if row.score is not None:
            grade.scores[target] = row.score
            if row.ruling in result.overrides_before:
                grade.outdated.append(f"{plain(row.score)} for {target or 'the whole'}, on line {row.line}")
        if row.comment and row.comment not in comments[target]:
            comments[target].append(row.comment)
    grade.comments = dict(comments)

    def given(name: str) -> Any:
        return getattr(first.get((name, WHOLE)), name, None)

    grade.lateness = judge(result.origin, policy, given("extension"), given("submitted"))
    return grade


def _target(row: Override, maxima: dict[str, float]) -> str:
    """Find what a row is about, by its id or its bare name, and check that the score fits."""
    found = [id for id in maxima if row.task in (id, id.rpartition(".")[2])]
    found = found or [id for id in maxima if fold(row.task) in (fold(id), fold(id.rpartition(".")[2]))]
    if len(found) != 1:
        near = found or get_close_matches(row.task, maxima, 1, 0.5)
        remedy = f"Did you mean {' or '.join(near)}?" if near else "The columns of grades.csv name them."
        raise ValueError(f"{row.task!r} is not the id of a task or an explanation. {remedy}")
    target, most = found[0], maxima[found[0]]
    if row.score is not None and row.score > most:
        remedy = "Lower it." if most else "Give it manual_points in lesson.toml, and grade again."
        worth = f"{target or 'the whole assignment'} is worth {count(most, 'point')}"
        raise ValueError(f"the score is {plain(row.score)}, but {worth}. {remedy}")
    return target


def _check_extension(row: Override, policy: Policy) -> None:
    if isinstance(row.extension, datetime) and policy.due:
        new, old = policy.local(row.extension), policy.local(policy.due)
        if new.tzinfo and new < old:
            raise ValueError(f"the extension to {describe_time(new)} is before the due date. Correct it.")
