"""grades.csv: one row a student, with the arithmetic behind each grade."""

import csv
from collections.abc import Iterable
from typing import IO

from ..grades.arithmetic import Grade
from ..grades.results import UNSETTLED
from ..grades.tables import as_text
from ..grades.values import plain
from ..kit.loader.text import printable

COLUMNS = [
    *("student", "name", "score", "max_score", "status", "auto_score", "manual_points", "before_penalty"),
    *("late_penalty", "days_late", "timing", "submitted"),
]


def spreadsheet_row(grade: Grade) -> dict[str, str]:
    result, late, final = grade.result, grade.lateness, grade.final
    row = {
        "student": result.student,
        "name": result.origin.name,
        "score": "" if final is None else plain(final),
        "max_score": plain(grade.maximum),
        "status": "; ".join(grade.holds).replace(" ", "_").replace(";_", " ") or "graded",
        "auto_score": "" if result.problem or result.has(*UNSETTLED) else plain(result.score),
        "manual_points": "" if grade.unmarked else plain(grade.manual_points),
        "before_penalty": "" if final is None else plain(grade.earned),
        "late_penalty": "" if final is None else plain(grade.penalty),
        "days_late": str(late.days) if late.state in ("late", "on time") else "",
        "timing": late.state,
        "submitted": late.submitted.isoformat(" ", "seconds") if late.submitted else "",
    }
    for task in result.tasks:
        unknown = task.status in UNSETTLED and task.id not in grade.scores
        row[task.id] = "" if unknown else plain(grade.points(task))
    return row


def write_spreadsheet(file: IO[str], columns: list[str], rows: Iterable[dict[str, str]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(as_text, columns))
    writer.writerows([as_text(printable(row.get(column, ""))) for column in columns] for row in rows)
