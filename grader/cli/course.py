"""`grader course`"""

import os
import shutil
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from ..errors import InputError
from ..files import write_atomically
from ..grades.course import COURSE, ROSTER, Course, given_settings, read_roster, write_settings
from ..grades.marks import rubric
from ..grades.roster import HEADERS
from ..grades.store import locked
from ..grades.values import count
from ..report.spreadsheet import sheet_line
from .options import option, with_policy

_HEADING = """\
# Any setting, for all assignments here, or for one under its own heading:
#
#   [assignments.hw1]
#   due = "2026-10-05 23:59"
#   weight = 2
"""


@with_policy
def course(
    folder: Annotated[Path, Argument(metavar="COURSE", help="The folder of the new course.")],
    roster: Annotated[Path, option("FILE", "Any LMS's gradebook, or a table of names and emails.")],
    earlier: Annotated[Path | None, option("COURSE", "Take over its settings and rubrics.", "--from")] = None,
    **policy: Any,
) -> None:
    """Start a course, which holds the policy and the students for all its assignments."""
    if (folder / COURSE).exists():
        raise InputError(f"{folder} is a course already. To change who is in it, edit its {ROSTER}.")
    if earlier and not (earlier / COURSE).is_file():
        raise InputError(f"{earlier} holds no {COURSE}. --from takes the folder of an earlier course.")
    people, old, given = read_roster(roster), Course(earlier) if earlier else None, given_settings(policy)
    wanted = {"name", "email", "aliases"}.union(*(each.known_as for each in people))
    kinds = [kind for kind in HEADERS if kind in wanted]
    rows = [[HEADERS[kind][0] for kind in kinds]]
    rows += [[each.known_as.get(kind, "") for kind in kinds] for each in people]
    with locked(folder):
        if not (folder / ROSTER).exists() or not roster.samefile(folder / ROSTER):
            # The byte-order mark makes Excel open, and so save, the file as UTF-8.
            write_atomically(folder / ROSTER, "\ufeff" + "".join(map(sheet_line, rows)))
        write_atomically(folder / COURSE, _HEADING)
        write_settings(folder / COURSE, (_handed_on(old.shared, old, folder) if old else {}) | given)
        for name, settings in old.assignments.items() if old else ():
            assert old
            write_settings(folder / COURSE, _handed_on(settings, old, folder), name)
            if (rubrics := old.folder / name / rubric.FILE).is_file():
                write_atomically(folder / name / rubric.FILE, rubrics.read_bytes())
    print(f"Wrote a course of {count(len(people), 'student')} to {folder}.")
    print(f"Give each assignment its `due` in {folder / COURSE}, or give --due when you first grade it.")


def _handed_on(settings: dict[str, Any], old: Course, folder: Path) -> dict[str, Any]:
    """No date carries over, and no comment, which may name a student. A lesson or part inside is copied."""
    settings = {key: value for key, value in settings.items() if key not in ("due", "slip_days_spent_in")}
    for key in settings.keys() & {"lesson", "part"}:
        if (source := Path(settings[key] or "")).is_relative_to(old.folder.resolve()) and source.exists():
            settings[key] = str(copy := folder.resolve() / os.path.relpath(source, old.folder.resolve()))
            # A part's prose is in a folder of its name, unless an assignment was graded into that.
            place = source.with_suffix("") if key == "part" else source
            if place.is_dir() and not (place / ".lock").exists():
                shutil.copytree(place, copy.with_name(place.name), dirs_exist_ok=True)
            if key == "part":
                write_atomically(copy, source.read_bytes())
    return settings
