"""The result file: one for each student, and the only thing that reports and exports read."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from ..errors import InputError
from ..files import write_atomically
from ..kit.checks.account import Account
from .values import alphabetical

FORMAT = 1
T = TypeVar("T")

Status = Literal["passed", "failed", "not_started", "needs_review", "grader_error"]
UNSETTLED: tuple[Status, ...] = ("needs_review", "grader_error")


class Origin(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Who handed a submission in and when, as far as the download says."""

    system: str = "folder"
    entry: str = ""
    name: str = ""
    # Identifiers to match against a roster, by kind: "id", "username", "email", "sid".
    ids: dict[str, str] = {}
    # Further members of a group, each with a "name" and identifiers.
    partners: list[dict[str, str]] = []
    # Without a zone where the download gives none.
    submitted_at: datetime | None = None
    # An abbreviation such as CEST that stood beside that time. Only the course's zone can say what it means.
    zone: str = ""
    marked_late: bool | None = None


class CheckResult(msgspec.Struct):
    name: str
    passed: bool
    score: float
    max_score: float


class Line(msgspec.Struct, omit_defaults=True):
    """A place in the student's own file, counted from 1. In a notebook, `line` is counted in its cell."""

    file: str
    line: int
    cell: int | None = None


class TaskResult(msgspec.Struct, kw_only=True):
    id: str
    status: Status
    score: float
    max_score: float
    # For the student: preformatted text, cut down to the instructor's feedback level.
    message: str = ""
    mistake: str | None = None
    # For the instructor alone: all that is known of the failure, whatever the level.
    detail: str = ""
    # For the instructor too: the exception or the want that it failed with, by which a class is grouped.
    error: str = ""
    checks: list[CheckResult] = []
    # Failed tasks that the reference stood in for while this one was graded.
    stand_ins: list[str] = []
    # Where the fault is: two places at most, and none when unsure.
    lines: list[Line] = []
    # Identifies all that this verdict depends on. A regrade keeps a verdict whose key is unchanged.
    key: str = ""
    # The fields that `message` is made from, cut down alike. None where the message is all there is.
    account: Account | None = None
    # The same for `detail`.
    full_account: Account | None = None

    @property
    def words(self) -> str:
        """The student's own answer, where that is a text which the tests left to a person."""
        return self.detail if self.status == "needs_review" and not (self.checks or self.full_account) else ""


class Explanation(msgspec.Struct):
    """A student's own words, which only an instructor can give points to."""

    id: str
    text: str
    manual_points: float = 0
    # What the student's own run of the experiment printed: empty if none came, None if there is none to run.
    table: str | None = None


class Result(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    student: str
    score: float
    max_score: float
    tasks: list[TaskResult]
    lesson: str = ""
    # Empty for the lesson's default part.
    part: str = ""
    title: str = ""
    feedback: Literal["score", "diagnosis", "input"] = "input"
    explanations: list[Explanation] = []
    origin: Origin = msgspec.field(default_factory=Origin)
    # Why the entry could not be read at all.
    problem: str | None = None
    # Why a person should look at this submission. Empty for a clean one, right or wrong.
    attention: list[str] = []
    # The tasks and explanations that each of those sentences is about, if it is about any.
    attention_on: dict[str, list[str]] = {}
    # The names of files for a person to open, such as a scanned proof.
    attachments: list[str] = []
    # Once this is not the latest result: the folder in the student's history that holds them.
    attachments_in: str = ""
    intake_notes: list[str] = []
    # Top-level statements that were skipped, and syntax errors.
    load_notes: list[str] = []
    confinement: str = ""
    # The submission's modules, for the feedback page and the search for similar work.
    code: dict[str, list[tuple[str, str]]] = {}
    submission_digest: str = ""
    # A rerun grades again only when one of these two has changed: the files, or all else that counts.
    attempt: str = ""
    suite_digest: str = ""
    # How many attempts back lies the latest one that supplied a graded file.
    age: int = 0
    # The scores that overrides.csv gave to answers which this work has changed.
    overrides_before: list[str] = []

    def has(self, *statuses: Status) -> bool:
        return any(task.status in statuses for task in self.tasks)

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"


class _Verdict(msgspec.Struct):
    status: str = ""


class Heading(msgspec.Struct):
    """What is quick to read of a result, and what one of any format is expected to keep."""

    format: int = FORMAT
    lesson: str = ""
    part: str = ""
    submission_digest: str = ""
    attempt: str = ""
    suite_digest: str = ""
    origin: Origin = msgspec.field(default_factory=Origin)
    tasks: list[_Verdict] | dict[str, object] = []
    # The options that an earlier release was given. Now the folder's settings hold them.
    options: list[str] = []

    @property
    def has_failed(self) -> bool:
        return any(getattr(task, "status", "") == "grader_error" for task in self.tasks)


def result_path(out: Path, student: str) -> Path:
    return out / "results" / f"{student}.json"


def own_folder(place: Path, student: str) -> Path:
    return place / (student if student.strip(".") else f"_{student}")


def attachments_of(out: Path, student: str, result: Result) -> list[Path]:
    place = own_folder(out / ("history" if result.attachments_in else "attachments"), student)
    return [path for name in result.attachments if (path := place / result.attachments_in / name).is_file()]


def stored_name(name: str) -> str:
    """The names are UTF-8 whatever the locale says."""
    return os.fsencode(name).decode(errors="replace")


def result_files(out: Path, within: str = "results") -> dict[str, Path]:
    """Each student's result file, in alphabetical order."""
    # macOS leaves a ._ twin beside each file that it copies to another kind of disk.
    paths = (path for path in (out / within).glob("*.json") if not path.name.startswith("._"))
    files = {stored_name(path.stem): path for path in paths}
    return {name: files[name] for name in alphabetical(files)}


def write_result(out: Path, result: Result) -> None:
    write_atomically(result_path(out, result.student), result.to_json())


def read_result(path: Path) -> Result:
    result = read_fields(path, Result)
    refuse_newer(path, result.format)
    return result


def refuse_newer(path: Path, format: int, known: int = FORMAT) -> None:
    if format > known:
        raise InputError(f"{path} was written by a newer grader (format {format}). Upgrade this one.")


def read_fields(path: Path, fields: type[T]) -> T:
    """Read those fields of a result file that a struct names."""
    with decoding(path, "Grade again to rewrite it.", "is not a result file"):
        return msgspec.json.decode(path.read_bytes(), type=fields)


def read_json(path: Path, kind: type[T], remedy: str) -> T | None:
    with decoding(path, remedy):
        return msgspec.json.decode(path.read_bytes(), type=kind) if path.exists() else None


def read_log(path: Path, kind: Any, remedy: str) -> list[Any]:
    with decoding(path, remedy):
        return msgspec.json.Decoder(kind).decode_lines(path.read_bytes()) if path.exists() else []


def add_to_log(path: Path, entries: Iterable[object]) -> None:
    """The file is swapped in whole, so a stop at any moment tears nothing."""
    before = path.read_bytes() if path.exists() else b""
    write_atomically(path, before + msgspec.json.Encoder().encode_lines(entries))


@contextlib.contextmanager
def decoding(path: Path, remedy: str, fault: str = "is damaged") -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} {fault} ({error}). {remedy}") from None
