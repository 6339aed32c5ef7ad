"""UNFINISHED.txt: what a run still owes. It stands from the first new result until the reports are whole."""

import contextlib
import json
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from ..files import write_atomically

FILE = "UNFINISHED.txt"
_HEADING = (
    "# `grader grade` is running here, or was stopped. Run the same command again to finish.\n"
    "# Until then, grades.csv, report.html and feedback/ are out of date.\n"
)


class Journal:
    def __init__(self, out: Path) -> None:
        self.path = out / FILE
        # Both as an earlier run left them.
        self.owed: set[str] = set()
        self.forced = False
        text = self.path.read_text("utf-8", "replace") if self.path.exists() else ""
        for line in text.splitlines():
            word, _, student = line.partition(" ")
            self.forced |= word == "forced"
            # A line that was cut short only has its student graded once more.
            with contextlib.suppress(ValueError):
                if word in ("todo", "done"):
                    (self.owed.add if word == "todo" else self.owed.discard)(str(json.loads(student)))

    def begin(self, students: Iterable[str], forced: bool) -> None:
        lines = [_HEADING, "forced\n" * forced, *(f"todo {json.dumps(name)}\n" for name in students)]
        write_atomically(self.path, "".join(lines))

    def tick(self, student: str) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(f"done {json.dumps(student)}\n")

    def finish(self) -> None:
        self.path.unlink(missing_ok=True)


def require_finished(out: Path) -> None:
    if (out / FILE).exists():
        raise InputError(
            f"Grading into {out} has not finished, so results are missing or out of date. Let it end, or run "
            f"the same `grader grade` again. To use the results as they are, delete {out / FILE}."
        )
