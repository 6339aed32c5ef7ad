"""`grader export`"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..lesson import load_lesson
from .options import LessonOption


class System(StrEnum):
    canvas = "canvas"
    moodle = "moodle"
    blackboard = "blackboard"
    brightspace = "brightspace"


def export(
    out: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `grader grade` wrote.")],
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
    from ..grades.folder import require_results
    from ..platforms.exports.gradebook import export_grades
    from ..report.screen import print_warnings

    require_results(out, load_lesson(lesson).name if lesson else None)
    made = export_grades(
        out,
        to.value,
        roster,
        column,
        scale,
        zero_missing=zero_missing,
        comments=comments,
        feedback_zip=feedback_zip,
        group_folders=group_folders,
    )
    sys.stdout.buffer.write(made.content)
    sys.stdout.buffer.flush()
    print_warnings(made.warnings, made.outcome)
    if not made.filled:
        raise InputError("The file holds no new grade, so there is nothing to upload.")
