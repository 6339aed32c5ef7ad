"""One student's place in a class, read only when it is asked for."""

import contextlib
import copy
import hashlib
import json
import re
import zipfile
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from ..files import replacing
from ..grades.attempts import Attempt, Attempts
from ..grades.values import parse_time
from ..kit.loader.files import ATTACHMENT_BYTES, DATA_BYTES, RECORD
from ..kit.loader.findings import Finding
from ..kit.loader.outline import NOTEBOOK
from . import limits, names
from .belongings import bring_along
from .choose import Choice
from .code import Code, read_code
from .doubts import find_doubts
from .handin import HandIn, Layouts, Upload
from .limits import Unreadable
from .submission import Submission
from .tree import Archive, File, Item, Refused, is_zip, on_disk
from .walk import Walk
from .wanted import Wanted

# In a kept attempt: what was not read, and why. As a hidden file, it is never taken for the student's.
_UNREAD = ".unread.json"


class Handout(msgspec.Struct):
    """What a hand-in says that it was written for."""

    lesson: str
    part: str = ""
    points: dict[str, float] = {}


@dataclass(frozen=True)
class Entry:
    student: str
    hand_in: HandIn
    wanted: Wanted
    layouts: Layouts = ()

    def keep(self, folder: Path) -> list[Attempt]:
        """Store each attempt's files in the folder. Return the attempts, the oldest first."""
        for upload in self.hand_in.uploads:
            walk = Walk([upload.items], self.layouts)
            upload.attempt.files = _store(walk, folder)
            self._stamp(upload.attempt, walk)
        return [copy.copy(upload.attempt) for upload in reversed(self.hand_in.uploads)]

    def as_of(self, student: str, attempts: Attempts, at: int) -> "Entry":
        """One of a student's kept attempts. Files that are in this entry too are read from here."""
        is_own = student == self.student
        here = {upload.attempt.files: upload.items for upload in self.hand_in.uploads if is_own}
        stack = attempts.stack(at)
        uploads = [Upload(here.get(a.files) or _restore(attempts.folder, a.files), a) for a in stack]
        hand_in = HandIn(student, attempts.origin, uploads, self.hand_in.notes if is_own else [])
        return replace(self, student=student, hand_in=hand_in)

    def time(self) -> datetime | None:
        self._stamp(attempt := copy.copy(self.hand_in.uploads[0].attempt), self._walk())
        return attempt.time

    def handout(self) -> Handout | None:
        return _handout(self._walk())

    def lacks(self) -> set[str] | None:
        """In a hand-in that the kit made, the tasks of which not even a stub is left. None for any other."""
        walk, text = self._walk(), str(self.read().modules)
        is_zipped = any(is_zip(item) for upload in self.hand_in.uploads for item in upload.items)
        is_zipped |= any(part.startswith("hand-in") for found in walk.code for part in found.path)
        paths = [found.path[-2:] for found in walk.code]
        is_folder = ("exercises", "__init__.py") in paths and all(path[-1] != "conftest.py" for path in paths)
        if not (is_zipped and is_folder) and "kit.check(" not in text:
            return None
        return self.wanted.scored - set(re.findall(r'(?:def +|class +|kit\.check\(")(\w+)', text))

    def _walk(self) -> Walk:
        return Walk([upload.items for upload in self.hand_in.uploads], self.layouts)

    def _stamp(self, attempt: Attempt, walk: Walk) -> list[str]:
        """Set an attempt's time from its timestamp.txt. Return a note if that holds none."""
        # Inside a platform's download, a timestamp.txt can only be the student's own.
        for found in walk.timestamps[:1] if self.hand_in.origin.system == "folder" else []:
            try:
                attempt.time, attempt.zone = read_timestamp(found.file)
            except (Unreadable, ValueError):
                return [
                    f"{found.shown} holds no time of the form 2026-10-05 21:14:03 UTC, so none is recorded."
                ]
        return []

    def read(self) -> Submission:
        """Read the files. Threads may call this at once; bad content sets `problem` and never raises."""
        walk = self._walk()
        codes = read_code(walk.code, walk, self.wanted)
        choice = Choice(codes, self.wanted)
        graded, faults = list(choice.chosen.values()), list(map(str, walk.faults))
        submission = Submission(
            student=self.student,
            notebook=names.printable(choice.chosen[NOTEBOOK].name) if NOTEBOOK in choice.chosen else "",
            written={id: text for code in graded for id, text in code.written.items()},
            doubts=list(find_doubts(walk, codes, graded, self.wanted)),
            origin=copy.deepcopy(self.hand_in.origin),
            notes=list(self.hand_in.notes),
        )
        self._date(submission, walk, sorted({code.age for code in graded}) or [0])
        submission.notes += [
            f"{code.shown} is empty." for code in graded if code.module and not code.text.strip()
        ]
        if faults and not any(code.started for code in graded):
            submission.problem = " ".join(["No work could be read.", *_at_most(faults, 3)])
        elif not graded:
            submission.problem = f"There is no Python code to grade. {_holds(walk)}"
        else:
            submission.modules = _modules(choice.chosen)
            if not any(code.module or code.tasks for code in graded):
                submission.notes.append("No file is named as one of the lesson's, and none defines a task.")
        submission.notes += _at_most(faults, limits.NOTES) + _at_most(choice.notes, limits.NOTES)
        is_doubted = any(doubt.kind == "other_part" for doubt in submission.doubts)
        if (handout := _handout(walk)) and handout.part != self.wanted.part and not is_doubted:
            submission.doubts.insert(0, Finding("other_part", detail=names.printable(handout.part, 60)))
        bring_along(submission, walk, graded, self.wanted)
        del submission.doubts[limits.DOUBTS :]
        return submission

    def _date(self, submission: Submission, walk: Walk, ages: list[int]) -> None:
        """Give it the time of the latest attempt that supplied a graded file."""
        attempts, origin = [copy.copy(upload.attempt) for upload in self.hand_in.uploads], submission.origin
        submission.age, timed = ages[0], attempts[ages[0]]
        submission.notes += self._stamp(timed, walk)
        origin.submitted_at, origin.zone, origin.marked_late = timed.time, timed.zone, timed.marked_late
        if len(attempts) > 1:
            used = ", ".join(_describe(len(attempts) - age, attempts[age].time) for age in reversed(ages))
            submission.notes.append(
                f"There are {len(attempts)} attempts. The latest copy of each piece of work counts, "
                f"so the graded files come from {used}."
            )


