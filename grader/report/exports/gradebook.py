"""The file that an LMS imports: its own export, with one column filled in."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import InputError
from ...grades.arithmetic import hundredths
from ...grades.folder import Folder
from ...grades.overrides import line_of
from ...grades.results import Origin
from ...grades.tables import as_text
from ...grades.values import count, fold, plain, tidy
from ..feedback import feedback_page
from ..summary import CONCERNS, timing_concern
from .matching import Matches, match
from .rosters import Column, Person, Roster, choose_column, read_roster


@dataclass(frozen=True)
class _Mark:
    score: float | None
    maximum: float
    holds: list[str]
    timing: str | None
    outdated: list[str]


@dataclass
class Export:
    content: bytes = b""
    filled: int = 0
    outcome: str = ""
    # What the instructor should see before uploading, by heading.
    warnings: dict[str, list[str]] = field(default_factory=dict)

    def warn(self, heading: str, *cases: str) -> None:
        if cases:
            self.warnings.setdefault(heading, []).extend(cases)


def export_grades(
    out: Path, system: str, roster_path: Path, wanted: str | None = None, scale: bool = True
) -> Export:
    roster, folder = read_roster(system, roster_path), Folder(out)
    marks: dict[str, _Mark] = {}
    origins: dict[str, Origin] = {}
    complaints, lesson, title = list(folder.complaints), "", ""
    export = Export()
    for grade in folder.grades():
        result = grade.result
        marks[result.student] = _Mark(
            grade.final, grade.maximum, grade.holds, timing_concern(grade, folder.policy), grade.outdated
        )
        page = folder.page(result.student)
        if page.is_file() and page.read_bytes() != feedback_page(grade).encode():
            export.warn(f"Feedback that is out of date until you run `grader report {out}`", result.student)
        origins[result.student] = result.origin
        complaints += grade.complaints
        lesson, title = result.lesson, result.title
    if complaints:
        complaints.sort(key=line_of)
        raise InputError("\n  ".join([f"Nothing was exported. In {out}, correct:", *map(str, complaints)]))
    column = choose_column(roster, wanted, lesson, title)
    matches = match(origins, roster)
    if not matches.students and not matches.ambiguous:
        raise InputError(
            f"No submission, such as {', '.join(matches.unmatched[:3])}, is in {roster_path}. "
            "Export the gradebook of this course and assignment, with names, usernames and emails."
        )
    limit = roster.maximum(column) if scale else None
    export.filled = _fill(export, roster, column, matches, marks, limit)
    _report_matches(export, roster, matches)
    export.content = _render(roster, column)
    export.outcome = f"Wrote {count(export.filled, 'grade')} into {tidy(roster.table.header[column.index])!r}"
    maxima = " or ".join(map(plain, sorted({mark.maximum for mark in marks.values()})))
    if limit and plain(limit) != maxima:
        export.outcome += f", scaled from {maxima} to its {count(limit, 'point')} (--no-scale keeps them)."
    elif scale and not limit:
        export.outcome += f", out of {maxima} and not scaled: the file gives the column no maximum."
    else:
        export.outcome += f", out of {maxima}."
    return export


def _fill(
    export: Export,
    roster: Roster,
    column: Column,
    matches: Matches,
    marks: dict[str, _Mark],
    limit: float | None,
) -> int:
    """A row that gets no grade keeps its cell: in Canvas, a blank would erase the grade that is there."""
    filled, decimal_mark = 0, roster.decimal_mark
    for person, student in matches.students.items():
        mark, old = marks[student], tidy(person.row.cells[column.index])
        if mark.score is None:
            kept = f"; its present grade, {old}, is kept" if old else ""
            who = str(person) if student in str(person) else f"{person}, there called {student}"
            export.warn("No grade until settled in overrides.csv", f"{who}: {', '.join(mark.holds)}{kept}")
        elif fold(old) in ("ex", "excused", "exempt") or person.locked:
            export.warn(
                "Excused or locked in the gradebook, and left so", f"{person}: earned {plain(mark.score)}"
            )
        else:
            score = hundredths(mark.score * limit / mark.maximum) if limit else mark.score
            text = f"{score:.2f}" if roster.system in ("canvas", "moodle") else plain(score)
            person.row.cells[column.index] = text.replace(".", decimal_mark)
            filled += 1
            if old not in ("", "-") and _number(old) != score and fold(old) != "needs grading":
                export.warn("Replaces an earlier grade", f"{person}: {old} becomes {plain(score)}")
            export.warn(CONCERNS["outdated override"][0], *(f"{person}: {text}" for text in mark.outdated))
            if mark.timing:
                export.warn(CONCERNS[mark.timing][0], str(person))
    return filled


def _number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", cell) else None


def _report_matches(export: Export, roster: Roster, matches: Matches) -> None:
    def is_missing(person: Person) -> bool:
        is_test_student = roster.system == "canvas" and person.known_as.get("name") == "Student, Test"
        return person not in matches.students and person not in matches.contested and not is_test_student

    export.warn("Matched by name or likeness, not by an id", *matches.weak)
    export.warn("Ambiguous, so not exported", *matches.ambiguous)
    export.warn("Submitted, but not in the roster", *matches.unmatched)
    export.warn("In the roster, with no submission", *map(str, filter(is_missing, roster.people)))


def _render(roster: Roster, column: Column) -> bytes:
    table = roster.table
    kept = roster.keep(column) if roster.keep else range(len(table.header))

    def cell(index: int, text: str) -> str:
        # An apostrophe would hide the row from the LMS, and a plain login can call nothing.
        return text if index in roster.keys and re.fullmatch(r"[\w.@+-]+", text) else as_text(text)

    rows = ([cell(index, row.cells[index]) for index in kept] for row in table.rows)
    return table.to_bytes([[table.header[index] for index in kept], *rows])
