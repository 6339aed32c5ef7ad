"""`grader export`"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..course.formgrader import open_link
from ..errors import InputError
from ..grades.folder import Folder
from ..grades.store import locked, require_results
from ..grades.values import count
from ..lesson import load_lesson
from ..platforms import GRADEBOOKS
from ..platforms.export import Export, check_zip
from ..report.screen import print_warnings
from .options import LessonOption, OutArgument

System = Literal["canvas", "moodle", "blackboard", "brightspace"]


def export(
    out: OutArgument,
    to: Annotated[System, typer.Option(case_sensitive=False, help="The LMS.")],
    roster: Annotated[Path, typer.Option(metavar="FILE", help="That LMS's own gradebook export.")],
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column to fill: its title, part of it, or its id.")
    ] = None,
    scale: Annotated[bool, typer.Option(help="Scale the grades to the column's maximum.")] = True,
    lesson: LessonOption = None,
    feedback_zip: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also write the feedback pages, as Moodle or Brightspace takes them."
        ),
    ] = None,
    group_folders: Annotated[
        bool,
        typer.Option("--group-folders", help="In Moodle's zip, one folder for a group, not for each member."),
    ] = False,
    zero_missing: Annotated[
        bool, typer.Option("--zero-missing", help="Give 0 to those in the roster who handed nothing in.")
    ] = False,
    comments: Annotated[
        bool, typer.Option(help="Write a short comment into Moodle's or Blackboard's empty comment cells.")
    ] = True,
) -> None:
    """Print the file that the LMS imports. Whoever is unmatched or unsettled is listed on stderr."""
    require_results(out, load_lesson(lesson).name if lesson else None)
    book = GRADEBOOKS[to](roster)
    if feedback_zip:
        check_zip(book, feedback_zip)
    # Another export has soon finished.
    with locked(out, patience=30):
        made = Export(Folder(out, open_link), book, column, scale, zero_missing, comments)
        outcome = made.describe()
        if feedback_zip:
            pages = made.write_zip(feedback_zip, group_folders)
            outcome += f" Wrote {count(pages, 'feedback page')} into {feedback_zip}."
    sys.stdout.buffer.write(book.to_bytes(made.column))
    sys.stdout.buffer.flush()
    print_warnings(made.warnings, outcome)
    if not made.filled:
        raise InputError("The file holds no new grade, so there is nothing to upload.")
