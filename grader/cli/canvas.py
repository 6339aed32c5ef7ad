"""`grader canvas fetch` and `grader canvas post`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..course.formgrader import open_link
from ..errors import InputError
from ..grades.folder import Folder
from ..grades.store import locked, require_results
from ..report.screen import one_line, print_warnings
from .options import OutArgument

canvas = typer.Typer(
    help="Fetch submissions from Canvas, and post grades to it. The token comes from CANVAS_TOKEN.",
    no_args_is_help=True,
)
Address = Annotated[str, typer.Argument(metavar="ADDRESS", help="The assignment's address in your browser.")]
# After this many, Canvas is probably down, and each further student would only wait for it.
_FAILURES_IN_A_ROW = 5


@canvas.command()
def fetch(
    address: Address,
    out: Annotated[Path, typer.Option(metavar="CLASS", help="The folder for the submissions.")],
) -> None:
    """Fetch the submissions with their times. A second run fetches only what is new."""
    from ..platforms.canvas.fetch import fetch
    from ..platforms.canvas.site import Site

    fetched = fetch(Site(address), out)
    warnings = {"Handed nothing in": fetched.missing, "Could not be fetched": fetched.failed}
    print_warnings(warnings, f"{fetched.new} fetched, {fetched.unchanged} unchanged.", sys.stdout)
    if fetched.failed:
        raise InputError("Some submissions are missing. The same command fetches the rest.")


@canvas.command()
def post(
    out: OutArgument,
    address: Address,
    confirm: Annotated[bool, typer.Option("--confirm", help="Post. Without it, nothing changes.")] = False,
    scale: Annotated[bool, typer.Option(help="Scale the grades to the assignment's points.")] = True,
    zero_missing: Annotated[
        bool, typer.Option("--zero-missing", help="Give 0 to those who handed nothing in.")
    ] = False,
) -> None:
    """Show the grades and feedback pages that Canvas lacks, and post them once you confirm."""
    from ..platforms.canvas.post import make_plan, post
    from ..platforms.canvas.site import FAULTS, Site, name_of

    require_results(out)
    # The lock also keeps two postings from each adding the same comment.
    with locked(out):
        site = Site(address)
        changes, unchanged, warnings = make_plan(site, Folder(out, open_link), scale, zero_missing)
        outcome = f"{site.assignment.name}: {len(changes)} to post, {unchanged} there already."
        print_warnings(warnings, outcome, sys.stdout)
        failures = in_a_row = 0
        for change in changes:
            before, after = (
                f"{score:g}" if isinstance(score, int | float) else score or "blank"
                for score in (change.before, change.score)
            )
            line = f"  {name_of(change.row)}: {before} -> {after}" + ", with feedback" * bool(change.page)
            try:
                if confirm:
                    post(site, change)
                in_a_row = 0
            except FAULTS as error:
                failures, in_a_row = failures + 1, in_a_row + 1
                line += f". NOT POSTED: {site.cause(error)}"
            print(one_line(line, 400), flush=True)
            if in_a_row == _FAILURES_IN_A_ROW:
                break
    if failures:
        raise InputError("Not everything was posted. The same command posts the rest, and nothing twice.")
    if changes and not confirm:
        print("Nothing was posted. Add --confirm to post this.")
    elif changes and getattr(site.assignment, "post_manually", False):
        print("Students whose grades are not posted yet see this once you choose Post Grades in Canvas.")
