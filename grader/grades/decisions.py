"""Which of the rows that bear on one submission apply, and which cannot."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from difflib import get_close_matches
from typing import Any, cast

from .lateness import Lateness, judge
from .overrides import Complaint, Override, Rank
from .policy import Policy
from .results import Origin, Result
from .values import count, describe_time, fold, hundredths, plain

WHOLE = ""  # in place of a task's id: the submission as a whole
_KINDS = ("score", "adjust", "extension", "submitted", "attempt")
# Rows, by the kind of thing that they decide and its target: the id of a task or an explanation, or WHOLE.
_Rows = dict[tuple[str, str], list[Override]]


@dataclass(kw_only=True)
class Decisions:
    lateness: Lateness
    # The rows and marks that apply, each with what it decides and its target.
    applied: list[tuple[str, str, Override]]
    complaints: list[Complaint]
    # The rest go by their target. A dispute is between scores, of which none has the last word.
    disputes: dict[str, list[Override]]
    scores: dict[str, float] = field(default_factory=dict)
    adjustments: dict[str, float] = field(default_factory=dict)
    excused_tasks: list[str] = field(default_factory=list)
    comments: dict[str, list[str]] = field(default_factory=dict)
    # Scores in overrides.csv that were given for an earlier answer.
    outdated: list[str] = field(default_factory=list)


def maxima_of(result: Result) -> dict[str, float]:
    by_hand = {item.id: item.manual_points for item in result.explanations}
    whole = hundredths(result.max_score + sum(by_hand.values()))
    return {task.id: task.max_score for task in result.tasks} | by_hand | {WHOLE: whole}


def decide(rows: Iterable[Override], result: Result, policy: Policy, slip_days: int) -> Decisions:
    offered: _Rows = defaultdict(list)
    maxima, usable, complaints = maxima_of(result), [], []
    for row in rows:
        try:
            target = _target(row, maxima)
            _check(row, target, offered, policy)
        except ValueError as error:
            complaints.append(row.complaint(str(error)))
        else:
            usable.append((row, target))
            for key in _keys(row, target):
                offered[key].append(row)
    won, disputes = _winners(offered, {task.id: task.score for task in result.tasks})
    for row, target in usable:
        comment, said = _comment(row, target, won, disputes), won.setdefault(("comment", target), [])
        if comment and all(comment != earlier.comment for earlier in said):
            said.append(replace(row, comment=comment))
    # A time for everyone is for those who have none.
    if won.get(("submitted", WHOLE)) and judge(result.origin, policy, [], None).is_known:
        won["submitted", WHOLE] = [row for row in won["submitted", WHOLE] if row.rank != Rank.EVERYONE]
    applied = [(kind, target, row) for (kind, target), winners in won.items() for row in winners]
    lateness = _lateness(won, result.origin, policy, slip_days)
    decided = Decisions(lateness=lateness, applied=applied, complaints=complaints, disputes=disputes)
    for kind, target, row in applied:
        if kind == "comment":
            decided.comments.setdefault(target, []).append(row.comment)
        elif kind == "adjust":
            decided.adjustments[target] = hundredths(sum(each.adjust or 0 for each in won[kind, target]))
        elif kind == "score" and row.score == "excused":
            decided.excused_tasks.append(target)
        elif kind == "score":
            score = decided.scores[target] = cast(float, row.score)
            if row.rank >= Rank.GROUP and row.ruling in result.overrides_before:
                decided.outdated.append(f"{plain(score)} for {target or 'the whole'}, on line {row.line}")
    return decided


def _keys(row: Override, target: str) -> list[tuple[str, str]]:
    kinds = (kind for kind in _KINDS if getattr(row, kind) is not None)
    return [(kind, target if kind in ("score", "adjust") else WHOLE) for kind in kinds]


def _value(won: _Rows, kind: str, target: str = WHOLE) -> Any:
    return next((getattr(row, kind) for row in won.get((kind, target), ())), None)


def _winners(offered: _Rows, tested: dict[str, float]) -> tuple[_Rows, dict[str, list[Override]]]:
    """The rows that count, and the disputes."""
    won, disputes = _Rows(), dict[str, list[Override]]()
    for (kind, target), rows in offered.items():
        best = max(rows, key=lambda row: row.rank)
        if kind == "adjust":
            # All add up. But a student's own score is the last word, which no adjustment for others moves.
            last_word = max((row.rank for row in offered.get(("score", target), [])), default=Rank.MARK)
            won[kind, target] = [row for row in rows if row.rank >= last_word or row.rank == Rank.MARK]
        elif kind == "score":
            won[kind, target], rivals = _scores(rows, best, tested.get(target, 0))
            disputes |= {target: rivals} if rivals else {}
        else:
            # The platform's deadlines stand beside the one that was typed here. The latest of them counts.
            won[kind, target] = [row for row in rows if row is best or row.rank == Rank.PLATFORM]
    return won, {} if won.get(("score", WHOLE)) else disputes


def _comment(row: Override, target: str, won: _Rows, disputes: Collection[str]) -> str:
    if row.rank != Rank.MARK:
        # A comment gives the reason for its row, so it goes when the row is beaten.
        keys = _keys(row, target)
        stands = not keys or any(winner.rank == row.rank for key in keys for winner in won[key])
        return row.comment if stands else ""
    if target in disputes:
        return ""  # the student reads neither side of an open dispute
    return row.comment if row.score in (None, _value(won, "score", target)) else row.words


def _lateness(won: _Rows, origin: Origin, policy: Policy, slip_days: int) -> Lateness:
    if _value(won, "score") == "excused":
        return judge(origin, policy, ["waived"], _value(won, "submitted"))
    rows = won.get(("extension", WHOLE), [])
    extensions = [row.extension for row in rows if row.extension is not None]
    # A date that is typed here takes the place of one that could not be read on the platform.
    if any(row.rank > Rank.EVERYONE for row in rows):
        extensions = [each for each in extensions if each != "unknown"]
    return judge(origin, policy, extensions, _value(won, "submitted"), slip_days)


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
    if len(given) != 1:
        return [], marks
    others = dict.fromkeys(row.source for row in marks if row.source != marks[0].source)
    source = " and ".join([marks[0].source, *(each.removeprefix("marked by ") for each in others)])
    return [replace(marks[0], source=source)], []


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


def _check(row: Override, target: str, earlier: _Rows, policy: Policy) -> None:
    """Refuse a row that contradicts the due date or an earlier row."""
    if isinstance(row.extension, datetime) and policy.due and row.rank > Rank.MARK:
        new, old = policy.local(row.extension), policy.local(policy.due)
        if new.tzinfo and new < old:
            raise ValueError(f"the extension to {describe_time(new)} is before the due date. Correct it.")
    for kind, about in _keys(row, target) if row.rank > Rank.MARK else ():
        for other in (other for other in earlier.get((kind, about), ()) if other.rank == row.rank):
            if kind != "adjust" and getattr(other, kind) != getattr(row, kind):
                raise ValueError(f"line {other.line} gives {row.student} another {kind}. Keep one.")
            # Adjustments add up, so a row that was pasted twice would count twice.
            if kind == "adjust" and (other.adjust, other.comment) == (row.adjust, row.comment):
                remedy = "Delete one, or give each its own comment."
                raise ValueError(f"line {other.line} makes the same adjustment. {remedy}")
