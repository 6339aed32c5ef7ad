"""`grader check`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..grading.batch import refuse_another_handout
from ..grading.opening import open_grader
from ..intake import looks_like_a_class, read_entry
from ..platforms import LAYOUTS
from ..report import print_result
from .options import (
    AssignmentOption,
    FeedbackOption,
    FullOption,
    LessonOption,
    PartOption,
    UnconfinedOption,
    grading_settings,
    lesson_in,
    settings_of,
)


def check(
    submission: Annotated[Path, typer.Argument(help="A folder, a zip or a notebook.")],
    json: Annotated[bool, typer.Option("--json", help="Print the result file.")] = False,
    feedback: FeedbackOption = None,
    full: FullOption = None,
    unconfined: UnconfinedOption = False,
    lesson: LessonOption = None,
    part: PartOption = None,
    assignment: AssignmentOption = None,
) -> None:
    """Grade one submission."""
    kept = settings_of(assignment, lesson=lesson, part=part, feedback=feedback, full=full)
    loaded = lesson_in(kept)
    entry = read_entry(submission, loaded, LAYOUTS)
    if not (lesson or part or assignment) and (entry.handout() or "hand-in" in submission.name):
        refuse_another_handout([entry], loaded, is_chosen=False)
    work = entry.read()
    with open_grader(loaded, grading_settings(kept, unconfined)) as grader:
        result = grader.grade(work)
    if json:
        sys.stdout.buffer.write(result.to_json())
    else:
        print_result(result)
    if looks_like_a_class(submission, loaded, LAYOUTS):
        print(
            "Warning: this looks like a class, but its files were graded as one student's work. "
            "`grader grade` grades a class.",
            file=sys.stderr,
        )
    if result.has("grader_error"):
        raise typer.Exit(1)
