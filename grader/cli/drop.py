"""`grader drop`"""

from typing import Annotated

import typer

from .report import OutArgument

StudentArgument = Annotated[
    str, typer.Argument(help="As in the first column of grades.csv, or a full name, an email or an id.")
]


def drop(
    out: OutArgument,
    student: StudentArgument,
    undo: Annotated[bool, typer.Option("--undo", help="Take the student back.")] = False,
) -> None:
    """Take a student out of the results, the reports and the exports. Grading again leaves them out."""
    import shlex

    from ..grades import dropping
    from ..grades.claim import locked
    from ..grades.folder import require_results
    from ..report import write_reports
    from ..report.screen import Screen

    require_results(out, None)
    with locked(out):
        found = (dropping.take_back if undo else dropping.drop)(out, student)
        write_reports(out)
    if undo:
        Screen().say(f"{found} is back. If they have handed in since, run `grader grade` again.")
    else:
        Screen().say(f"Dropped {found}. To undo: {shlex.join(['grader', 'drop', str(out), found, '--undo'])}")
