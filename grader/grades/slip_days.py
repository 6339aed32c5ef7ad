"""Slip days belong to the course, so those that earlier assignments took are read from their grades.csv."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from .tables import label, read_table
from .values import fold

COLUMN = "slip_days_used"


def spent_slip_days(out: Path, folders: Iterable[str]) -> Counter[str]:
    """The days that each student has used, by their folded name in the first column."""
    spent: Counter[str] = Counter()
    for folder in {(out / folder).resolve() for folder in folders} - {out.resolve()}:
        path = folder / "grades.csv"
        if not path.is_file():
            raise InputError(
                f"Slip days are to be counted from {path}, which is missing. "
                "Name the output folder of an earlier assignment with --slip-days-spent-in."
            )
        table = read_table(
            path,
            lambda row, _: {"student", label(COLUMN)} <= set(map(label, row)),
            f"the columns student and {COLUMN}. Run `grader report {folder}`.",
        )
        student, used = table.column("student") or 0, table.column(COLUMN) or 0
        for row in table.rows:
            days = row.cells[used].strip() or "0"
            if not days.isdecimal():
                raise InputError(f"{path}:{row.line}: {days!r} is not a number of slip days.")
            spent[fold(row.cells[student]).removeprefix("'")] += int(days)
    return spent
