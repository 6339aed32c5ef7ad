"""Why a grade moved, read from its history."""

from dataclasses import dataclass
from itertools import pairwise

from .history import Decision, Entry, Outcome, State
from .migration import is_same_work
from .values import count, hundredths, plain


@dataclass(frozen=True)
class Move:
    student: str
    before: str
    after: str
    change: float
    reasons: list[str]
    # Whether the tests' own scores fell, so that keeping the higher grading would help.
    fell_by_regrading: bool = False


def move(student: str, entries: list[Entry], since: int) -> Move | None:
    """How a grade moved in the round `since` and those after it, if it did."""
    start = max((at for at, entry in enumerate(entries) if entry.round < since), default=0)
    states = [entry.state for entry in entries[start:]]
    if len(states) < 2:
        return None
    first, last = states[0], states[-1]
    if shown(first) == shown(last) and not _task_changes(first, last):
        return None
    why = [reason for pair in pairwise(states) for reason in reasons(*pair)]
    change = hundredths(last.so_far - first.so_far)
    tested = [sum(outcome.score for outcome in state.tasks.values()) for state in (first, last)]
    fell = change < 0 and (tested[1] < tested[0] or not (is_same_work(first, last) or last.holds))
    return Move(student, shown(first), shown(last), change, why, fell)


def offer(moves: list[Move]) -> str:
    fallen = sum(each.fell_by_regrading for each in moves)
    remedy = "To let everyone keep their highest grading, run `grader report` with --keep-higher."
    return f"{count(fallen, 'grade')} fell on regrading. {remedy}" if fallen else ""


def directions(moves: list[Move]) -> str:
    """A grade also moves when it becomes final or blank, or when one task gains what another loses."""
    up, down = sum(each.change > 0 for each in moves), sum(each.change < 0 for each in moves)
    level = len(moves) - up - down
    return ", ".join(
        [f"{up} up, {down} down"] * bool(up or down) + [f"{level} with the same sum"] * bool(level)
    )


def shown(state: State) -> str:
    if state.dropped:
        return "dropped"
    if state.holds:
        return f"{plain(state.so_far)} so far"
    return "excused" if state.excused else plain(state.so_far)


def reasons(old: State, new: State) -> list[str]:
    """Everything that differs between two states of a grade, the cause before its effects."""
    lines = []
    if old.dropped != new.dropped:
        lines.append("Dropped from the class." if new.dropped else "Taken back into the class.")
    tasks = _task_changes(old, new)
    if cause := _cause(old, new, bool(tasks)):
        lines += [f"{cause}: {line}" for line in tasks] or [f"{cause}, and no task's score moved."]
    lines += [f"Withdrawn: {describe(each)}" for each in old.decisions if each not in new.decisions]
    lines += [describe(each) for each in new.decisions if each not in old.decisions]
    lines += [
        f"Policy: {key} = {new.policy[key]}" if key in new.policy else f"Policy: {key} was removed."
        for key in old.policy | new.policy
        if old.policy.get(key) != new.policy.get(key)
    ]
    if old.lateness != new.lateness:
        lines.append(new.lateness)
    if new.passed_over is not None and new.passed_over != old.passed_over:
        lines.append(f"An earlier grading is kept, as the latest gives only {plain(new.passed_over)}.")
    if added := [hold for hold in new.holds if hold not in old.holds]:
        lines.append(f"Now open: {', '.join(added)}.")
    return lines


def describe(decision: Decision) -> str:
    target = decision.target or "the whole"
    what = {
        "score": f"Score of {target}: {decision.value}",
        "adjust": f"Adjustment of {target}: {decision.value}",
        "extension": f"Extension: {decision.value}",
        "attempt": f"The attempt that counts: {decision.value}",
        "submitted": f"Time of submission: {decision.value}",
    }.get(decision.kind, f'Comment on {target}: "{decision.value}"')
    return f"{what} ({decision.source})"


def _cause(old: State, new: State, moved: bool) -> str:
    if old.owner != new.owner:
        return f"The work of {new.owner} now counts"
    work, tests = not is_same_work(old, new), old.suite_digest != new.suite_digest
    if work:
        return "New work and changed tests" if tests else "New work"
    return "The tests changed" if tests else "Graded again" if moved else ""


def _task_changes(old: State, new: State) -> list[str]:
    lines = []
    for id in old.tasks | new.tasks:
        before, after = old.tasks.get(id), new.tasks.get(id)
        if before is None or after is None:
            lines.append(f"{id} {'is new' if after else 'was removed'}.")
        elif (before.score, before.status) != (after.score, after.status):
            lines.append(
                f"{id} {plain(before.score)} -> {plain(after.score)}, {_what_flipped(before, after)}."
            )
    return lines


def _what_flipped(before: Outcome, after: Outcome) -> str:
    if {before.status, after.status} - {"passed", "failed"}:
        return f"was {before.status}, now {after.status}".replace("_", " ")
    broke = [f'"{name}"' for name in after.failed_checks if name not in before.failed_checks]
    mended = [f'"{name}"' for name in before.failed_checks if name not in after.failed_checks]
    parts = [
        f"{words} {', '.join(names)}"
        for words, names in (("now fails", broke), ("no longer fails", mended))
        if names
    ]
    return "; ".join(parts) or "as its checks are worth other points"
