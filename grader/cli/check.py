"""`grader check`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..lesson import load_lesson
from .options import FeedbackOption, FullOption, LessonOption, PartOption, UnconfinedOption, grading_settings


def check(
    submission: Annotated[Path, typer.Argument(help="A folder, a zip or a notebook.")],
    json: Annotated[bool, typer.Option("--json", help="Print the result file.")] = False,
    feedback: FeedbackOption = None,
    full: FullOption = False,
    unconfined: UnconfinedOption = False,
    lesson: LessonOption = None,
    part: PartOption = None,
) -> None:
    """Grade one submission."""
    from ..grading.opening import open_grader
    from ..intake import looks_like_a_class, read_submission

    loaded = load_lesson(lesson, part)
    work = read_submission(submission, loaded)

    with open_grader(loaded, grading_settings(feedback, full, unconfined)) as grader:
        result = grader.grade(work)
    if json:
        sys.stdout.buffer.write(result.to_json())
    else:
        from ..report import print_result

        print_result(result)
    if looks_like_a_class(submission, loaded):
        print(
            "Warning: this looks like a class, but its files were graded as one student's work. "
            "`grader grade` grades a class.",
            file=sys.stderr,
        )
    if result.has("grader_error"):
        raise typer.Exit(1)
