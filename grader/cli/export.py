"""`grader export`"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..kit.loader.text import printable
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
) -> None:
    """Print the file that the LMS imports. Whoever is unmatched or unsettled is listed on stderr."""
    from ..grades.folder import require_results
    from ..report.exports.gradebook import export_grades

    require_results(out, load_lesson(lesson).name if lesson else None)
    made = export_grades(out, to.value, roster, column, scale)
    sys.stdout.buffer.write(made.content)
    sys.stdout.buffer.flush()
    for heading, cases in made.warnings.items():
        print(f"{heading} ({len(cases)}):", file=sys.stderr)
        for case in cases:
            print("  " + " ".join(printable(case).split()), file=sys.stderr)
    print(printable(made.outcome), file=sys.stderr)
    if not made.filled:
        raise InputError("The file holds no new grade, so there is nothing to upload.")
