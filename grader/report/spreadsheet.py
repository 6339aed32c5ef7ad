"""grades.csv: one row a student, with the arithmetic behind each grade."""

from collections.abc import Iterable, Iterator

from ..grades.arithmetic import Grade
from ..grades.decisions import WHOLE
from ..grades.results import UNSETTLED
from ..grades.tables import as_text, csv_line
from ..grades.values import plain
from ..kit.loader.text import printable

_FIRST = [
    *("student", "name", "score", "max_score", "status", "auto_score", "manual_points", "before_penalty"),
    *("late_penalty", "days_late", "timing", "submitted", "attention", "adjust", "slip_days_used", "group"),
]


def _row(grade: Grade) -> dict[str, str]:
    result, late, final = grade.result, grade.lateness, grade.final
    settled = "excused" if grade.excused else "graded"
    row = {
        "student": result.student,
        "name": result.origin.name,
        "score": "" if final is None else plain(final),
        "max_score": plain(grade.maximum),
        "status": " ".join(hold.replace(" ", "_") for hold in grade.holds) or settled,
        "auto_score": "" if result.problem or result.has(*UNSETTLED) else plain(result.score),
        "manual_points": "" if grade.unmarked else plain(grade.manual_points),
        "before_penalty": "" if final is None else plain(grade.earned),
        "late_penalty": "" if final is None else plain(grade.penalty),
        "days_late": str(late.days) if late.state in ("late", "on time") else "",
        "timing": late.state,
        "submitted": late.submitted.isoformat(" ", "seconds") if late.submitted else "",
        "attention": " ".join(grade.attention),
        "adjust": plain(grade.adjustments[WHOLE]) if WHOLE in grade.adjustments else "",
        "slip_days_used": str(late.slip_days) if grade.policy.slip_days else "",
        "group": grade.group,
    }
    for task in result.tasks:
        unknown = task.status in UNSETTLED and task.id not in grade.scores
        row[task.id] = "" if unknown else plain(grade.points(task))
    for item in result.explanations:
        row[item.id] = "" if item.text.strip() and item.id not in grade.scores else plain(grade.points(item))
    return row | dict.fromkeys(grade.excused_tasks, "excused")


def spreadsheet(ids: Iterable[str], grades: Iterable[Grade]) -> Iterator[str]:
    """`ids` are the tasks and explanations that get a column."""
    yield sheet_line(columns := [*_FIRST, *ids])
    for row in map(_row, grades):
        yield sheet_line(row.get(column, "") for column in columns)


def sheet_line(cells: Iterable[str]) -> str:
    return csv_line(*(as_text(printable(cell)) for cell in cells)) + "\n"
