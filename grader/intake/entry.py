"""One student's place in a class, read only when it is asked for."""

import copy
import re
from dataclasses import dataclass
from datetime import UTC, datetime

from ..grades.results import Origin
from . import limits, names
from .belongings import bring_along
from .choose import choose
from .code import Code, Wanted, read_code
from .doubts import find_doubts
from .fingerprint import fingerprint
from .handin import HandIn
from .limits import Unreadable
from .submission import NOTEBOOK, Submission
from .walk import Found, Walk


@dataclass(frozen=True)
class Entry:
    student: str
    _hand_in: HandIn
    _wanted: Wanted

    def fingerprint(self) -> str | None:
        return fingerprint(self._hand_in)

    def read(self) -> Submission:
        """Read the files. Threads may call this at once; bad content sets `problem` and never raises."""
        attempts, origin = self._hand_in.attempts, copy.deepcopy(self._hand_in.origin)
        walk, choices = Walk(), list[str]()
        for age, attempt in enumerate(attempts):
            walk.add(attempt.items, age)
        codes = read_code(walk.code, walk, self._wanted)
        chosen = choose(codes, self._wanted, choices)
        graded, faults = list(chosen.values()), list(map(str, walk.faults))

        notes = list(self._hand_in.notes)
        ages = sorted({code.found.age for code in chosen.values()}) or [0]
        origin.submitted_at = attempts[ages[0]].time
        if len(attempts) > 1:
            used = ", ".join(_describe(len(attempts) - age, attempts[age].time) for age in reversed(ages))
            notes.append(
                f"There are {len(attempts)} attempts. The latest copy of each piece of work counts, "
                f"so the graded files come from {used}."
            )
        # Inside an LMS's download, a timestamp.txt can only be the student's own.
        if walk.timestamps and origin.system == "folder":
            _stamp(origin, walk.timestamps[0], notes)

        empty = [code for code in chosen.values() if code.module and not code.texts[0].strip()]
        notes += [f"{code.found.shown} is empty." for code in empty]

        problem = None
        doubts = find_doubts(walk, codes, graded, self._wanted)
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
            doubts=doubts,
            origin=origin,
            notes=notes + _at_most(faults, limits.NOTES) + _at_most(choices, limits.NOTES),
            problem=problem,
        )
        bring_along(submission, walk, graded, self._wanted)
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


def _stamp(origin: Origin, found: Found, notes: list[str]) -> None:
    try:
        text = found.file.read(1024).decode("utf-8-sig").strip()
        zone = re.search(r"(?: (?!UTC|GMT|[AP]M)[A-Z]{2,5})?$", text.upper())[0]  # type: ignore[index]
        time = datetime.fromisoformat(
            re.sub(r" ?(?:UTC|GMT)$| (?=[+-]\d)", "", text[: len(text) - len(zone)])
        )
    except (Unreadable, ValueError):
        notes.append(f"{found.shown} holds no time of the form 2026-10-05 21:14:03 UTC, so none is recorded.")
        return
    if zone and not time.tzinfo:
        # Abbreviations are ambiguous, so the course's own time zone has to say what this one means.
        origin.submitted_at, origin.zone = time, zone.strip()
    elif time.tzinfo and 1 < time.year < 9999:
        origin.submitted_at = time.astimezone(UTC)
    else:
        origin.submitted_at = time.replace(tzinfo=UTC)
