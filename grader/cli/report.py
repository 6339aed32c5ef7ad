"""`grader report`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..course.formgrader import open_link
from ..errors import InputError
from ..grades.course import COURSE, Course, update_settings
from ..grades.folder import Folder
from ..grades.store import Arrived, locked, require_results
from ..grades.values import count
from ..platforms.export import take_gradebook
from ..platforms.moodle import read_gradebook
from ..report import Summary, print_summary, write_reports
from ..report.screen import Screen, print_warnings
from ..report.term import write_term
from .known import KnownOption, keep_fingerprints
from .options import LessonOption, PartOption, lesson_in, settings_of, with_policy

WorksheetOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Moodle's grading worksheet, with the times and extensions."),
]


@with_policy
def report(
    out: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder that `grader grade` wrote, or a course.")
    ],
    lesson: LessonOption = None,
    known: KnownOption = None,
    part: PartOption = None,
    worksheet: WorksheetOption = None,
    zero_missing: Annotated[
        bool, typer.Option("--zero-missing", help="In a course's gradebook, count missing work as 0.")
    ] = False,
    **policy: Any,
) -> None:
    """Apply marks, overrides.csv and the policy, and write the reports again, without grading."""
    if (out / COURSE).is_file():
        if lesson or known or part or worksheet:
            raise InputError(
                f"{out} is a course. Give that option with the folder of one of its assignments."
            )
        return _report_term(out, zero_missing, policy)
    if zero_missing:
        raise InputError(
            "--zero-missing is for a course's gradebook. For one assignment, give it to `grader export`."
        )
    require_results(out)
    loaded = lesson_in(settings_of(out, lesson=lesson, part=part)) if lesson or known else None
    require_results(out, loaded.name if loaded else None)
    with locked(out):
        update_settings(out, **policy)
        if known and loaded:
            keep_fingerprints(out, loaded, known)
        summary = write_reports(with_worksheet(Folder(out, open_link), worksheet))
    return conclude(summary)


def with_worksheet(folder: Folder, worksheet: Path | None, arrived: Arrived | None = None) -> Folder:
    if worksheet:
        folder = take_gradebook(folder, book := read_gradebook(worksheet), arrived)
        print_warnings(
            book.warnings or {}, f"Read the times of {count(len(book.lines), 'student')} from {worksheet}."
        )
    return folder


def conclude(summary: Summary) -> None:
    print_summary(summary)
    if summary.faulty_overrides:
        raise InputError(f"Not every row in {summary.out} could be applied. Correct those listed.")
    if summary.grader_errors:
        raise typer.Exit(1)


def _report_term(out: Path, zero_missing: bool, policy: dict[str, Any]) -> None:
    with locked(out):
        update_settings(out, **policy)
        term, screen = write_term(Course(out), open_link, zero_missing), Screen()
    for each in term.assignments:
        graded = sum(row.cells[each.name].score is not None for row in term.rows if each.name in row.cells)
        screen.say(f"{each.name}: {count(graded, 'grade')} for {count(len(term.rows), 'student')}", "bold")
        for heading, size, _ in each.concerns:
            screen.say(f"  {heading} ({size})", "yellow")
    screen.say(f"Falling behind: {count(len(term.behind), 'student')}.")
    screen.say(f"\nThe term: {out / 'report.html'} (beside it: grades.csv)")
    if faults := [f"{each.name}: {each.fault}" for each in term.assignments if each.fault]:
        raise InputError("\n".join(faults))
