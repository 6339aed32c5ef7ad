"""`grader release`"""

import shlex
import sys
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..grades.course import policy_in
from ..platforms.gradescope import Visibility
from ..release.exposure import close_answers
from ..release.stubs import left_out_notes, stale_mentions
from ..release.writing import require_empty, write_files
from ..verify.stamp import needs_verifying
from .options import AssignmentOption, LessonOption, PartOption, lesson_in, settings_of


class Format(StrEnum):
    folder = "folder"
    nbgrader = "nbgrader"
    gradescope = "gradescope"


def release(
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new or empty folder.")],
    format: Annotated[
        Format, typer.Option(help="The students' folder, an nbgrader course, or Gradescope's autograder zip.")
    ] = Format.folder,
    visibility: Annotated[
        Visibility | None,
        typer.Option(help="When students see their results on Gradescope. Default: after_published."),
    ] = None,
    lesson: LessonOption = None,
    part: PartOption = None,
    assignment: AssignmentOption = None,
) -> None:
    """Write what is handed out."""
    if visibility and format != Format.gradescope:
        raise InputError("--visibility is for --format gradescope only.")
    require_empty(out)
    kept = settings_of(assignment, lesson=lesson, part=part)
    loaded = lesson_in(kept)
    for closed in close_answers(loaded):
        print(f"Closed {closed} to the other users of this machine, as it holds answers.", file=sys.stderr)

    from ..grading.suite import Suite

    suite = Suite(loaded)
    if format == Format.folder:
        from ..release.folder import folder_files

        write_files(out, folder_files(suite))
        print(f"Wrote the students' folder to {out}. `pytest` works inside it.")
    elif format == Format.nbgrader:
        from ..course.config import course_files
        from ..release.notebook import assignment_files

        write_files(out, course_files(loaded, assignment_files(suite), out.resolve().name), private=True)
        print(f"Wrote an nbgrader course to {out}. Its source/ holds the solutions, so only you can read it.")
        if not find_spec("nbgrader"):
            print("nbgrader is not installed here: install the kit with its [nbgrader] extra.")
        print("Next, inside it, set c.Exchange.root in nbgrader_config.py.")
        print(f"Then run: nbgrader generate_assignment {loaded.assignment}")
    else:
        from ..release.bundle import bundle

        suite.catalogue  # noqa: B018 (a fault in it must show here, and not on Gradescope)
        visibility = visibility or Visibility.after_published
        # Gradescope cannot count slip days, so with those the penalty is left to `grader grade`.
        policy = policy_in({} if kept.get("slip_days") else kept)
        write_files(out, {"autograder.zip": bundle(loaded, visibility, policy)}, private=True)
        print(f"Wrote {out / 'autograder.zip'}. It holds the solutions: upload it, and do not hand it out.")
        print(
            f"Set the autograder's points to {loaded.max_score:g}. The results' visibility is {visibility}."
        )
    print(loaded.describe_points())
    for note in [*left_out_notes(suite.selection), *stale_mentions(loaded, suite.selection)]:
        print(note)
    if not loaded.has_hidden_tests:
        print("There are no hidden tests, so work is graded by the public ones.")
    if needs_verifying(loaded):
        command = ["grader", "verify", "--lesson", str(loaded.root)]
        command += ["--part", str(loaded.part_file or loaded.part)] if loaded.part else []
        print(
            "Warning: this lesson has not passed `grader verify` since it was last changed. "
            f"Before you hand it out, run: {shlex.join(command)}",
            file=sys.stderr,
        )
