"""overrides.csv: the instructor's own scores, comments and extensions. The grader never rewrites it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal, TypeVar

from ..errors import InputError
from ..files import write_atomically
from .tables import Row, Table, decode, label, read_table
from .values import fold, parse_number, parse_span, parse_time, tidy

FILE = "overrides.csv"
COLUMNS = ("student", "task", "score", "extension", "submitted", "comment")

Extension = timedelta | datetime | Literal["waived"]
T = TypeVar("T")


@dataclass(frozen=True)
class Override:
    line: int
    student: str
    task: str = ""
    score: float | None = None
    extension: Extension | None = None
    submitted: datetime | None = None
    comment: str = ""

    @property
    def ruling(self) -> str:
        """What the row decides, wherever in the file it stands."""
        return f"{fold(self.task)},{self.score},{tidy(self.comment)}"

    def complaint(self, text: str) -> str:
        return f"{FILE}:{self.line}: {text}"


def line_of(complaint: str) -> int:
    return int(complaint.split(":")[1])


def create_overrides(out: Path) -> None:
    if not (out / FILE).exists():
        # The byte-order mark makes Excel open, and so save, the file as UTF-8.
        write_atomically(out / FILE, "\ufeff" + ",".join(COLUMNS) + "\n")


def read_overrides(out: Path) -> list[Override]:
    """Read the rows and check their form. Whom and what they name is checked against the results."""
    path = out / FILE
    if not path.exists() or not tidy(decode(path).text):
        return []
    table = read_table(
        path,
        lambda row, _: "student" in map(label, row) and len(row) > 1,
        f"a `student` column. Start the file with: {','.join(COLUMNS)}",
    )
    columns = {name: table.column(name, f"{name}s") for name in COLUMNS}
    _refuse_stray_columns(table, columns)
    return [_read_row(path, row, columns) for row in table.rows if not _is_remark(row)]


def _is_remark(row: Row) -> bool:
    return row.cells[0].lstrip().startswith("# ")


def _refuse_stray_columns(table: Table, columns: dict[str, int | None]) -> None:
    """An unknown column may be a misspelling of one that is missing; beside a full set it is only notes."""
    missing = [name for name, index in columns.items() if index is None]
    for index, header in enumerate(table.header):
        filled = next((row for row in table.rows if row.cells[index].strip()), None)
        if index in columns.values() or header.strip().startswith("#") or not filled:
            continue
        if not header.strip() and index > max(at or 0 for at in columns.values()):
            raise InputError(
                f"{table.path}:{filled.line}: {filled.cells[index]!r} is in a column with no header. "
                f'Put double quotes around a value that holds "{table.delimiter}".'
            )
        if missing and header.strip():
            raise InputError(
                f"{table.path}: the column {header!r} is unknown. Rename it to one of {', '.join(missing)}, "
                "or start its name with # to have it ignored."
            )


def _read_row(path: Path, row: Row, columns: dict[str, int | None]) -> Override:
    cells = {name: "" if index is None else row.cells[index].strip() for name, index in columns.items()}

    def parsed(name: str, parse: Callable[[str], T]) -> T | None:
        try:
            return parse(cells[name]) if tidy(cells[name]) else None
        except ValueError as error:
            raise InputError(f"{path}:{row.line}: the {name} {cells[name]!r} {error}.") from None

    if not tidy(cells["student"]):
        raise InputError(f"{path}:{row.line}: the row names no student. Copy the name from grades.csv.")
    return Override(
        line=row.line,
        student=cells["student"],
        task=tidy(cells["task"]),
        score=parsed("score", parse_number),
        extension=parsed("extension", _parse_extension),
        submitted=parsed("submitted", parse_time),
        comment="\n".join(cells["comment"].splitlines()),
    )


def _parse_extension(text: str) -> Extension:
    if fold(text) in ("waived", "waive"):
        return "waived"
    if (span := parse_span(text)) is not None:
        return span
    try:
        return parse_time(text)
    except ValueError as error:
        if sum(char.isdigit() for char in text) >= 4:
            raise ValueError(str(error)) from None
        raise ValueError("is unclear. Write `2 days`, `36 hours`, `2026-10-08 23:59` or `waived`") from None
