"""`grader explain` and `grader changes`"""

from typing import Annotated

import typer

from ..errors import InputError
from .drop import StudentArgument
from .report import OutArgument


def explain(out: OutArgument, student: StudentArgument) -> None:
    """Explain one student's grade: the sum, the points lost, and every change with its cause."""
    from ..grades.folder import Folder, require_results
    from ..report.defence import print_grade

    require_results(out, None)
    folder = Folder(out)
    found = folder.names.one(student, out)
    print_grade(folder.grade(found), folder.history.entries(found), found in folder.dropped)


def changes(
    out: OutArgument,
    since: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="ROUND", help="Compare with the end of this round. Default: the last but one."
        ),
    ] = None,
) -> None:
    """List whose grades moved, on which task and why. Each run that changes a grade is a round."""
    from ..grades.changes import move, offer
    from ..grades.folder import Folder, require_results
    from ..grades.values import count
    from ..report.defence import print_moves
    from ..report.screen import Screen

    require_results(out, None)
    folder, screen = Folder(out), Screen()
    last = folder.history.round - 1
    if since is not None and since > last:
        raise InputError(f"There is no round {since}: {out} has had {count(last, 'round')}.")
    start = since or max(1, last - 1)
    found = (move(name, folder.history.entries(name), start + 1) for name in folder.students)
    moves = sorted(filter(None, found), key=lambda each: each.change)
    if last < 2:
        screen.say("No grade has moved: there has been no second round.")
        return
    screen.say(f"{count(len(moves), 'grade')} moved between rounds {start} and {last}.", "bold")
    print_moves(screen, moves)
    if not folder.policy.keep_higher and (sentence := offer(moves)):
        screen.say(sentence, "yellow")
