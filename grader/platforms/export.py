"""Sending grades back: the file that an LMS imports, which is its own export with one column filled in."""

import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..files import replacing
from ..grades.arithmetic import Grade
from ..grades.folder import Folder
from ..grades.roster import Listed, Person
from ..grades.store import Arrived, take_list
from ..grades.values import count, fold, hundredths, plain, tidy, with_name
from ..report import write_reports
from ..report.concerns import CONCERNS
from .gradebook import Column, Gradebook, Line

_NAMED = 5
# Nothing in it is free text, so it can be told from anything that a person wrote or added.
_OUR_COMMENT = re.compile(
    r"(<p>)?Autograder: [\d.]+ out of [\d.]+\.( Points lost on [\w.]+(, [\w.]+)*( and \d+ more)?\.)?"
    r"( Late penalty: [\d.]+%\.)?(</p>)?"
)
_LEFT_ALONE = "Excused or locked in the gradebook, and left so"
_ANONYMOUS = (
    "Canvas hid the authors of this download, and its gradebook does not give their anonymous ids. "
    "Turn anonymous grading off, download the submissions again, and grade them into a new folder. "
    "Or add a column `Anonymous ID` to the roster, with the ids in the first column of grades.csv."
)
# What the instructor should see before the grades go out, by heading.
Warnings = defaultdict[str, list[str]]


def take_gradebook(folder: Folder, book: Gradebook, arrived: Arrived | None = None) -> Folder:
    """Take in who the students are, with their groups, times and deadlines."""
    origins = {student: each.origin for student, each in folder.attempts.items()}
    names = [name for student, each in origins.items() for name in (student, each.name, *each.ids.values())]
    refusal = (
        f"No submission, such as {', '.join(list(origins)[:3])}, is in {book.table.path}. "
        "Export the gradebook of this course and assignment, with names, usernames and emails. "
        "If these are groups, name their members in groups.csv."
    )
    is_anonymous = any("anonymous" in each.ids for each in origins.values())
    return take_list(folder, book.name, book.listed(names), _ANONYMOUS if is_anonymous else refusal, arrived)


def prepare(folder: Folder, rows: list[Listed], zero_missing: bool) -> tuple[list[Person | None], Warnings]:
    """Renew the reports, and return each row's person. Refuses if a grade could go to the wrong one."""
    summary, warnings = write_reports(folder), Warnings(list)
    if faults := [case.text for case in summary.attention.get("faulty override", ())]:
        raise InputError("\n  ".join([f"No grade was sent. In {folder.out}, correct:", *faults]))
    for kind in ("attention", "unread file", "marks", "waiting"):
        cases = summary.attention.get(kind, ())
        warnings[CONCERNS[kind][0]] += [": ".join(filter(None, [case.student, case.text])) for case in cases]
    seating = folder.seating
    people = [found[0] if len(found := seating.roster.by_id(row.known_as)) == 1 else None for row in rows]
    reached = {name for person in people if person for name in seating.seat(person).work}
    listed = set(people)
    loose = list(folder.waiting)
    for student in folder.students:
        seat = folder.seats[student]
        who = with_name(student, folder.attempts[student].origin.name if seat.own else "")
        if seat.person not in listed and not (seat.is_group and student in reached):
            maybe = " or ".join(map(str, seat.person.maybe))
            heading = "Ambiguous, so not sent" if maybe else "Submitted, but not in the roster"
            warnings[heading].append(f"{who} could be {maybe}" if maybe else who)
            loose += [] if maybe else [student]
        elif student in seating.lone:
            heading = "Seems to be group work; name the other members in groups.csv"
            warnings[heading].append(f"{who} went to {seat.person} alone")
            loose.append(student)
        elif student in seating.by_name:
            warnings["Matched by name or likeness, not by an id"].append(f"{student} is {seat.person}")
    if zero_missing and loose:
        raise InputError(
            f"--zero-missing could give 0 to the wrong person, as no row fits {', '.join(loose[:5])}. "
            "Correct the name, list a group in groups.csv, or take out with `grader drop` whoever has left."
        )
    return people, warnings


