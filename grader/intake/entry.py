"""One student's place in a class, read only when it is asked for."""

import contextlib
import copy
import json
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from ..grades.attempts import Attempt, Attempts
from ..grades.values import parse_time
from ..kit.loader.files import RECORD
from ..kit.loader.findings import Finding
from . import limits, names
from .belongings import bring_along
from .choose import choose
from .code import Code, Wanted, read_code
from .doubts import find_doubts
from .handin import HandIn, Layouts, Upload
from .keeping import keep, restore
from .limits import Unreadable
from .submission import NOTEBOOK, Submission
from .tree import File, is_zip
from .walk import Walk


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
        """Store the files of each attempt in the folder. Return the attempts, the oldest first."""
        for upload in self.hand_in.uploads:
            walk = self._walk([upload])
            upload.attempt.files = keep(walk, folder)
            self._stamp(upload.attempt, walk, [])
        return [copy.copy(upload.attempt) for upload in reversed(self.hand_in.uploads)]

    def as_of(self, student: str, attempts: Attempts, at: int) -> "Entry":
        """One of a student's kept attempts. Files that are in this entry too are read from here."""
        is_own = student == self.student
        here = {upload.attempt.files: upload.items for upload in self.hand_in.uploads if is_own}
        uploads = [
            Upload(here.get(a.files) or restore(attempts.folder, a.files), a) for a in attempts.stack(at)
        ]
        hand_in = HandIn(student, attempts.origin, uploads, self.hand_in.notes if is_own else [])
        return replace(self, student=student, hand_in=hand_in)

    def time(self) -> datetime | None:
        self._stamp(
            attempt := copy.copy(self.hand_in.uploads[0].attempt), self._walk(self.hand_in.uploads), []
        )
        return attempt.time

    def handout(self) -> Handout | None:
        return _handout(self._walk(self.hand_in.uploads))

    def lacks(self) -> set[str] | None:
        """In a hand-in that the kit made, the tasks of which not even a stub is left. None for any other."""
        walk, text = self._walk(self.hand_in.uploads), str(self.read().modules)
        is_zipped = any(is_zip(item) for upload in self.hand_in.uploads for item in upload.items)
        is_zipped |= any(part.startswith("hand-in") for found in walk.code for part in found.path)
        paths = [found.path[-2:] for found in walk.code]
        is_folder = ("exercises", "__init__.py") in paths and all(path[-1] != "conftest.py" for path in paths)
        if not (is_zipped and is_folder) and "kit.check(" not in text:
            return None
        return self.wanted.scored - set(re.findall(r'(?:def +|class +|kit\.check\(")(\w+)', text))

    def _walk(self, uploads: list[Upload]) -> Walk:
        walk = Walk(self.layouts)
        for age, upload in enumerate(uploads):
            walk.add(upload.items, age)
        return walk

    def _stamp(self, attempt: Attempt, walk: Walk, notes: list[str]) -> None:
        # Inside a platform's download, a timestamp.txt can only be the student's own.
        if walk.timestamps and self.hand_in.origin.system == "folder":
            try:
                attempt.time, attempt.zone = read_timestamp(walk.timestamps[0].file)
            except (Unreadable, ValueError):
                name = walk.timestamps[0].shown
                notes.append(
                    f"{name} holds no time of the form 2026-10-05 21:14:03 UTC, so none is recorded."
                )

    def read(self) -> Submission:
        """Read the files. Threads may call this at once; bad content sets `problem` and never raises."""
        attempts = [copy.copy(upload.attempt) for upload in self.hand_in.uploads]
        walk, origin = self._walk(self.hand_in.uploads), copy.deepcopy(self.hand_in.origin)
        choices: list[str] = []
        codes = read_code(walk.code, walk, self.wanted)
        chosen = choose(codes, self.wanted, choices)
        graded, faults = list(chosen.values()), list(map(str, walk.faults))

        notes = list(self.hand_in.notes)
        ages = sorted({code.found.age for code in chosen.values()}) or [0]
        self._stamp(timed := attempts[ages[0]], walk, notes)
        origin.submitted_at, origin.zone, origin.marked_late = timed.time, timed.zone, timed.marked_late
        if len(attempts) > 1:
            used = ", ".join(_describe(len(attempts) - age, attempts[age].time) for age in reversed(ages))
            notes.append(
                f"There are {len(attempts)} attempts. The latest copy of each piece of work counts, "
                f"so the graded files come from {used}."
            )

        empty = [code for code in chosen.values() if code.module and not code.texts[0].strip()]
        notes += [f"{code.found.shown} is empty." for code in empty]

        problem = None
        doubts = find_doubts(walk, codes, graded, self.wanted)
        handout = _handout(walk)
        if handout and handout.part != self.wanted.part and all(each.kind != "other_part" for each in doubts):
            doubts.insert(0, Finding("other_part", detail=names.printable(handout.part, 60)))
        if faults and not any(code.started for code in graded):
            problem = " ".join(["No work could be read.", *_at_most(faults, 3)])
        elif not chosen:
            problem = f"There is no Python code to grade. {_holds(walk)}"
        elif not any(code.module or code.tasks for code in chosen.values()):
            notes.append("No file is named as one of the lesson's, and none defines a task.")
        submission = Submission(
            student=self.student,
            modules={} if problem else _modules(chosen),
            notebook=names.printable(chosen[NOTEBOOK].name) if NOTEBOOK in chosen else "",
            written={id: text for code in graded for id, text in code.written.items()},
            doubts=doubts,
            origin=origin,
            age=ages[0],
            notes=notes + _at_most(faults, limits.NOTES) + _at_most(choices, limits.NOTES),
            problem=problem,
        )
        bring_along(submission, walk, graded, self.wanted)
        del submission.doubts[limits.DOUBTS :]
        return submission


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
    return (
        notes
        if len(notes) <= count
        else [*notes[:count], f"There are {len(notes) - count:,} more like these."]
    )


def _holds(walk: Walk) -> str:
    files = [*(found.shown for found in walk.code[:6]), *(found.shown for found in walk.others[:6])]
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
    records = [found for found in walk.others if found.path[-1] == RECORD]
    for found in records[:1] or [found for found in walk.code if names.is_notebook(found.path[-1])][:3]:
        with contextlib.suppress(Unreadable, ValueError, RecursionError, msgspec.DecodeError):
            text = found.file.read(limits.NOTEBOOK_BYTES).decode("utf-8-sig")
            start = 0 if records else text.rindex('"hand-in":') + len('"hand-in":')
            return msgspec.convert(json.JSONDecoder().raw_decode(text[start:].lstrip())[0], Handout)
    return None
