"""The output folder as grading sees it: what is stored already, and the one way to store more."""

import contextlib
import hashlib
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from ..errors import InputError
from ..files import write_atomically
from .folder import Folder
from .history import History
from .results import FORMAT, Origin, Result, is_same_work, own_folder, read_result, result_files, write_result
from .unfinished import Journal

_ENTRIES = ".entries.json"


class Stored(msgspec.Struct, frozen=True):
    """What a rerun needs to know of a result."""

    submission_digest: str
    suite_digest: str
    options: list[str]
    grader_error: bool
    student: str
    origin: Origin
    intake_notes: list[str]


class _Heading(msgspec.Struct):
    """What a result of any format is expected to keep."""

    format: int = FORMAT
    lesson: object = ""
    part: object = ""


class Store:
    """Refuses a folder whose results must not be overwritten. The caller holds the folder's lock."""

    def __init__(self, out: Path, lesson: str, part: str, students: Collection[str]) -> None:
        self.out = out
        self.dropped = set(result_files(out, "dropped"))
        # A damaged result is left out, so that its student is graded again.
        self.stored: dict[str, Stored] = {}
        self._files = result_files(out)
        self._journal, self._history = Journal(out), History(out)
        for student, path in self._files.items():
            try:
                self.stored[student] = _read(path, lesson, part)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                if student not in students:
                    raise InputError(
                        f"{path} is not a result file ({error}), and the class has no {student} to grade. "
                        "Move it away."
                    ) from None
        # For each student, a digest of their entry's fingerprint together with the result that it gave.
        self._known: dict[str, str] = {}
        with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
            self._known = msgspec.json.decode((out / _ENTRIES).read_bytes(), type=dict[str, str])
        self._fingerprints: dict[str, str] = {}
        # As a run that was stopped left them.
        self.unfinished = self._journal.path.exists()
        self.owed, self.forced = self._journal.owed, self._journal.forced

    def refuse_a_slip(self, students: Collection[str], options: Sequence[str], suite_digest: str) -> None:
        """Stop a rerun that would mix two classes, or quietly regrade one on other terms."""
        if self.stored and (self.dropped | self.stored.keys()).isdisjoint(students):
            raise InputError(
                f"{self.out} holds results of other students, such as {min(self.stored)}, and none of these. "
                "Give --out another folder, or add these students to it with --force."
            )
        named = {option.split()[0] for option in options}
        for stored in (self.stored[student] for student in sorted(self.stored.keys() & students)):
            forgotten = [option for option in stored.options if option.split()[0] not in named]
            if forgotten and stored.suite_digest != suite_digest:
                raise InputError(
                    f"{self.out} was graded with {' and '.join(forgotten)}, which this command leaves out. "
                    "Give the same again, or add --force to grade everyone without."
                )

    def has_seen(self, student: str, fingerprint: str | None) -> bool:
        """Whether the stored result was made from, or checked against, an entry with this fingerprint."""
        if fingerprint is None:
            return False
        self._fingerprints[student] = fingerprint
        return student in self.stored and self._known.get(student) == _pair(fingerprint, self.stored[student])

    def read(self, student: str) -> Result:
        return read_result(self._files[student])

    def begin(self, students: Iterable[str], forced: bool) -> None:
        """Note who is still to be graded. Reports and exports are refused until `finish`."""
        self._journal.begin(students, forced)

    def put(self, result: Result, attachments: Mapping[str, bytes]) -> None:
        """Store a new grading. A stop at any moment leaves either the old result or the new."""
        student = result.student
        if student in self.stored:
            old = self.read(student)
            # The grade that the new result ends must be on record first; the reports record the new one.
            self._history.record(self._folder.grade(student))
            self._history.keep(student, old, result)
            same = is_same_work(old, result)
            result.overrides_before = old.overrides_before if same else self._folder.rulings(student)
        self.attach(student, attachments)
        write_result(self.out, result)
        self._note(student, _stored(result))
        if self._journal.path.exists():
            self._journal.tick(student)

    def refresh(self, student: str, origin: Origin, notes: list[str]) -> None:
        """Bring up to date what does not bear on the tests' score. It writes only if something differs."""
        stored = self.stored[student]
        if (stored.student, stored.origin, stored.intake_notes) != (student, origin, notes):
            result = self.read(student)
            result.student, result.origin, result.intake_notes = student, origin, notes
            write_result(self.out, result)
            stored = _stored(result)
        self._note(student, stored)

    def attach(self, student: str, attachments: Mapping[str, bytes]) -> None:
        place = own_folder(self.out / "attachments", student)
        shutil.rmtree(place, ignore_errors=True)
        for name, content in attachments.items():
            if not (place / name).resolve().is_relative_to(place.resolve()):
                raise InputError(f"The attachment {name!r} of {student} has a name that leaves its folder.")
            write_atomically(place / name, content)

    def finish(self) -> None:
        path, content = self.out / _ENTRIES, msgspec.json.encode(self._known, order="sorted")
        if self._known and (not path.exists() or path.read_bytes() != content):
            write_atomically(path, content)
        self._journal.finish()

    def _note(self, student: str, stored: Stored) -> None:
        if student in self._fingerprints:
            self._known[student] = _pair(self._fingerprints[student], stored)

    @cached_property
    def _folder(self) -> Folder:
        return Folder(self.out)


def _read(path: Path, lesson: str, part: str) -> Stored:
    content = path.read_bytes()
    try:
        result = msgspec.json.decode(content, type=Result)
    except msgspec.ValidationError:
        _check_heading(path, msgspec.json.decode(content, type=_Heading), lesson, part)
        raise
    _check_heading(path, result, lesson, part)
    return _stored(result)


def _pair(fingerprint: str, stored: Stored) -> str:
    return hashlib.sha256(msgspec.json.encode([fingerprint, stored])).hexdigest()[:32]


def _stored(result: Result) -> Stored:
    return Stored(
        result.submission_digest,
        result.suite_digest,
        result.options,
        result.has("grader_error"),
        result.student,
        result.origin,
        result.intake_notes,
    )


def _check_heading(path: Path, heading: _Heading | Result, lesson: str, part: str) -> None:
    if heading.format > FORMAT:
        raise InputError(
            f"{path} was written by a newer grader (format {heading.format}). "
            "Upgrade this one, or give --out another folder."
        )
    if heading.lesson and heading.lesson != lesson:
        raise InputError(
            f"{path} is a result of the lesson {heading.lesson!r}, not {lesson!r}. "
            "Give --out another folder, or name that lesson with --lesson."
        )
    if heading.part != part:
        found, wanted = (
            f"the part {name!r}" if name else "the default part" for name in (heading.part, part)
        )
        remedy = f"give --part {heading.part}" if heading.part else "leave --part out"
        raise InputError(
            f"{path} is a result of {found}, not {wanted}. Give --out another folder, or {remedy}."
        )
