"""Sending grades back: the file that an LMS imports, which is its own export with one column filled in."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..files import replacing
from ..grades.arithmetic import Grade
from ..grades.decisions import WHOLE
from ..grades.folder import Folder
from ..grades.roster import Listed, Person
from ..grades.store import Arrived, take_list
from ..grades.values import count, fold, hundredths, plain, tidy, with_name
from ..report.build import write_reports
from ..report.concerns import CONCERNS
from .gradebook import Gradebook, Line

_NAMED = 5
_PAGE = "feedback.html"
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


def prepare(folder: Folder, rows: list[Listed], zero_missing: bool) -> tuple[Iterator[Grade | str], Warnings]:
    """Renew the reports. Refuses if a grade could go to the wrong person.

    Returns each row's grade. In place of one stands "excused", another reason to give no zero, or nothing.
    """
    summary, warnings, roster = write_reports(folder), Warnings(list), folder.roster
    if faults := [case.text for case in summary.attention.get("faulty override", ())]:
        raise InputError("\n  ".join([f"No grade was sent. In {folder.out}, correct:", *faults]))
    for kind in ("attention", "unread file", "marks", "waiting"):
        cases = summary.attention.get(kind, ())
        warnings[CONCERNS[kind][0]] += map(str, cases)
    people = [roster.only(row.known_as) for row in rows]
    listed, loose = set(people), list(roster.waiting)
    reached = {name for person in people if person for name in person.work}
    for student in folder.students:
        person = folder.people[student]
        who = with_name(student, folder.attempts[student].origin.name if person.own else "")
        is_listed = person in listed or (person.is_group and student in reached)
        if not is_listed and person.maybe:
            warnings["Ambiguous, so not sent"].append(f"{who} could be {' or '.join(map(str, person.maybe))}")
        elif not is_listed:
            warnings["Submitted, but not in the roster"].append(who)
            loose.append(student)
        elif student in roster.lone:
            heading = "Seems to be group work; name the other members in groups.csv"
            warnings[heading].append(f"{who} went to {person} alone")
            loose.append(student)
        elif student in roster.by_name:
            warnings["Matched by name or likeness, not by an id"].append(f"{student} is {person}")
    if zero_missing and loose:
        raise InputError(
            f"--zero-missing could give 0 to the wrong person, as no row fits {', '.join(loose[:5])}. "
            "Correct the name, list a group in groups.csv, or take out with `grader drop` whoever has left."
        )

    def grade_of(person: Person) -> Grade | str:
        if student := folder.student_of(person):
            return "excused" if (grade := folder.grade(student)).excused else grade
        return folder.absence(person)

    return (grade_of(person) if person else "shares an id" for person in people), warnings


class Export:
    """Fills a gradebook in, when it is made. The caller holds the folder's lock.

    A row that gets no grade keeps its cell: in Canvas, a blank would erase the grade that is there.
    """

    def __init__(
        self,
        folder: Folder,
        book: Gradebook,
        wanted: str | None = None,
        scale: bool = True,
        zero_missing: bool = False,
        comments: bool = True,
    ) -> None:
        like, assignment = folder.blank("not_started"), folder.out.resolve().name if folder.course else ""
        self.column = book.choose(wanted, like.title, f"{like.lesson} {like.part}".strip(), assignment)
        # What a full score is scaled to.
        self._limit = book.maximum(self.column) if scale else None
        self._book, self._scale, self._decimal_mark = book, scale, book.decimal_mark()
        self._folder, self._comments = take_gradebook(folder, book), book.comments if comments else None
        self.filled, self._maxima = 0, set[float]()
        # Each line that has a settled grade, with its student and the one whose work it is.
        self._settled: list[tuple[Line, str, str]] = []
        grades, self.warnings = prepare(self._folder, [line.listed for line in book.lines], zero_missing)
        self.warnings |= book.warnings
        for line, grade in zip(book.lines, grades, strict=True):
            if grade == "excused":
                self._excuse(line)
            elif isinstance(grade, Grade):
                self._fill(line, grade)
            elif grade:
                self.warnings["No grade here, and left so"].append(f"{line}: {grade}")
            elif zero_missing and self._cell(line) in ("", "-") and not line.locked:
                self._write(line, 0)
                self.warnings["No submission, and given 0"].append(str(line))
            else:
                self.warnings["In the roster, with no submission"].append(str(line))

    def describe(self) -> str:
        header = tidy(self._book.table.header[self.column.index])
        text = f"Wrote {count(self.filled, 'grade')} into {header!r}"
        ours = " or ".join(map(plain, sorted(self._maxima)))
        if ours and self._limit and plain(self._limit) != ours:
            return f"{text}, scaled from {ours} to its {count(self._limit, 'point')} (--no-scale keeps them)."
        if ours and self._scale and not self._limit:
            return f"{text}, out of {ours} and not scaled: the file gives the column no maximum."
        return f"{text}, out of {ours}." if ours else f"{text}."

    def write_zip(self, path: Path, by_group: bool) -> int:
        folder, book, pages = self._folder, self._book, {}
        assert callable(book.zip_folder)
        for line, student, owner in self._settled:
            is_groups = bool(owner) and folder.people[student].is_teamed
            name = owner and book.zip_folder(line, folder.attempts[owner].origin, by_group and is_groups)
            if not name:
                self.warnings["Not from this LMS's download, so not in the zip"].append(student)
            # A folder that several members share gets the page that says nothing personal.
            elif is_groups and (by_group or name in pages):
                pages[name] = folder.page(owner)
            else:
                pages.setdefault(name, folder.page(student))
            if is_groups and not by_group and book.on_groups:
                self.warnings["Check the zip before you upload it"] = [book.on_groups]
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            for name, page in pages.items():
                archive.writestr(zipfile.ZipInfo(f"{name}/{_PAGE}"), page.read_bytes(), zipfile.ZIP_DEFLATED)
        return len(pages)

    def _fill(self, line: Line, grade: Grade) -> None:
        old, student, book, limit = self._cell(line), grade.result.student, self._book, self._limit
        self._maxima.add(grade.maximum)
        if grade.final is None:
            kept = f"; its present grade, {old}, is kept" if old else ""
            who = line if student in str(line) else f"{line}, there called {student}"
            self.warnings["No grade until it is settled"].append(f"{who}: {', '.join(grade.holds)}{kept}")
            return
        self._settled.append((line, student, grade.owner))
        if heading := self._protection(line):
            self.warnings[heading].append(f"{line}: earned {plain(grade.final)}")
            return
        score = hundredths(grade.final * limit / grade.maximum) if limit else grade.final
        if limit and score > limit and book.above_maximum:
            self.warnings[book.above_maximum].append(f"{line}: earned {plain(score)}")
            score = limit if book.is_cut else score
        self._write(line, score)
        is_same = re.fullmatch(r"\d+([.,]\d+)?", old) and float(old.replace(",", ".")) == score
        if fold(old) not in ("", "-", "needs grading") and not is_same:
            self.warnings["Replaces an earlier grade"].append(f"{line}: {old} becomes {plain(score)}")
        if grade.penalty and book.on_penalties:
            self.warnings[book.on_penalties].append(str(line))
        if self._comments is not None:
            if not (comment := line.cells[self._comments].strip()) or _OUR_COMMENT.fullmatch(comment):
                line.cells[self._comments] = _comment_on(grade)
            else:
                self.warnings["Has a comment already, which is kept"].append(str(line))

    def _cell(self, line: Line) -> str:
        return tidy(line.cells[self.column.index])

    def _protection(self, line: Line) -> str:
        if (old := fold(self._cell(line))) == "n/a":
            return "Not assigned in the gradebook (N/A), and left so"
        return _LEFT_ALONE if old in ("ex", "excused", "exempt") or line.locked else ""

    def _excuse(self, line: Line) -> None:
        if not (heading := self._protection(line)) and self._book.excused:
            line.cells[self.column.index], heading = self._book.excused, "Excused"
            self.filled += 1
        self.warnings[heading or "Excused, which you must enter in the gradebook yourself"].append(str(line))

    def _write(self, line: Line, score: float) -> None:
        text = f"{score:.2f}" if self._book.has_decimals else plain(score)
        line.cells[self.column.index] = text.replace(".", self._decimal_mark)
        self.filled += 1


def check_zip(book: Gradebook, path: Path) -> None:
    if isinstance(book.zip_folder, str):
        raise InputError(book.zip_folder)
    if path.is_dir() or path.resolve() == book.table.path.resolve():
        raise InputError(f"{path} is {'a folder' if path.is_dir() else 'the roster'}. Name a new .zip file.")
    # The download of submissions has a similar name, and must never be overwritten.
    names = zipfile.ZipFile(path).namelist() if zipfile.is_zipfile(path) else [""]
    if path.exists() and path.stat().st_size and not all(name.endswith(f"/{_PAGE}") for name in names):
        raise InputError(f"{path} holds something other than feedback pages. Name a new .zip file.")


def _comment_on(grade: Grade) -> str:
    lost = [task.id for task in grade.result.tasks if grade.points(task) < task.max_score]
    lost += [item.id for item in grade.result.explanations if grade.points(item) < item.manual_points]
    # A score for the whole takes the place of the tasks'.
    lost = [] if grade.is_settled(WHOLE) else [id for id in lost if id not in grade.excused_tasks]
    text = f"Autograder: {plain(grade.so_far)} out of {plain(grade.maximum)}."
    if lost:
        more = f" and {len(lost) - _NAMED} more" if len(lost) > _NAMED else ""
        text += f" Points lost on {', '.join(id.partition('.')[2] or id for id in lost[:_NAMED])}{more}."
    return text + (f" Late penalty: {plain(grade.lateness.percent)}%." if grade.lateness.percent else "")