def _modules(chosen: dict[str, Code]) -> dict[str, list[tuple[str, str]]]:
    """Add the helpers that notebooks write with `%%writefile`, unless those files were handed in too."""
    modules = {name: code.pieces for name, code in chosen.items()}
    for path, text in (pair for code in chosen.values() for pair in code.writes.items()):
        parts = path.removesuffix(".py").split("/")
        if path.endswith(".py") and all(map(str.isidentifier, parts)) and not path.startswith(NOTEBOOK):
            modules.setdefault(".".join(parts[parts[0] in names.PACKAGES :]), [(path, text)])
    return modules


def _describe(number: int, time: datetime | None) -> str:
    return f"attempt {number}" + (f" ({time.isoformat(' ', 'minutes')})" if time else "")


def _at_most(notes: list[str], count: int) -> list[str]:
    return notes[:count] + [f"There are {len(notes) - count:,} more like these."] * (len(notes) > count)


def _holds(walk: Walk) -> str:
    files = [found.shown for found in walk.code[:6] + walk.others[:6]]
    if not files:
        return "The entry is empty, or holds only hidden files and libraries."
    return f"The entry holds {', '.join(files[:5])}{' and more' if len(files) > 5 else ''}."


def read_timestamp(file: File) -> tuple[datetime, str]:
    """The time, and any abbreviation beside it. Only the course's own zone can say what that means."""
    text = file.read(1024).decode("utf-8-sig").strip()
    zone = "".join(re.findall(r" (?!UTC|GMT|[AP]M)[A-Z]{2,5}$", text.upper()))
    time = parse_time(text[: len(text) - len(zone)])
    if zone and not time.tzinfo:
        return time, zone.strip()
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC), ""


def _handout(walk: Walk) -> Handout | None:
    """It is a file in a folder or a zip, and in a notebook it is metadata."""
    records = [found for found in walk.others if found.name == RECORD]
    for found in records[:1] or [found for found in walk.code if names.is_notebook(found.name)][:3]:
        with contextlib.suppress(Unreadable, ValueError, RecursionError, msgspec.DecodeError):
            text = found.file.read(limits.NOTEBOOK_BYTES).decode("utf-8-sig")
            start = 0 if records else text.rindex('"hand-in":') + len('"hand-in":')
            return msgspec.convert(json.JSONDecoder().raw_decode(text[start:].lstrip())[0], Handout)
    return None


def _store(walk: Walk, folder: Path) -> str:
    """Zip all that intake could take from a walk, and return the digest that names it."""
    files, unread = {}, [(fault.where, fault.detail) for fault in walk.faults]
    others = [found for found in walk.others if not is_zip(found.file)][: limits.OTHER_FILES]
    groups = [(walk.code + walk.saved, limits.READ_BYTES), (others, DATA_BYTES + ATTACHMENT_BYTES)]
    for group, room in groups:
        for found in group:
            try:
                files["/".join(found.path)] = content = found.file.read(min(room, limits.NOTEBOOK_BYTES))
                room -= len(content)
            except Unreadable as error:
                unread.append(("/".join(found.path), str(error)))
    files[_UNREAD] = json.dumps(unread).encode()
    digests = ascii(sorted((name, hashlib.sha256(content).hexdigest()) for name, content in files.items()))
    digest = hashlib.sha256(digests.encode()).hexdigest()[:16]
    if not (path := folder / f"{digest}.zip").exists():
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            for name, content in files.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return digest


def _restore(folder: Path, digest: str) -> list[Item]:
    try:
        if not isinstance(file := on_disk(folder / f"{digest}.zip"), File):
            raise Unreadable("it is missing")
        items = Archive(file, limits.MEMBERS, limits.INNER_ZIP_BYTES).children()
        listing = next(item for item in items if item.name == _UNREAD and isinstance(item, File))
        unread = [Refused(name, cause) for name, cause in json.loads(listing.read(limits.METADATA_BYTES))]
    except Unreadable as error:
        return [Refused("The kept copy of this attempt", str(error))]
    return [*(item for item in items if item is not listing), *unread]
