"""`grader explain`, `grader changes` and `grader drop`"""

import shlex
from typing import Annotated

import typer

from ..course.formgrader import open_link
from ..errors import InputError
from ..grades.changes import move, offer
from ..grades.folder import Folder
from ..grades.store import locked, moving, require_results
from ..grades.values import count
from ..report import write_reports
from ..report.defence import print_grade, print_moves
from ..report.screen import Screen
from .options import OutArgument

StudentArgument = Annotated[
    str, typer.Argument(help="As in the first column of grades.csv, or a full name, an email or an id.")
]


def explain(out: OutArgument, student: StudentArgument) -> None:
    """Explain one student's grade: the sum, the points lost, and every change with its cause."""
    require_results(out)
    folder = Folder(out, open_link)
    found = folder.one(student)
    print_grade(folder, found)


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
    require_results(out)
    folder, screen = Folder(out, open_link), Screen()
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


def drop(
    out: OutArgument,
    student: StudentArgument,
    undo: Annotated[bool, typer.Option("--undo", help="Take the student back.")] = False,
) -> None:
    """Take a student out of the results, the reports and the exports. Grading again leaves them out."""
    require_results(out)
    with locked(out):
        folder = Folder(out, open_link)
        with moving(folder, found := folder.one(student), drop=not undo):
            write_reports(Folder(out, open_link))
    if undo:
        Screen().say(f"{found} is back. If they have handed in since, run `grader grade` again.")
    else:
        Screen().say(f"Dropped {found}. To undo: {shlex.join(['grader', 'drop', str(out), found, '--undo'])}")
