"""An output folder, read one student at a time."""

import os
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path

import msgspec

from ..errors import InputError
from .arithmetic import Grade, make_grade
from .overrides import Override, read_overrides
from .policy import read_policy
from .results import read_result
from .unfinished import require_finished
from .values import fold


class _Code(msgspec.Struct):
    """The part of a result file that holds the student's code, in the form of `Submission.modules`."""

    code: dict[str, list[tuple[str, str]]] = {}


class Folder:
    def __init__(self, out: Path) -> None:
        self.out = out
        self.policy = read_policy(out)
        self.files = result_files(out)
        self.students = list(self.files)
        # Rows of overrides.csv that name nobody.
        self.complaints: list[str] = []
        self._overrides: dict[str, list[Override]] = defaultdict(list)
        by_folded = defaultdict(list)
        for student in self.students:
            by_folded[fold(student)].append(student)
        for row in read_overrides(out):
            # grades.csv puts an apostrophe before a name that looks like a formula.
            found = by_folded.get(fold(row.student)) or by_folded.get(fold(row.student).removeprefix("'"), [])
            found = [row.student] if row.student in found else found
            if len(found) == 1:
                self._overrides[found[0]].append(row)
            else:
                self.complaints.append(self._names_nobody(row, found))

    def _names_nobody(self, row: Override, alike: list[str]) -> str:
        # A number that is nearly another is somebody else's, not a misspelling.
        if not alike and not any(map(str.isdigit, row.student)):
            alike = get_close_matches(row.student, self.students, 1)
        remedy = f"Did you mean {' or '.join(alike)}?" if alike else "Use the first column of grades.csv."
        return row.complaint(
            f"there is no result for {row.student!r}. {remedy} "
            "If the work is still to come, put `# ` before the row until then."
        )

    def rulings(self, student: str) -> list[str]:
        return [row.ruling for row in self._overrides.get(student, []) if row.score is not None]

    def page(self, student: str) -> Path:
        return self.out / "feedback" / f"{self.files[student].stem}.html"

    def grades(self) -> Iterator[Grade]:
        for student in self.students:
            result = read_result(self.files[student])
            # The file's name is what pages and overrides go by, even if it was copied or renamed.
            result.student = student
            yield make_grade(result, self._overrides.get(student, []), self.policy)

    def code(self, student: str) -> list[tuple[str, str]]:
        """The student's files or cells, each with its label."""
        path = self.files[student]
        try:
            modules = msgspec.json.decode(path.read_bytes(), type=_Code).code
        except msgspec.DecodeError as error:
            raise InputError(f"{path} is not a result file ({error}). Grade again to rewrite it.") from None
        return [piece for pieces in modules.values() for piece in pieces]


def result_files(out: Path, within: str = "results") -> dict[str, Path]:
    """Each student's result file, in alphabetical order."""
    # macOS leaves a ._ twin beside each file that it copies to another kind of disk.
    paths = (path for path in (out / within).glob("*.json") if not path.name.startswith("._"))
    # The names are UTF-8 whatever the locale says.
    files = {os.fsencode(path.stem).decode(errors="replace"): path for path in paths}
    return {name: files[name] for name in sorted(files, key=lambda name: (fold(name), name))}


def require_results(out: Path, lesson: str | None) -> None:
    """Refuse a folder that was never graded into, or whose results are not for the lesson of this name."""
    require_finished(out)
    files = result_files(out)
    if not files:
        raise InputError(f"{out} holds no results. Name the folder that `grader grade --out` wrote.")
    for student, path in files.items() if lesson else ():
        found = read_result(path).lesson
        if found and found != lesson:
            raise InputError(f"The result of {student} in {out} is for the lesson {found!r}, not {lesson!r}.")
