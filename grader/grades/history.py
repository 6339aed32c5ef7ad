"""history/STUDENT/: every state that a grade has been in, and the results that were replaced."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from ..files import write_atomically
from .arithmetic import Grade
from .policy import as_written
from .results import Result, Status, add_to_log, own_folder, read_log
from .values import describe_span, describe_time, plain, signed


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
