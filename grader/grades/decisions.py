"""Which of the rows that bear on one submission apply, and which cannot."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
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
    # By target: rows that give it different scores, of which none has the last word.
    disputes: dict[str, list[Override]] = field(default_factory=dict)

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
            winners, rivals = _scores(candidates, best, tested.get(target, 0))
            decisions.disputes |= {target: rivals} if rivals else {}
        elif kind == "extension":
            # The platform's deadlines stand beside the one that was typed here. The latest of them counts.
            winners = [row for row in candidates if row is best or row.rank == Rank.PLATFORM]
        if winners:
            decisions.rows[kind, target] = winners
    if ("score", WHOLE) in decisions.rows:
        decisions.disputes.clear()
    for row, target, keys in usable:
        if row.rank == Rank.MARK:
            # The student reads neither side of an open dispute.
            is_beaten = row.score not in (None, decisions.value("score", target))
            row = replace(row, comment=row.words) if is_beaten else row
            stands = target not in decisions.disputes
        else:
            # A comment gives the reason for its row, so it goes when the row is beaten.
            winning = {winner.rank for key in keys for winner in decisions.rows.get(key, ())}
            stands = not keys or row.rank in winning
        said = (earlier.comment for earlier in decisions.rows.get(("comment", target), ()))
        if row.comment and stands and row.comment not in said:
            decisions.rows.setdefault(("comment", target), []).append(row)
    return decisions


def _scores(rows: list[Override], best: Override, tested: float) -> tuple[list[Override], list[Override]]:
    """The score that counts, if any does, and those in dispute. One for everyone never lowers a score."""
    if excuses := [row for row in rows if row.rank == Rank.PLATFORM]:
        return excuses[:1], []
    marks = [row for row in rows if row.rank == Rank.MARK]
    given = {cast(float, row.score) for row in marks}
    if best.score != "excused" and best.rank == Rank.EVERYONE:
        if max(given, default=tested) <= cast(float, best.score):
            return [best], []
    elif best.rank > Rank.MARK:
        rivals = [row for row in marks if row.insists and best.score not in ("excused", row.score)]
        return [best], [*rivals, best] if rivals else []
    return ([], marks) if len(given) > 1 else (marks[:1], [])


def ids_named(name: str, ids: Collection[str]) -> list[str]:
    """Those that an id or a bare name stands for."""
    found = [name] if name in ids else [id for id in ids if id.endswith(f".{name}")]
    return found or [id for id in ids if fold(f".{id}").endswith(fold(f".{name}"))]


def _target(row: Override, maxima: dict[str, float]) -> str:
    """Find what a row is about, and check that the score fits."""
    found = ids_named(row.task, maxima)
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
