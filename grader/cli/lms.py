"""The commands that exchange work and grades with an LMS."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from ..errors import InputError
from ..grades.values import count
from ..platforms import GRADEBOOKS
from ..platforms.export import Export, check_zip
from ..report.screen import print_warnings, say, say_each
from .options import LessonPath, Out, Scale, ZeroMissing, flag, held, option

System = Literal["canvas", "moodle", "blackboard", "brightspace"]
Address = Annotated[str, Argument(metavar="ADDRESS", help="The assignment's address in your browser.")]
# After this many, Canvas is probably down, and each further student would only wait for it.
_FAILURES_IN_A_ROW = 5
_ABOUT = "Fetch submissions from Canvas, and post grades to it. The token comes from CANVAS_TOKEN."
canvas = Typer(help=_ABOUT, no_args_is_help=True)


def export(
    out: Out,
    to: Annotated[System, Option(case_sensitive=False, help="The LMS.")],
    roster: Annotated[Path, option("FILE", "That LMS's own gradebook export.")],
    column: Annotated[str | None, option("NAME", "The column to fill: its title, part of it, or id.")] = None,
    scale: Scale = True,
    lesson: LessonPath = None,
    feedback_zip: Annotated[Path | None, option("FILE", "Zip the pages for Moodle or Brightspace.")] = None,
    group_folders: Annotated[bool, flag("--group-folders", "In Moodle's zip, one folder a group.")] = False,
    zero_missing: ZeroMissing = False,
    comments: Annotated[bool, Option(help="Fill Moodle's or Blackboard's empty comment cells.")] = True,
) -> None:
    """Print the file that the LMS imports. Whoever is unmatched or unsettled is listed on stderr."""
    # Another export has soon finished.
    with held(out, lesson, patience=30) as folder:
        book = GRADEBOOKS[to](roster)
        if feedback_zip:
            check_zip(book, feedback_zip)
        made = Export(folder, book, column, scale, zero_missing, comments)
        outcome = made.describe()
        if feedback_zip:
            pages = made.write_zip(feedback_zip, group_folders)
            outcome += f" Wrote {count(pages, 'feedback page')} into {feedback_zip}."
    sys.stdout.buffer.write(book.to_bytes(made.column))
    sys.stdout.buffer.flush()
    print_warnings(made.warnings, outcome)
    if not made.filled:
        raise InputError("The file holds no new grade, so there is nothing to upload.")


@canvas.command()
def fetch(address: Address, out: Annotated[Path, option("CLASS", "The folder for the submissions.")]) -> None:
    """Fetch the submissions with their times. A second run fetches only what is new."""
    from ..platforms.canvas.fetch import fetch
    from ..platforms.canvas.site import Site

    fetched = fetch(Site(address), out)
    warnings = {"Handed nothing in": fetched.missing, "Could not be fetched": fetched.failed}
    print_warnings(warnings, f"{fetched.new} fetched, {fetched.unchanged} unchanged.", say)
    if fetched.failed:
        raise InputError("Some submissions are missing. The same command fetches the rest.")


@canvas.command()
def post(
    out: Out,
    address: Address,
    confirm: Annotated[bool, flag("--confirm", "Post. Without it, nothing changes.")] = False,
    scale: Scale = True,
    zero_missing: ZeroMissing = False,
) -> None:
    """Show the grades and feedback pages that Canvas lacks, and post them once you confirm."""
    from ..platforms.canvas.post import make_plan, post
    from ..platforms.canvas.site import FAULTS, Site, name_of

    # The lock also keeps two postings from each adding the same comment.
    with held(out) as folder:
        site = Site(address)
        changes, unchanged, warnings = make_plan(site, folder, scale, zero_missing)
        outcome = f"{site.assignment.name}: {len(changes)} to post, {unchanged} there already."
        print_warnings(warnings, outcome, say)
        failures = in_a_row = 0
        for change in changes:
            before, after = (
                f"{score:g}" if isinstance(score, int | float) else score or "blank"
                for score in (change.before, change.score)
            )
            line = f"{name_of(change.row)}: {before} -> {after}" + ", with feedback" * bool(change.page)
            try:
                if confirm:
                    post(site, change)
                in_a_row = 0
            except FAULTS as error:
                failures, in_a_row = failures + 1, in_a_row + 1
                line += f". NOT POSTED: {site.cause(error)}"
            say_each([line])
            if in_a_row == _FAILURES_IN_A_ROW:
                break
    if failures:
        raise InputError("Not everything was posted. The same command posts the rest, and nothing twice.")
    if changes and not confirm:
        print("Nothing was posted. Add --confirm to post this.")
    elif changes and getattr(site.assignment, "post_manually", False):
        print("Students whose grades are not posted yet see this once you choose Post Grades in Canvas.")
