"""overrides.csv: the instructor's own scores, comments and extensions. The grader never rewrites it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import get_close_matches
from enum import IntEnum
from pathlib import Path
from typing import Any, Literal

from ..errors import InputError
from ..files import write_atomically
from .tables import Row, Table, has, label, read_table, read_text
from .values import fold, parse_number, parse_signed, parse_span, parse_time, tidy, time_if_clear

FILE = "overrides.csv"
COLUMNS = ("student", "task", "score", "extension", "submitted", "comment", "adjust")
EVERYONE = "*"
# The source of a penalty that the kit's own policy did not work out.
LATE_PLUGIN = "nbgrader's late plugin"

Extension = timedelta | datetime | Literal["waived", "unknown"]
Score = float | Literal["excused"]


class Rank(IntEnum):
    """Where two rows decide one thing, the higher rank wins."""

    PLATFORM = -1
    MARK = 0
    EVERYONE = 1
    GROUP = 2
    OWN = 3


@dataclass(frozen=True, order=True)
class Complaint:
    """Why a row could not be applied."""

    file: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.text}"


@dataclass(frozen=True)
class Override:
    """What a person decided: a row of overrides.csv, a mark, or a deadline on the platform."""

    line: int
    student: str
    task: str = ""
    score: Score | None = None
    extension: Extension | None = None
    submitted: datetime | None = None
    comment: str = ""
    adjust: float | None = None
    rank: Rank = Rank.OWN
    source: str = FILE
    # The number of the attempt that counts.
    attempt: int | None = None
    # A mark that a different score does not beat, but holds the grade with.
    insists: bool = False
    # What is left of a mark's comment when another score counts: the marker's own words, without the items.
    words: str = ""

    @property
    def ruling(self) -> str:
        """What the row decides, wherever in the file it stands."""
        return f"{fold(self.task)},{self.score},{tidy(self.comment)}"

    @property
    def needs_work(self) -> bool:
        """Whether the row makes no sense until something is handed in."""
        is_excuse = self.score == "excused"
        gives_points = self.adjust is not None or (self.score is not None and not is_excuse)
        return gives_points or (self.extension is None and not is_excuse)

    def complaint(self, text: str) -> Complaint:
        return Complaint(FILE, self.line, text)


def create_overrides(out: Path) -> None:
    if not (out / FILE).exists():
        # The byte-order mark makes Excel open, and so save, the file as UTF-8.
        write_atomically(out / FILE, "\ufeff" + ",".join(COLUMNS) + "\n")


def read_overrides(out: Path) -> list[Override]:
    """Read the rows and check their form. Whom and what they name is checked against the results."""
    path = out / FILE
    if not path.exists() or not tidy(read_text(path)):
        return []
    wanted = f"a `student` column. Start the file with: {','.join(COLUMNS)}"
    table = read_table(path, lambda row, _: has(row, "student") and len(row) > 1, wanted, is_typed=True)
    columns = {name: table.column(name, f"{name}s", f"{name}ment") for name in (*COLUMNS, "attempt")}
    _refuse_stray_columns(table, columns)
    return [_read_row(path, row, columns) for row in table.rows]


def _refuse_stray_columns(table: Table, columns: dict[str, int | None]) -> None:
    """An unknown column may be a misspelling of one that is missing; beside a full set it is only notes."""
    missing = [name for name, index in columns.items() if index is None and name in COLUMNS]
    for index, header in enumerate(table.header):
        filled = next((row for row in table.rows if row.cells[index].strip()), None)
        if index in columns.values() or header.strip().startswith("#") or not filled:
            continue
        if not header.strip() and index > max(at or 0 for at in columns.values()):
            raise InputError(
                f"{table.path}:{filled.line}: {filled.cells[index]!r} is in a column with no header. "
                f'Put double quotes around a value that holds "{table.delimiter}".'
            )
        # Older files have no `adjust`, and are full without it.
        is_notes = missing == ["adjust"] and not get_close_matches(label(header), missing, 1, 0.8)
        if missing and header.strip() and not is_notes:
            raise InputError(
                f"{table.path}: the column {header!r} is unknown. Rename it to one of {', '.join(missing)}, "
                "or start its name with # to have it ignored."
            )


def _read_row(path: Path, row: Row, columns: dict[str, int | None]) -> Override:
    cells = {name: "" if index is None else row.cells[index].strip() for name, index in columns.items()}
    if not tidy(cells["student"]):
        raise InputError(f"{path}:{row.line}: the row names no student. Copy the name from grades.csv.")
    parsed: dict[str, Any] = {"comment": "\n".join(cells["comment"].splitlines())}
    for name, parse in _PARSERS.items():
        try:
            parsed[name] = parse(cells[name]) if tidy(cells[name]) else None
        except ValueError as error:
            # `adjust` follows `comment`, so it catches the rest of a comment that has a comma.
            may_be_comment = name == "adjust" and cells["comment"]
            hint = " If it is part of the comment, put double quotes around that." if may_be_comment else ""
            raise InputError(f"{path}:{row.line}: the {name} {cells[name]!r} {error}.{hint}") from None
    return Override(row.line, cells["student"], tidy(cells["task"]), **parsed)


def _score(text: str) -> Score:
    if fold(text) in ("excused", "ex", "exempt"):
        return "excused"
    if tidy(text).startswith(("+", "-")):
        raise ValueError("has a sign. Write points to add or take off in the column `adjust`")
    return parse_number(text)


def _attempt(text: str) -> int:
    if not (number := parse_number(text)).is_integer() or number < 1:
        raise ValueError("is not an attempt's number. `grader explain` lists them")
    return int(number)


def _extension(text: str) -> Extension:
    if fold(text) in ("waived", "waive"):
        return "waived"
    if (span := parse_span(text)) is not None:
        return span
    if sum(char.isdigit() for char in text) < 4 and not time_if_clear(text):
        raise ValueError("is unclear. Write `2 days`, `36 hours`, `2026-10-08 23:59` or `waived`")
    return parse_time(text)


_PARSERS = {
    "score": _score,
    "extension": _extension,
    "submitted": parse_time,
    "adjust": parse_signed,
    "attempt": _attempt,
}
