"""Filling the cells of a roster, and writing it back in its own form."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...grades.tables import as_text
from ...grades.values import count, fold, hundredths, plain, tidy
from ...report.concerns import CONCERNS
from .comments import may_replace
from .rosters import Column, Person, Roster

_LEFT_ALONE = "Excused or locked in the gradebook, and left so"
_NOT_ASSIGNED = "Not assigned in the gradebook (N/A), and left so"


@dataclass(frozen=True)
class Outcome:
    """What the export needs of one grade."""

    score: float | None
    maximum: float
    holds: list[str]
    excused: bool
    timing: str | None
    outdated: list[str]
    comment: str
    in_group: bool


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


@dataclass
class Sheet:
    """A row that gets no grade keeps its cell: in Canvas, a blank would erase the grade that is there."""

    export: Export
    roster: Roster
    column: Column
    # What a full score is scaled to.
    limit: float | None
    comments: bool

    def __post_init__(self) -> None:
        self._decimal_mark, self._comment_column = self.roster.decimal_mark, self.roster.comment_column

    def fill(self, person: Person, student: str, outcome: Outcome) -> None:
        warn, old = self.export.warn, tidy(person.row.cells[self.column.index])
        if outcome.excused:
            self._excuse(person)
        elif outcome.score is None:
            kept = f"; its present grade, {old}, is kept" if old else ""
            who = str(person) if student in str(person) else f"{person}, there called {student}"
            warn("No grade until settled in overrides.csv", f"{who}: {', '.join(outcome.holds)}{kept}")
        elif heading := self._protection(person):
            warn(heading, f"{person}: earned {plain(outcome.score)}")
        else:
            self._give(person, outcome, outcome.score)

    def _give(self, person: Person, outcome: Outcome, earned: float) -> None:
        warn, old = self.export.warn, tidy(person.row.cells[self.column.index])
        score = hundredths(earned * self.limit / outcome.maximum) if self.limit else earned
        most = self.limit
        if most and score > most and self.roster.system == "moodle":
            warn("Cut to the maximum, as Moodle skips a grade above it", f"{person}: earned {plain(score)}")
            score = most
        elif most and score > most and self.roster.system == "brightspace":
            warn("Above the maximum, which Brightspace cuts unless the item allows it", str(person))
        self._write(person, score)
        if old not in ("", "-") and _number(old) != score and fold(old) != "needs grading":
            warn("Replaces an earlier grade", f"{person}: {old} becomes {plain(score)}")
        warn(CONCERNS["outdated override"][0], *(f"{person}: {text}" for text in outcome.outdated))
        if outcome.timing:
            warn(CONCERNS[outcome.timing][0], str(person))
        if self.comments and self._comment_column is not None:
            if may_replace(person.row.cells[self._comment_column]):
                person.row.cells[self._comment_column] = outcome.comment
            else:
                warn("Has a comment already, which is kept", str(person))

    def fill_missing(self, person: Person, reason: str, zero: bool) -> None:
        is_empty = tidy(person.row.cells[self.column.index]) in ("", "-")
        if reason == "excused":
            self._excuse(person)
        elif reason:
            self.export.warn("Dropped, or waiting on an extension, and left so", f"{person}: {reason}")
        elif zero and is_empty and not person.locked:
            self._write(person, 0)
            self.export.warn("No submission, and given 0", str(person))
        else:
            self.export.warn("In the roster, with no submission", str(person))

    def describe(self, maxima: Iterable[float], scale: bool) -> str:
        header = tidy(self.roster.table.header[self.column.index])
        text = f"Wrote {count(self.export.filled, 'grade')} into {header!r}"
        ours = " or ".join(map(plain, sorted(maxima)))
        if self.limit and plain(self.limit) != ours:
            return f"{text}, scaled from {ours} to its {count(self.limit, 'point')} (--no-scale keeps them)."
        if scale and not self.limit:
            return f"{text}, out of {ours} and not scaled: the file gives the column no maximum."
        return f"{text}, out of {ours}."

    def _protection(self, person: Person) -> str:
        old = fold(person.row.cells[self.column.index])
        if old == "n/a":
            return _NOT_ASSIGNED
        return _LEFT_ALONE if old in ("ex", "excused", "exempt") or person.locked else ""

    def _excuse(self, person: Person) -> None:
        if heading := self._protection(person):
            self.export.warn(heading, str(person))
        elif self.roster.system == "canvas":
            person.row.cells[self.column.index] = "EX"
            self.export.filled += 1
            self.export.warn("Excused", str(person))
        else:
            self.export.warn("Excused, which you must enter in the gradebook yourself", str(person))

    def _write(self, person: Person, score: float) -> None:
        text = f"{score:.2f}" if self.roster.system in ("canvas", "moodle") else plain(score)
        person.row.cells[self.column.index] = text.replace(".", self._decimal_mark)
        self.export.filled += 1


def _number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", cell) else None


def render(roster: Roster, column: Column) -> bytes:
    table, texts = roster.table, roster.text_columns
    kept = roster.keep(column) if roster.keep else range(len(table.header))

    def cell(index: int, text: str) -> str:
        # An apostrophe would hide the row from the LMS, and a plain login can call nothing.
        is_key = index in roster.keys and re.fullmatch(r"[\w.@+-]+", text)
        return text if is_key or index in texts else as_text(text)

    rows = ([cell(index, row.cells[index]) for index in kept] for row in table.rows)
    return table.to_bytes([[table.header[index] for index in kept], *rows])