@dataclass
class Export:
    """A row that gets no grade keeps its cell: in Canvas, a blank would erase the grade that is there."""

    book: Gradebook
    column: Column
    # What a full score is scaled to.
    limit: float | None
    comments: bool
    warnings: Warnings
    filled: int = 0
    maxima: set[float] = field(default_factory=set)
    # Each line that has a settled grade, with its student and the one whose work it is.
    settled: list[tuple[Line, str, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._decimal_mark = self.book.decimal_mark()

    def fill(self, line: Line, who: str, grade: Grade) -> None:
        old, student = self._cell(line), grade.result.student
        self.maxima.add(grade.maximum)
        if grade.excused:
            self._excuse(line, who)
        elif grade.final is None:
            kept = f"; its present grade, {old}, is kept" if old else ""
            called = "" if student in who else f", there called {student}"
            self.warnings["No grade until it is settled"].append(
                f"{who}{called}: {', '.join(grade.holds)}{kept}"
            )
        elif heading := self._protection(line):
            self.warnings[heading].append(f"{who}: earned {plain(grade.final)}")
        else:
            self._give(line, who, grade, grade.final)
        self.settled += [(line, student, grade.owner)] * (grade.final is not None)

    def fill_missing(self, line: Line, who: str, reason: str, zero: bool) -> None:
        if reason == "excused":
            self._excuse(line, who)
        elif reason:
            self.warnings["No grade here, and left so"].append(f"{who}: {reason}")
        elif zero and self._cell(line) in ("", "-") and not line.locked:
            self._write(line, 0)
            self.warnings["No submission, and given 0"].append(who)
        else:
            self.warnings["In the roster, with no submission"].append(who)

    def describe(self, scale: bool) -> str:
        text = f"Wrote {count(self.filled, 'grade')} into {tidy(self.book.table.header[self.column.index])!r}"
        ours = " or ".join(map(plain, sorted(self.maxima)))
        if ours and self.limit and plain(self.limit) != ours:
            return f"{text}, scaled from {ours} to its {count(self.limit, 'point')} (--no-scale keeps them)."
        if ours and scale and not self.limit:
            return f"{text}, out of {ours} and not scaled: the file gives the column no maximum."
        return f"{text}, out of {ours}." if ours else f"{text}."

    def write_zip(self, folder: Folder, path: Path, by_group: bool) -> int:
        assert callable(self.book.zip_folder)
        pages = {}
        for line, student, owner in self.settled:
            is_groups = folder.seats[student].is_teamed and owner in folder.attempts
            origin = folder.attempts[owner].origin if owner in folder.attempts else None
            name = origin and self.book.zip_folder(line, origin, by_group and is_groups)
            if not name:
                self.warnings["Not from this LMS's download, so not in the zip"].append(student)
            # A folder that several members share gets the page that says nothing personal.
            elif is_groups and (by_group or name in pages):
                pages[name] = folder.page(owner)
            else:
                pages.setdefault(name, folder.page(student))
            if is_groups and not by_group and self.book.on_groups:
                self.warnings["Check the zip before you upload it"] = [self.book.on_groups]
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            for name, page in pages.items():
                archive.writestr(
                    zipfile.ZipInfo(f"{name}/feedback.html"), page.read_bytes(), zipfile.ZIP_DEFLATED
                )
        return len(pages)

    def _give(self, line: Line, who: str, grade: Grade, earned: float) -> None:
        old, book = self._cell(line), self.book
        score = hundredths(earned * self.limit / grade.maximum) if self.limit else earned
        if self.limit and score > self.limit and book.above_maximum:
            self.warnings[book.above_maximum].append(f"{who}: earned {plain(score)}")
            score = self.limit if book.is_cut else score
        self._write(line, score)
        is_same = re.fullmatch(r"\d+([.,]\d+)?", old) and float(old.replace(",", ".")) == score
        if fold(old) not in ("", "-", "needs grading") and not is_same:
            self.warnings["Replaces an earlier grade"].append(f"{who}: {old} becomes {plain(score)}")
        if grade.penalty and book.on_penalties:
            self.warnings[book.on_penalties].append(who)
        if self.comments and book.comments is not None:
            if not (comment := line.row.cells[book.comments].strip()) or _OUR_COMMENT.fullmatch(comment):
                line.row.cells[book.comments] = _comment_on(grade)
            else:
                self.warnings["Has a comment already, which is kept"].append(who)

    def _cell(self, line: Line) -> str:
        return tidy(line.row.cells[self.column.index])

    def _protection(self, line: Line) -> str:
        if (old := fold(self._cell(line))) == "n/a":
            return "Not assigned in the gradebook (N/A), and left so"
        return _LEFT_ALONE if old in ("ex", "excused", "exempt") or line.locked else ""

    def _excuse(self, line: Line, who: str) -> None:
        if not (heading := self._protection(line)) and self.book.excused:
            line.row.cells[self.column.index], heading = self.book.excused, "Excused"
            self.filled += 1
        self.warnings[heading or "Excused, which you must enter in the gradebook yourself"].append(who)

    def _write(self, line: Line, score: float) -> None:
        text = f"{score:.2f}" if self.book.has_decimals else plain(score)
        line.row.cells[self.column.index] = text.replace(".", self._decimal_mark)
        self.filled += 1


def export_grades(
    folder: Folder,
    book: Gradebook,
    wanted: str | None = None,
    scale: bool = True,
    zero_missing: bool = False,
    comments: bool = True,
) -> tuple[Export, Folder]:
    """Fill the gradebook in. The caller holds the folder's lock."""
    like = folder.blank("not_started")
    column = book.choose(
        wanted,
        like.title,
        f"{like.lesson} {like.part}".strip(),
        folder.out.resolve().name * bool(folder.course),
    )
    limit = book.maximum(column) if scale else None
    folder = take_gradebook(folder, book)
    people, warnings = prepare(folder, [line.listed for line in book.lines], zero_missing)
    warnings |= book.warnings or {}
    export = Export(book, column, limit, comments, warnings)
    for line, person in zip(book.lines, people, strict=True):
        who = str(Person(line.listed.known_as))
        if person and (student := folder.student_of(person)):
            export.fill(line, who, folder.grade(student))
        else:
            export.fill_missing(line, who, folder.absence(person) if person else "shares an id", zero_missing)
    return export, folder


def check_zip(book: Gradebook, path: Path) -> None:
    if isinstance(book.zip_folder, str):
        raise InputError(book.zip_folder)
    if path.is_dir() or path.resolve() == book.table.path.resolve():
        raise InputError(f"{path} is {'a folder' if path.is_dir() else 'the roster'}. Name a new .zip file.")
    # The download of submissions has a similar name, and must never be overwritten.
    names = (
        zipfile.ZipFile(path).namelist()
        if zipfile.is_zipfile(path)
        else [""] * (path.exists() and path.stat().st_size > 0)
    )
    if not all(name.endswith("/feedback.html") for name in names):
        raise InputError(f"{path} holds something other than feedback pages. Name a new .zip file.")


def _comment_on(grade: Grade) -> str:
    lost = [task.id for task in grade.result.tasks if grade.points(task) < task.max_score]
    lost += [item.id for item in grade.result.explanations if grade.points(item) < item.manual_points]
    # A score for the whole takes the place of the tasks'.
    lost = [] if grade.is_settled("") else [id for id in lost if id not in grade.excused_tasks]
    text = f"Autograder: {plain(grade.so_far)} out of {plain(grade.maximum)}."
    if lost:
        more = f" and {len(lost) - _NAMED} more" if len(lost) > _NAMED else ""
        text += f" Points lost on {', '.join(id.partition('.')[2] or id for id in lost[:_NAMED])}{more}."
    return text + (f" Late penalty: {plain(grade.lateness.percent)}%." if grade.lateness.percent else "")
