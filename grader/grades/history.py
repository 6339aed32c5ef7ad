"""history/STUDENT/: every state that a grade has been in, why it moved, and the earlier results."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..files import write_atomically
from .arithmetic import Grade
from .migration import is_same_work
from .policy import as_written
from .results import Result, Status, add_to_log, own_folder, read_log
from .values import count, describe_span, describe_time, hundredths, plain, signed


class Outcome(msgspec.Struct, omit_defaults=True):
    """What the tests made of one task."""

    score: float
    status: Status
    failed_checks: list[str] = []


class Decision(msgspec.Struct, frozen=True):
    """An override or a mark that applied. It has no line, as moving a row changes nothing."""

    kind: str
    target: str
    value: str
    source: str


class State(msgspec.Struct, kw_only=True, omit_defaults=True):
    so_far: float
    maximum: float
    holds: list[str] = []
    excused: bool = False
    dropped: bool = False
    # These describe the latest grading, even where an earlier one is kept.
    owner: str
    submission_digest: str
    suite_digest: str
    tasks: dict[str, Outcome]
    lateness: str
    percent_late: float = 0
    # The score of the latest grading, where an earlier one is kept for being higher.
    passed_over: float | None = None
    decisions: list[Decision] = []
    policy: dict[str, str] = {}


class Entry(msgspec.Struct):
    # One round is all that changed between two finished sets of reports.
    round: int
    at: datetime
    state: State


class History:
    def __init__(self, out: Path) -> None:
        self._place = out / "history"
        self._counter = self._place / ".round"
        text = self._counter.read_text("ascii", "replace").strip() if self._counter.exists() else ""
        # If the counter is lost, the entries still say how far it had come.
        logs = () if text.isdecimal() else self._place.glob("*/grades.jsonl")
        rounds = (entry.round for log in logs for entry in self.entries(log.parent.name))
        self.round = 1 + (int(text) if text.isdecimal() else max(rounds, default=0))
        self._is_counted = text.isdecimal()

    def entries(self, student: str) -> list[Entry]:
        remedy = "Restore it, or move it away to start this history afresh."
        return read_log(self._log(student), Entry, remedy)

    def record(self, grade: Grade, dropped: bool = False) -> list[Entry]:
        """Add the grade if it has changed, so that a second run doubles nothing. Return the whole history."""
        student, state = grade.result.student, state_of(grade, dropped)
        entries = self.entries(student)
        if not entries or entries[-1].state != state:
            if not self._is_counted:
                write_atomically(self._counter, f"{self.round - 1}\n")
                self._is_counted = True
            entries.append(Entry(self.round, datetime.now(UTC).replace(microsecond=0), state))
            add_to_log(self._log(student), entries[-1:])
        return entries

    def end_round(self) -> None:
        write_atomically(self._counter, f"{self.round}\n")

    def keep(self, student: str, old: Result, files: Mapping[str, bytes], new: Result | None = None) -> None:
        """Keep a result that is not the latest, unless a `new` one says the same of the same work."""
        if new is None or _facts(old) != _facts(new):
            place, name = own_folder(self._place, student), hashlib.sha256(_facts(old)).hexdigest()[:16]
            # Its attachments are part of the words that a mark belongs to.
            old.attachments_in = hashlib.sha256(msgspec.json.encode(dict(files))).hexdigest()[:16]
            for file, content in files.items():
                write_atomically(place / old.attachments_in / file, content)
            write_atomically(place / f"{name}.json", old.to_json())

    def _log(self, student: str) -> Path:
        return own_folder(self._place, student) / "grades.jsonl"


def _facts(result: Result) -> bytes:
    verdicts = [(task.id, task.status, float(task.score)) for task in result.tasks]
    return msgspec.json.encode([result.attempt, result.submission_digest, verdicts])


def state_of(grade: Grade, dropped: bool = False) -> State:
    latest = grade.passed_over or grade
    failed = {task.id: [each.name for each in task.checks if not each.passed] for task in latest.result.tasks}
    return State(
        so_far=grade.so_far,
        maximum=grade.maximum,
        holds=grade.holds,
        excused=grade.excused,
        dropped=dropped,
        owner=grade.owner,
        submission_digest=latest.result.submission_digest,
        suite_digest=latest.result.suite_digest,
        tasks={task.id: Outcome(task.score, task.status, failed[task.id]) for task in latest.result.tasks},
        lateness=latest.lateness.account,
        percent_late=latest.lateness.percent,
        passed_over=latest.so_far if grade.passed_over else None,
        decisions=[
            Decision(kind, target, _spell(kind, getattr(row, kind)), row.source)
            for kind, target, row in sorted(grade.applied, key=lambda each: each[:2])
        ],
        policy=as_written(grade.policy),
    )


def _spell(kind: str, value: str | float | datetime | timedelta) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, datetime):
        return describe_time(value)
    if isinstance(value, timedelta):
        return describe_span(value)
    return signed(value) if kind == "adjust" else plain(value)


class Move(NamedTuple):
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
    parts = [f"{up} up, {down} down"] if up or down else []
    return ", ".join([*parts, f"{level} with the same sum"] if level else parts)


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
            scores = f"{plain(before.score)} -> {plain(after.score)}"
            lines.append(f"{id} {scores}, {_what_flipped(before, after)}.")
    return lines


def _what_flipped(before: Outcome, after: Outcome) -> str:
    if {before.status, after.status} - {"passed", "failed"}:
        return f"was {before.status}, now {after.status}".replace("_", " ")
    flipped = {
        "now fails": [name for name in after.failed_checks if name not in before.failed_checks],
        "no longer fails": [name for name in before.failed_checks if name not in after.failed_checks],
    }
    parts = [f"{how} " + ", ".join(map('"{}"'.format, names)) for how, names in flipped.items() if names]
    return "; ".join(parts) or "as its checks are worth other points"
