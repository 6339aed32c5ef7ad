"""reports/ASSIGNMENT in the course: an ordinary output folder, from which every grade is worked out."""

import contextlib
from collections.abc import Iterator
from logging import Logger
from pathlib import Path
from typing import cast

from nbgrader.converters import NbGraderException
from nbgrader.coursedir import CourseDirectory

from ..errors import InputError, KitError
from ..grades.folder import Folder
from ..grades.results import result_files
from ..grades.store import locked
from ..kit.loader.text import printable
from ..report.build import write_reports
from .database import Database
from .formgrader import Formgrader, link_to_course, open_link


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
        return report(out, log)


def report(out: Path, log: Logger) -> Folder:
    """Write the reports, and log what needs a person. The caller holds the folder."""
    for _, heading, _, cases in write_reports(folder := Folder(out, open_link)).concerns():
        log.warning("%s, in %s:%s", heading, out, printable("".join(f"\n  {case}" for case in cases)))
    return folder


def database_of(folder: Folder) -> Database:
    return cast(Formgrader, folder.link).database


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
