"""A course's gradebook, and the page that shows who is falling behind and what still needs a person."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from ..errors import InputError
from ..files import write_atomically
from ..grades.course import Course
from ..grades.folder import Folder, OpenLink
from ..grades.results import result_files
from ..grades.roster import Names, Person, Roster
from ..grades.store import locked, require_results
from ..grades.values import count, hundredths, plain
from .build import write_reports
from .screen import some
from .spreadsheet import sheet_line
from .summary import Summary
from .templating import template

# In percent: a standing below this, or a latest grade this far below the student's earlier ones.
_LOW, _DROP = 60, 25
MISSING = "missing"


class Cell(NamedTuple):
    score: float | None = None
    percent: float = 0
    # Why there is no score, or why it is 0.
    reason: str = ""
    days_late: int = 0
    # The name that the assignment knows them by.
    student: str = ""


@dataclass
class Assignment:
    name: str
    weight: float
    maximum: float = 0
    # Each kind of thing that needs a person, with how many cases there are, and whose the first few are.
    concerns: list[tuple[str, int, str]] = field(default_factory=list)
    # Why its folder could not be read.
    fault: str = ""


@dataclass(slots=True)
class Row:
    known_as: Names
    cells: dict[str, Cell] = field(default_factory=dict)
    total: float | None = None
    # The total with missing work as 0, over what is settled.
    so_far: float | None = None
    slip_days_left: int | None = None
    worries: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return next(filter(None, map(self.known_as.get, ("name", "username", "entry", "email"))), "")


@dataclass
class Term:
    folder: Path
    assignments: list[Assignment]
    rows: list[Row]
    has_slip_days: bool

    @property
    def behind(self) -> list[Row]:
        return sorted((row for row in self.rows if row.worries), key=lambda row: row.so_far or 0)


def write_term(course: Course, open_link: OpenLink, zero_missing: bool = False) -> Term:
    """Renew each assignment's reports, and write the course's. The caller holds the course's lock."""
    assignments, opened, roster = [], dict[Path, Folder](), Roster()
    rows = {roster.add(each.known_as): Row(each.known_as) for each in course.roster()}
    has_roster = bool(rows)
    for out in course.in_order():
        settings = course.shared | course.assignments[out.name]
        weight = 1 if settings.get("weight") is None else settings["weight"]
        assignments.append(assignment := Assignment(out.name, weight))
        if not (out / "attempts").exists() and not result_files(out):
            continue
        try:
            require_results(out)
            with locked(out):
                folder = Folder(out, open_link)
                folder.others = opened
                summary = write_reports(folder)
        except InputError as error:
            assignment.fault = str(error)
            continue
        opened[out.resolve()], assignment.maximum = folder, summary.maximum
        names = {each.student: each.name or each.student for each in summary.standings}
        for _, heading, _, cases in summary.concerns():
            whose = [names[case.student] for case in cases if case.student]
            assignment.concerns.append((heading, len(whose or cases), some(list(dict.fromkeys(whose)), 5)))
        # Without a roster, the class is everyone whom an assignment knows.
        people = [each for each in folder.roster.people if "line" in each.known_as or not has_roster]
        joined = roster.join([each.lasting for each in people])
        for found, cell in zip(joined, _cells(people, folder, summary), strict=True):
            rows.setdefault(found, Row(found.known_as)).cells |= {out.name: cell} if cell else {}
        if zero_missing and folder.loose():
            assignment.fault = f"No zeros were given, as it is not known whose {folder.loose()[0]} is."
    folders = list(opened.values())
    allowed = int(max([each.policy.slip_days for each in folders] or [course.shared.get("slip_days") or 0]))
    for person, row in rows.items():
        for each in assignments:
            if each.fault:
                row.cells.setdefault(each.name, Cell(reason="not known"))
            elif each.maximum:
                row.cells.setdefault(each.name, Cell(0 if zero_missing else None, 0, MISSING))
        spent, is_sure = folders[0].slip_days_spent(person, folders) if folders and allowed else (0, True)
        if is_sure and not any(each.fault for each in assignments):
            row.slip_days_left = max(0, allowed - spent)
        _sum_up(row, {each.name: each.weight for each in assignments})
    term = Term(course.folder, assignments, list(rows.values()), bool(allowed))
    _write(term)
    return term


def _cells(people: list[Person], folder: Folder, summary: Summary) -> Iterator[Cell | None]:
    standings = {each.student: each for each in summary.standings}
    for person in people:
        if own := standings.get(folder.student_of(person) or ""):
            reason = "excused" if own.excused else ", ".join(own.holds)
            percent = 100 * own.so_far / own.maximum
            yield Cell(None if reason else own.so_far, percent, reason, own.days_late, own.student)
        else:
            yield Cell(reason=reason) if (reason := folder.absence(person)) else None


def _sum_up(row: Row, weights: dict[str, float]) -> None:
    # Work that is excused, or not due yet, is left out. Any other blank leaves the total blank.
    due = {name: cell for name, cell in row.cells.items() if cell.reason not in ("excused", "not due yet")}
    counted = {name: cell for name, cell in due.items() if cell.score is not None or cell.reason == MISSING}
    if weight := sum(weights[name] for name in counted):
        row.so_far = hundredths(sum(weights[name] * cell.percent for name, cell in counted.items()) / weight)
    if all(cell.score is not None or not weights[name] for name, cell in due.items()):
        row.total = row.so_far
    if missing := [name for name in weights if name in due and due[name].reason == MISSING]:
        row.worries.append(f"nothing handed in for {', '.join(missing)}")
    if row.so_far is not None and row.so_far < _LOW:
        row.worries.append(f"below {_LOW}%")
    graded = [name for name in weights if name in due and not due[name].reason]
    percents = [due[name].percent for name in graded]
    if len(graded) > 1 and (drop := fmean(percents[:-1]) - percents[-1]) >= _DROP:
        row.worries.append(f"{graded[-1]} is {drop:.0f} percentage points below their earlier work")
    if (late := sum(bool(cell.days_late) for cell in row.cells.values())) > 1:
        row.worries.append(f"late {count(late, 'time')}")


def _write(term: Term) -> None:
    def number(value: float | None) -> str:
        return "" if value is None else plain(value)

    names = [each.name for each in term.assignments]
    lines = [["name", "email", *names, "total", *["slip_days_left"] * term.has_slip_days]]
    for row in term.rows:
        scores = (number(row.cells.get(name, Cell()).score) for name in names)
        left = [number(row.slip_days_left)] * term.has_slip_days
        lines.append([row.name, row.known_as.get("email", ""), *scores, number(row.total), *left])
    write_atomically(term.folder / "grades.csv", map(sheet_line, lines))
    write_atomically(term.folder / "report.html", template("term.html").generate(term=term))
