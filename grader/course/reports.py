"""reports/ASSIGNMENT in the course: an ordinary output folder, from which every grade is worked out."""

import contextlib
from collections.abc import Iterator
from logging import Logger
from pathlib import Path

from nbgrader.converters import NbGraderException
from nbgrader.coursedir import CourseDirectory

from ..errors import InputError, KitError
from ..grades.folder import Folder
from ..grades.results import result_files
from ..grades.store import locked
from ..kit.loader.text import printable
from ..report.build import write_reports
from ..report.summary import Summary
from .formgrader import link_to_course, open_link


def reports_of(course: CourseDirectory, assignment: str) -> Path:
    # Not in autograded/: every file there goes on into the feedback, and results hold `detail`.
    return Path(course.root, "reports", assignment)


@contextlib.contextmanager
def held(course: CourseDirectory, assignment: str) -> Iterator[Path]:
    with locked(out := reports_of(course, assignment)):
        link_to_course(out, course.db_url, assignment)
        yield out


def refreshed(course: CourseDirectory, assignment: str, log: Logger) -> Folder | None:
    """Do what `grader report` does. There is no folder where the kit has graded nobody."""
    if not result_files(reports_of(course, assignment)):
        return None
    with held(course, assignment) as out:
        log_concerns(write_reports(folder := Folder(out, open_link)), log)
        return folder


def log_concerns(summary: Summary, log: Logger) -> None:
    for _, heading, _, cases in summary.concerns():
        log.warning("%s, in %s:%s", heading, summary.out, printable("".join(f"\n  {case}" for case in cases)))


@contextlib.contextmanager
def plain_errors(log: Logger) -> Iterator[None]:
    """Stop nbgrader's command with the cause, and no traceback."""
    try:
        yield
    except (InputError, KitError, OSError) as error:
        remedy = "set c.KitExporter.unconfined = True in nbgrader_config.py"
        message = printable(str(error)).replace("pass --unconfined", remedy)
        log.error("%s", message)
        raise NbGraderException(message) from None
