"""An LMS's own gradebook export, as people and the columns that can take their grades."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..grades.results import Origin
from ..grades.roster import Listed, Person, names_in
from ..grades.tables import IsHeader, Row, Table, as_text, read_table
from ..grades.values import bare, fold, parse_number, tidy

_COMMENTS = re.compile(r"^feedback to (learner|user)|^(?!submission).*[ck]omm?ent")


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    id: str = ""
    # As written, with the line that it is on.
    maximum: str = ""
    line: int = 0


@dataclass(eq=False)
class Line:
    """One student's row."""

    cells: list[str]
    listed: Listed
    locked: bool = False

    def __str__(self) -> str:
        return str(Person(self.listed.known_as))


@dataclass
class Gradebook:
    name: str
    table: Table
    lines: list[Line]
    columns: list[Column]
    # The columns that the LMS finds a row by.
    keys: Collection[int | None]
    # The folder of the feedback zip that a line's page goes into, or else why there is no such zip.
    zip_folder: Callable[[Line, Origin, bool], str | None] | str
    # The columns that its import takes, if not all of them.
    keep: Callable[[Column], list[int]] | None = None
    # The column whose text the import shows to the student, and others that it stores as they are.
    comments: int | None = None
    texts: Collection[int | None] = ()
    has_decimals: bool = False
    # What stands for an excused student, if the import takes that.
    excused: str = ""
    # What becomes of a grade above the maximum, and whether it has to be cut here.
    above_maximum: str = ""
    is_cut: bool = False
    # It is one assignment's, so its column needs no title.
    is_single: bool = False
    # Said to those who take a late penalty, and to those who send feedback to groups.
    on_penalties: str = ""
    on_groups: str = ""
    # What the platform's reader has to say, by heading.
    warnings: dict[str, list[str]] = field(default_factory=dict)

    def listed(self, entries: Collection[str]) -> list[Listed]:
        """A column of groups may have any header, so it is found by the submissions that it names."""
        taken = {*self.keys, self.comments, *(each.index for each in self.columns if each.id)}
        taken |= set(map(self.table.column, ("First Name", "Last Name", "Full name", "Student", "Section")))
        names = {key for name in entries if not (key := bare(name)).isdigit()} - {""}
        free = [at for at in range(len(self.table.header)) if at not in taken]
        found = {at: len(names & {bare(line.cells[at]) for line in self.lines}) for at in free}
        at = max(free, key=found.__getitem__, default=None)
        for line in self.lines:
            line.listed.said = self.table.path.stat().st_mtime
            cell = tidy(line.cells[at]) if at is not None and found[at] else ""
            if cell not in line.listed.known_as.values():
                line.listed.group = line.listed.group or cell
        return [line.listed for line in self.lines]

    def maximum(self, column: Column) -> float | None:
        try:
            return parse_number(column.maximum) if tidy(column.maximum) else None
        except ValueError as error:
            place = f"{self.table.path}:{column.line}" if column.line else self.table.path
            raise InputError(f"{place}: the maximum {column.maximum!r} of {column.title} {error}.") from None

    def decimal_mark(self) -> str:
        cells = [row.cells[column.index] for column in self.columns for row in self.table.rows]
        for cell in [*(column.maximum for column in self.columns), *cells]:
            if found := re.fullmatch(r"\d+([.,])\d+", cell.strip()):
                return found[1]
        return "," if self.table.delimiter == ";" else "."

    def choose(self, wanted: str | None, *titles: str) -> Column:
        columns, path, header = self.columns, self.table.path, self.table.header
        if not columns:
            raise InputError(
                f"{path} has no column that takes points. "
                f"Create the assignment in {self.name.split()[0].title()}, and export the gradebook again."
            )
        if wanted is not None:
            tests: list[Callable[[Column], bool]] = [
                lambda column: fold(wanted) in (fold(header[column.index]), column.id),
                lambda column: fold(wanted) == fold(column.title),
                lambda column: _words(wanted) in _words(column.title),
            ]
        else:
            names = [_words(name) for name in titles if name]
            alike = [column for column in columns if any(name in _words(column.title) for name in names)]
            tests = [
                lambda column: _words(column.title) in names,
                # A column that has grades under another title may be a quiz, or last week's assignment.
                lambda column: column in alike and (len(alike) > 1 or not self._has_grades(column)),
                lambda column: len(columns) == 1 and (self.is_single or not self._has_grades(column)),
            ]
        found = next((found for test in tests if (found := list(filter(test, columns)))), [])
        if len(found) != 1:
            listed = ", ".join(repr(tidy(header[column.index])) for column in found or columns)
            is_absent = wanted and not found
            cause = f"no column is called {wanted!r}" if is_absent else "it is unclear which column to fill"
            raise InputError(f"{path}: {cause}. Choose with --column from: {listed}")
        return found[0]

    def to_bytes(self, column: Column) -> bytes:
        kept = self.keep(column) if self.keep else range(len(self.table.header))

        def cell(index: int, text: str) -> str:
            # An apostrophe would hide the row from the LMS, and a plain login can call nothing.
            is_key = index in self.keys and re.fullmatch(r"[\w.@+-]+", text)
            return text if is_key or index in (self.comments, *self.texts) else as_text(text)

        rows = ([cell(index, row.cells[index]) for index in kept] for row in self.table.rows)
        return self.table.to_bytes([[self.table.header[index] for index in kept], *rows])

    def _has_grades(self, column: Column) -> bool:
        return any(re.search(r"\d", line.cells[column.index]) for line in self.lines)


def open_table(path: Path, is_header: IsHeader, wanted: str) -> Table:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give the LMS's own export, with {wanted}.")
    if not path.stat().st_size:
        raise InputError(
            f"{path} is empty. Did `>` write to the same file? Download it again, and export to another name."
        )
    return read_table(path, is_header, wanted)


def lines_of(table: Table, rows: list[Row], **columns: int | None) -> list[Line]:
    lines = [Line(row.cells, Listed(names)) for row in rows if (names := names_in(table, row, **columns))]
    if not lines:
        raise InputError(f"{table.path} lists no students.")
    return lines


def comment_column(table: Table, columns: list[Column]) -> int | None:
    grades = {column.index for column in columns if column.id}
    found = {at for at, text in enumerate(table.header) if _COMMENTS.search(fold(text))}
    return max(found - grades, default=None)


def _words(text: str) -> str:
    """Spaced so that `in` finds whole words only."""
    return " ".join(["", *re.findall(r"[^_\W]+", fold(text)), ""])
