"""Which of the rows that bear on one submission apply, and which cannot."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from difflib import get_close_matches
from typing import Any, Literal, cast

from .overrides import Complaint, Override, Rank
from .policy import Policy
from .values import count, describe_time, fold, plain

WHOLE = ""  # in place of a task's id: the submission as a whole

Kind = Literal["score", "adjust", "extension", "submitted", "attempt", "comment"]
_RULINGS: tuple[Kind, ...] = ("score", "adjust", "extension", "submitted", "attempt")


@dataclass
class Decisions:
    # The rows that apply, by what they decide and the id of the task or explanation, or WHOLE.
    rows: dict[tuple[Kind, str], list[Override]] = field(default_factory=dict)
    complaints: list[Complaint] = field(default_factory=list)
    # Each target that two sources give different scores, with the words for it.
    disputes: list[tuple[str, str]] = field(default_factory=list)

    def value(self, kind: Kind, target: str = WHOLE) -> Any:
        return next((getattr(row, kind) for row in self.rows.get((kind, target), ())), None)

    def of(self, kind: Kind) -> dict[str, list[Override]]:
        return {target: rows for (each, target), rows in self.rows.items() if each == kind}


def decide(
    rows: Iterable[Override], maxima: dict[str, float], tested: dict[str, float], policy: Policy
) -> Decisions:
    """`maxima` gives the points of each task, each explanation and WHOLE, and `tested` the tests' scores."""
    decisions = Decisions()
    offered: dict[tuple[Kind, str], list[Override]] = defaultdict(list)
    usable = []
    for row in rows:
        try:
            target = _target(row, maxima)
            _check_extension(row, policy)
            keys = [
                (kind, target if kind in ("score", "adjust") else WHOLE)
                for kind in _RULINGS
                if getattr(row, kind) is not None
            ]
            for key in keys:
                _check_agreement(row, key[0], offered.get(key, []))
        except ValueError as error:
            decisions.complaints.append(row.complaint(str(error)))
            continue
        usable.append((row, target, keys))
        for key in keys:
            offered[key].append(row)
    for (kind, target), candidates in offered.items():
        best = max(candidates, key=lambda row: row.rank)
        winners = [best]
        if kind == "adjust":
            # All add up. But a student's own score is the last word, which no adjustment for others moves.
            last_word = max((row.rank for row in offered.get(("score", target), [])), default=Rank.MARK)
            winners = [row for row in candidates if row.rank >= last_word or row.rank == Rank.MARK]
        elif kind == "score":
            winners = _scores(candidates, best, tested.get(target, 0), decisions.disputes, target)
        elif kind == "extension":
            # The platform's deadlines stand beside the one that was typed here. The latest of them counts.
            winners = [row for row in candidates if row is best or row.rank == Rank.PLATFORM]
        if winners:
            decisions.rows[kind, target] = winners
    for row, target, keys in usable:
        # A comment gives the reason for its row, so it goes when the row is beaten.
        stands = not keys or any(
            row.rank == winner.rank for key in keys for winner in decisions.rows.get(key, ())
        )
        said = (earlier.comment for earlier in decisions.rows.get(("comment", target), ()))
        if row.comment and stands and row.comment not in said:
            decisions.rows.setdefault(("comment", target), []).append(row)
    return decisions


def _scores(
    rows: list[Override], best: Override, tested: float, disputes: list[tuple[str, str]], target: str
) -> list[Override]:
    """The score that counts, if any does. One for everyone raises a score, and never lowers it."""
    if excuses := [row for row in rows if row.rank == Rank.PLATFORM]:
        return excuses[:1]
    marks = {row.score: row for row in reversed(rows) if row.rank == Rank.MARK and row.score != "excused"}
    if best.score not in (None, "excused") and best.rank == Rank.EVERYONE:
        if max(cast("Iterable[float]", marks), default=tested) <= cast(float, best.score):
            return [best]
        if not marks:
            return []
        best = next(row for row in rows if row.rank == Rank.MARK)
    for row in rows:
        if row.insists and best.score not in ("excused", row.score):
            place = f"{best.source}, line {best.line}" if best.line else best.source
            text = f"{row.source} gives {row.score:g}, against {best.score:g} ({place})"
            disputes.append((target, f"{text}. Make the two equal, or clear one"))
    return [best]


def _target(row: Override, maxima: dict[str, float]) -> str:
    """Find what a row is about, by its id or its bare name, and check that the score fits."""
    ending = f".{row.task}"
    found = [row.task] if row.task in maxima else [id for id in maxima if id.endswith(ending)]
    found = found or [id for id in maxima if fold(f".{id}").endswith(fold(ending))]
    if len(found) != 1:
        near = found or get_close_matches(row.task, maxima, 1, 0.5)
        remedy = f"Did you mean {' or '.join(near)}?" if near else "The columns of grades.csv name them."
        raise ValueError(f"{row.task!r} is not the id of a task or an explanation. {remedy}")
    target, most = found[0], maxima[found[0]]
    if row.score is not None and row.score != "excused" and row.score > most and row.rank > Rank.MARK:
        remedy = (
            "Lower it, and write extra credit in the column `adjust`."
            if most
            else "Give explanations points with `grader report --explanation-points`."
        )
        worth = f"{target or 'the whole assignment'} is worth {count(most, 'point')}"
        raise ValueError(f"the score is {plain(row.score)}, but {worth}. {remedy}")
    return target


def _check_extension(row: Override, policy: Policy) -> None:
    if isinstance(row.extension, datetime) and policy.due and row.rank > Rank.MARK:
        new, old = policy.local(row.extension), policy.local(policy.due)
        if new.tzinfo and new < old:
            raise ValueError(f"the extension to {describe_time(new)} is before the due date. Correct it.")


def _check_agreement(row: Override, kind: Kind, earlier: list[Override]) -> None:
    for other in (other for other in earlier if other.rank == row.rank > Rank.MARK):
        if kind != "adjust" and getattr(other, kind) != getattr(row, kind):
            raise ValueError(f"line {other.line} gives {row.student} another {kind}. Keep one.")
        # Adjustments add up, so a row that was pasted twice would count twice.
        if kind == "adjust" and (other.adjust, other.comment) == (row.adjust, row.comment):
            raise ValueError(
                f"line {other.line} makes the same adjustment. Delete one, or give each its own comment."
            )
