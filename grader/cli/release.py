"""`grader release`"""

import shlex
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..course.config import course_files
from ..errors import InputError
from ..grades.course import policy_in
from ..platforms.gradescope import Visibility
from ..release.bundle import bundle
from ..release.stubs import left_out_notes, stale_mentions
from ..release.writing import close_answers, require_empty, write_files
from ..report.screen import note
from ..verify.stamp import needs_verifying
from .options import Assignment, LessonPath, Part, lesson_in, settings_of


class Format(StrEnum):
    folder = "folder"
    nbgrader = "nbgrader"
    gradescope = "gradescope"


_VISIBILITY = Option(help="When students see their results on Gradescope. Default: after_published.")


def release(
    out: Annotated[Path, Argument(metavar="OUT", help="A new or empty folder.")],
    format: Annotated[Format, Option(help="The students' folder, a course, or a zip.")] = Format.folder,
    visibility: Annotated[Visibility | None, _VISIBILITY] = None,
    lesson: LessonPath = None,
    part: Part = None,
    assignment: Assignment = None,
) -> None:
    """Write what is handed out."""
    # These are slow to import, and --help must not wait for them.
    from ..grading.suite import Suite
    from ..release.folder import folder_files
    from ..release.notebook import assignment_files

    if visibility and format != Format.gradescope:
        raise InputError("--visibility is for --format gradescope only.")
    require_empty(out)
    kept = settings_of(assignment, lesson=lesson, part=part)
    loaded = lesson_in(kept)
    for closed in close_answers(loaded):
        note(f"Closed {closed} to the other users of this machine, as it holds answers.")

    suite = Suite(loaded)
    if format == Format.folder:
        write_files(out, folder_files(suite))
        print(f"Wrote the students' folder to {out}. `pytest` works inside it.")
    elif format == Format.nbgrader:
        write_files(out, course_files(loaded, assignment_files(suite), out.resolve().name), private=True)
        print(f"Wrote an nbgrader course to {out}. Its source/ holds the solutions, so only you can read it.")
        if not find_spec("nbgrader"):
            print("nbgrader is not installed here: install the kit with its [nbgrader] extra.")
        print("Next, inside it, set c.Exchange.root in nbgrader_config.py.")
        print(f"Then run: nbgrader generate_assignment {loaded.assignment}")
    else:
        suite.catalogue  # noqa: B018 (a fault in it must show here, and not on Gradescope)
        visibility = visibility or Visibility.after_published
        # Gradescope cannot count slip days, so with those the penalty is left to `grader grade`.
        policy = policy_in({} if kept.get("slip_days") else kept)
        write_files(out, {"autograder.zip": bundle(loaded, visibility, policy)}, private=True)
        print(f"Wrote {out / 'autograder.zip'}. It holds the solutions: upload it, and do not hand it out.")
        print(f"Set the autograder's points to {loaded.max_score:g}. The visibility is {visibility}.")
    print(loaded.describe_points())
    for line in [*left_out_notes(suite.selection), *stale_mentions(loaded, suite.selection)]:
        print(line)
    if not loaded.has_hidden_tests:
        print("There are no hidden tests, so work is graded by the public ones.")
    if needs_verifying(loaded):
        command = ["grader", "verify", "--lesson", str(loaded.root)]
        command += ["--part", str(loaded.part_file or loaded.part)] if loaded.part else []
        note("Warning: this lesson has not passed `grader verify` since it was last changed.")
        note(f"Before you hand it out, run: {shlex.join(command)}")
