"""`grader canvas fetch` and `grader canvas post`"""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..kit.loader.text import printable
from .report import OutArgument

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
    _list({"Handed nothing in": fetched.missing, "Could not be fetched": fetched.failed})
    print(f"{fetched.new} fetched, {fetched.unchanged} unchanged.")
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
    from ..grades.claim import locked
    from ..grades.folder import Folder, require_results
    from ..platforms.canvas.plan import make_plan
    from ..platforms.canvas.post import post
    from ..platforms.canvas.site import FAULTS, Site, name_of

    require_results(out, None)
    # The lock also keeps two postings from each adding the same comment.
    with locked(out):
        site, folder = Site(address), Folder(out)
        plan = make_plan(site, folder, scale, zero_missing)
        _list(plan.warnings)
        _say(f"{site.assignment.name}: {len(plan.changes)} to post, {plan.unchanged} there already.")
        failures = in_a_row = 0
        for change in plan.changes:
            before, after = (
                f"{score:g}" if isinstance(score, int | float) else score or "blank"
                for score in (change.before, change.score)
            )
            line = f"  {name_of(change.row)}: {before} -> {after}" + ", with feedback" * bool(change.page_of)
            try:
                if confirm:
                    post(site, folder, change)
                in_a_row = 0
            except FAULTS as error:
                failures, in_a_row = failures + 1, in_a_row + 1
                line += f". NOT POSTED: {site.cause(error)}"
            _say(line)
            if in_a_row == _FAILURES_IN_A_ROW:
                break
    if failures:
        raise InputError("Not everything was posted. The same command posts the rest, and nothing twice.")
    if plan.changes and not confirm:
        print("Nothing was posted. Add --confirm to post this.")
    elif plan.changes and getattr(site.assignment, "post_manually", False):
        print("Students will see this once you choose Post Grades in Canvas's gradebook.")


def _list(warnings: dict[str, list[str]]) -> None:
    for heading, cases in warnings.items():
        if cases:
            print(f"{heading} ({len(cases)}):")
        for case in cases:
            _say(f"  {case}")


def _say(line: str) -> None:
    print(printable(line).replace("\n", " "), flush=True)
