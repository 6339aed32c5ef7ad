"""Each LMS's own gradebook export, as people and the columns that can take their grades."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError
from ...grades.tables import Row, Table, label, read_table
from ...grades.values import fold, parse_number, tidy

_PARTICIPANT = re.compile(r"\D+?(\d+)")
_COMMENTS = re.compile(r"^feedback to (learner|user)|^(?!submission).*[ck]omm?ent")


@dataclass(eq=False)
class Person:
    row: Row
    # By kind: "id" (this LMS's own), "username", "email", "sid", "name", "anonymous".
    known_as: dict[str, str]
    locked: bool = False
    # What Moodle calls everyone under blind marking, in the worksheet's language.
    title: str = ""

    def __str__(self) -> str:
        name = self.known_as.get("name")
        key = next((self.known_as[kind] for kind in ("username", "id", "sid") if kind in self.known_as), "")
        return f"{name} ({key})" if name and key else name or key


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    id: str = ""
    # As written, with the line that it is on.
    maximum: str = ""
    line: int = 0


@dataclass
class Roster:
    system: str
    table: Table
    people: list[Person]
    columns: list[Column]
    # The columns that the LMS finds a row by.
    keys: list[int | None]
    # The columns that its import takes, if not all of them.
    keep: Callable[[Column], list[int]] | None = None
    # The columns that might name each person's group.
    group_columns: Sequence[int] = ()

    @property
    def comment_column(self) -> int | None:
        """The column whose text the import shows to the student, if its header tells."""
        header = self.table.header if self.system in ("moodle", "blackboard") else []
        grades = {column.index for column in self.columns if column.id}
        found = (at for at, text in enumerate(header) if at not in grades and _COMMENTS.search(fold(text)))
        return max(found, default=None)

    @property
    def text_columns(self) -> set[int | None]:
        """Those that the import stores as they are, so that a changed cell would change the gradebook."""
        # In a language that is not known here, Moodle's comments are still the last column.
        is_translated = self.system == "moodle" and self.table.column("Identifier") is None
        last = len(self.table.header) - 1 if is_translated else None
        return {self.comment_column, last, self.table.column("Grading Notes", "Notes")}

    def maximum(self, column: Column) -> float | None:
        if not tidy(column.maximum):
            return None
        try:
            return parse_number(column.maximum)
        except ValueError as error:
            place = f"{self.table.path}:{column.line}" if column.line else self.table.path
            raise InputError(f"{place}: the maximum {column.maximum!r} of {column.title} {error}.") from None

    def has_grades(self, column: Column) -> bool:
        return any(re.search(r"\d", person.row.cells[column.index]) for person in self.people)

    @property
    def decimal_mark(self) -> str:
        cells = [row.cells[column.index] for column in self.columns for row in self.table.rows]
        for cell in [*(column.maximum for column in self.columns), *cells]:
            if found := re.fullmatch(r"\d+([.,])\d+", cell.strip()):
                return found[1]
        return "," if self.table.delimiter == ";" else "."


def read_roster(system: str, path: Path) -> Roster:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give the gradebook export of {system.title()}.")
    if not path.stat().st_size:
        raise InputError(
            f"{path} is empty. Did `>` write to the same file? Download it again, and export to another name."
        )
    roster = _READERS[system](path)
    if not roster.people:
        raise InputError(f"{path} lists no students.")
    table = roster.table
    taken = {table.column(name) for name in ("First Name", "Last Name", "Full name", "Marker", "Section")}
    taken |= {*roster.keys, roster.comment_column, *(each.index for each in roster.columns if each.id)}
    roster.group_columns = [at for at in range(len(table.header)) if at not in taken]
    return roster


def _people(table: Table, rows: list[Row], **columns: int | None) -> list[Person]:
    last, first = table.column("Last Name"), table.column("First Name")
    people = []
    for row in rows:
        known_as = {kind: tidy(row.cells[index]) for kind, index in columns.items() if index is not None}
        if last is not None and first is not None and "name" not in known_as:
            known_as["name"] = tidy(f"{row.cells[last]}, {row.cells[first]}").strip(", ")
        for kind in known_as.keys() & {"id", "sid", "username"}:
            # Brightspace starts ids with #; a spreadsheet may start one with ' or end it with .0
            known_as[kind] = re.sub(r"^(\d+)\.0+$", r"\1", known_as[kind].lstrip("#'"))
        if known_as := {kind: value for kind, value in known_as.items() if value}:
            people.append(Person(row, known_as))
    return people


def _has(row: list[str], *names: str) -> bool:
    return {label(name) for name in names} <= set(map(label, row))


def _canvas(path: Path) -> Roster:
    table = read_table(
        path,
        lambda row, _: _has(row, "ID", "Student") or _has(row, "ID", "LastName", "FirstName"),
        "Student and ID. In Canvas, choose Grades, then Export.",
    )
    id = table.column("ID")
    points = next((row for row in table.rows if "points possible" in map(fold, row.cells)), None)
    columns = []
    for index, header in enumerate(table.header):
        maximum = points.cells[index] if points else ""
        if (found := re.fullmatch(r"(.*?) ?\((\d+)\)", tidy(header))) and fold(maximum) != "(read only)":
            columns.append(Column(index, found[1], found[2], maximum, points.line if points else 0))
    sid, username = table.column("SIS User ID"), table.column("SIS Login ID")
    rows = [row for row in table.rows if row is not points]
    people = _people(
        table,
        rows,
        id=id,
        sid=sid,
        username=username,
        name=table.column("Student"),
        anonymous=table.column("Anonymous ID"),
    )
    return Roster("canvas", table, people, columns, [id, sid, username])


def _moodle(path: Path) -> Roster:
    def is_header(row: list[str], below: list[str]) -> bool:
        # The headers follow the user's language, but the rows always start like "Participant 5501".
        translated = len(below) == len(row) > 4 and all(row[:4]) and _PARTICIPANT.fullmatch(tidy(below[0]))
        return _has(row, "Identifier") or bool(translated)

    table = read_table(
        path, is_header, "Identifier and Grade. In the Moodle assignment, choose Download grading worksheet."
    )
    identifier = table.column("Identifier")
    name = 1 if identifier is None else table.column("Full name")
    email = next(
        (
            index
            for index in range(len(table.header))
            if any(re.fullmatch(r"\S+@\S+", tidy(row.cells[index])) for row in table.rows)
        ),
        None,
    )
    rows = [row for row in table.rows if _PARTICIPANT.fullmatch(tidy(row.cells[identifier or 0]))]
    people = _people(
        table,
        rows,
        id=identifier or 0,
        name=name,
        email=table.column("Email address") or email,
        username=table.column("Username"),
        sid=table.column("ID number"),
    )
    changeable = table.column("Grade can be changed")
    for person in people:
        person.title = re.sub(r"\d", "", person.known_as["id"])
        person.known_as["id"] = re.sub(r"\D", "", person.known_as["id"])
        person.locked = changeable is not None and fold(person.row.cells[changeable]) == "no"
    return Roster("moodle", table, people, _moodle_columns(table, rows), [identifier or 0])


def _moodle_columns(table: Table, rows: list[Row]) -> list[Column]:
    if table.column("Scale") is not None:
        raise InputError(f"{table.path}: this assignment is graded on a scale. Set its grade type to Point.")
    grade, maximum = table.column("Grade"), table.column("Maximum Grade")
    if maximum is None and table.column("Identifier") is None:
        # In any language, the maximum is the same in every row and stands just after the grade.
        for index in range(2, len(table.header)):
            values = {tidy(row.cells[index]) for row in rows}
            if len(values) == 1 and re.fullmatch(r"\d+[.,]\d\d", values.pop()):
                maximum = index
        grade = maximum - 1 if grade is None and maximum else grade
    limit = next((row for row in rows if maximum is not None and tidy(row.cells[maximum])), None)
    most, line = (limit.cells[maximum], limit.line) if limit and maximum is not None else ("", 0)
    candidates = range(1, len(table.header)) if grade is None else [grade]
    return [Column(index, tidy(table.header[index]), "", most, line) for index in candidates]


def _blackboard(path: Path) -> Roster:
    def is_header(row: list[str], _: list[str]) -> bool:
        return _has(row, "Username") and len(row) > 1

    table = read_table(path, is_header, "Username. In the Grade Center, choose Work Offline, then Download.")
    columns = []
    for index, header in enumerate(table.header):
        found = re.fullmatch(r"(.*?) ?(?:\[[^\[\]]*: ?([^\[\]]*)\])? ?\| ?(\d+)", tidy(header))
        # A calculated column reads "[Total Pts: up to 100 Score]", and takes no upload.
        if found and not fold(found[2] or "").startswith("up to"):
            columns.append(Column(index, found[1], found[3], (found[2] or "").partition(" ")[0]))
    username = table.column("Username")
    people = _people(
        table, table.rows, username=username, sid=table.column("Student ID"), email=table.column("Email")
    )
    return Roster("blackboard", table, people, columns, [username])


def _brightspace(path: Path) -> Roster:
    table = read_table(
        path,
        lambda row, _: len(row) > 1 and (_has(row, "OrgDefinedId") or _has(row, "Username")),
        "OrgDefinedId or Username. In Brightspace, choose Grades, then Export.",
    )
    columns = []
    for index, header in enumerate(table.header):
        if found := re.fullmatch(r"(?i)(.*) Points Grade(?: ?<(.*)>)?", tidy(header)):
            maximum = re.search(r"(?i)MaxPoints: ?(\S+)", found[2] or "")
            columns.append(Column(index, found[1], "", maximum[1] if maximum else ""))
    sid, username = table.column("OrgDefinedId"), table.column("Username")
    people = _people(table, table.rows, sid=sid, username=username, email=table.column("Email"))
    if (end := table.column("End-of-Line Indicator")) is None:
        end = len(table.header)
        table.header.append("End-of-Line Indicator")
    for row in table.rows:
        row.cells[end : end + 1] = ["#"]
    keys = [index for index in (sid, username) if index is not None]
    return Roster("brightspace", table, people, columns, [*keys], lambda column: [*keys, column.index, end])


_READERS = {"canvas": _canvas, "moodle": _moodle, "blackboard": _blackboard, "brightspace": _brightspace}


def choose_column(roster: Roster, wanted: str | None, lesson: str, title: str) -> Column:
    columns, path = roster.columns, roster.table.path
    if not columns:
        raise InputError(
            f"{path} has no column that takes points. "
            f"Create the assignment in {roster.system.title()}, and export the gradebook again."
        )
    if wanted is not None:
        tests: list[Callable[[Column], bool]] = [
            lambda column: fold(wanted) in (fold(roster.table.header[column.index]), column.id),
            lambda column: fold(wanted) == fold(column.title),
            lambda column: _words(wanted) in _words(column.title),
        ]
    else:
        names = [_words(name) for name in (title, lesson) if name]
        alike = [column for column in columns if any(name in _words(column.title) for name in names)]
        tests = [
            lambda column: _words(column.title) in names,
            # A column that has grades under another title may be a quiz, or last week's assignment.
            lambda column: column in alike and (len(alike) > 1 or not roster.has_grades(column)),
            lambda column: len(columns) == 1 and (roster.system == "moodle" or not roster.has_grades(column)),
        ]
    found = next((found for test in tests if (found := list(filter(test, columns)))), [])
    if len(found) != 1:
        listed = ", ".join(repr(tidy(roster.table.header[column.index])) for column in found or columns)
        cause = (
            f"no column is called {wanted!r}"
            if wanted and not found
            else "it is unclear which column to fill"
        )
        raise InputError(f"{path}: {cause}. Choose with --column from: {listed}")
    return found[0]


def _words(text: str) -> str:
    """Spaced so that `in` finds whole words only."""
    return " ".join(["", *re.findall(r"[^_\W]+", fold(text)), ""])
