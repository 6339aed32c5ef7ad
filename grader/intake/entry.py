"""One student's place in a class, read only when it is asked for."""

import copy
import re
from dataclasses import dataclass
from datetime import UTC, datetime

from ..grades.results import Origin
from . import limits
from .choose import choose
from .code import Wanted, read_code
from .handin import HandIn
from .limits import Unreadable
from .submission import Submission
from .walk import Found, Walk


@dataclass(frozen=True)
class Entry:
    student: str
    _hand_in: HandIn
    _wanted: Wanted

    def read(self) -> Submission:
        """Read the files. Threads may call this at once; bad content sets `problem` and never raises."""
        attempts, origin = self._hand_in.attempts, copy.deepcopy(self._hand_in.origin)
        walk, choices = Walk(), list[str]()
        for age, attempt in enumerate(attempts):
            walk.add(attempt.items, age)
        chosen = choose(read_code(walk, self._wanted), self._wanted, choices)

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
        if walk.faults and not any(code.started for code in chosen.values()):
            problem = " ".join(["No work could be read.", *_at_most(walk.faults, 3)])
        elif not chosen:
            problem = f"There is no Python code to grade. {_holds(walk)}"
        elif not any(code.module or code.tasks for code in chosen.values()):
            notes.append("No file is named as one of the lesson's, and none defines a task.")
        return Submission(
            student=self.student,
            modules={} if problem else {name: code.pieces for name, code in chosen.items()},
            origin=origin,
            notes=notes + _at_most(walk.faults, limits.NOTES) + _at_most(choices, limits.NOTES),
            problem=problem,
        )


def _describe(number: int, time: datetime | None) -> str:
    return f"attempt {number}" + (f" ({time.isoformat(' ', 'minutes')})" if time else "")


def _at_most(notes: list[str], count: int) -> list[str]:
    return (
        notes
        if len(notes) <= count
        else [*notes[:count], f"There are {len(notes) - count:,} more like these."]
    )


def _holds(walk: Walk) -> str:
    files = [*(found.shown for found in walk.code[:6]), *walk.others]
    if not files:
        return "The entry is empty, or holds only hidden files and libraries."
    return f"The entry holds {', '.join(files[:5])}{' and more' if len(files) > 5 else ''}."


def _stamp(origin: Origin, found: Found, notes: list[str]) -> None:
    try:
        text = found.file.read(1024).decode("utf-8-sig").strip()
        time = datetime.fromisoformat(re.sub(r" ?(?:UTC|GMT)$| (?=[+-]\d)", "", text))
    except (Unreadable, ValueError):
        notes.append(f"{found.shown} holds no time of the form 2026-10-05 21:14:03 UTC, so none is recorded.")
    else:
        origin.submitted_at = (
            time.astimezone(UTC) if time.tzinfo and 1 < time.year < 9999 else time.replace(tzinfo=UTC)
        )
