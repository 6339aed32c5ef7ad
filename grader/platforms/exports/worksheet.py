"""What Moodle's worksheet knows and its download does not: when work came, and whether it is a draft."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from ...grades.folder import Folder
from ...grades.times import Times, read_times
from ...grades.values import describe_time, fold, parse_time, tidy
from .matching import match
from .rosters import Person, Roster

_TIME = "Last modified (submission)"
_DRAFT = re.compile(r"(draft|entwurf|brouillon|borrador|bozza|rascunho|concept)\b")


@dataclass
class Facts:
    # Those that the output folder does not have yet.
    times: Times = field(default_factory=dict)
    warnings: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def read_facts(folder: Folder, roster: Roster) -> Facts:
    facts, known = Facts(), read_times(folder.out)
    headings = {
        student: folder.heading(student) for student in folder.students if student in folder.own_files
    }
    matches = match({student: heading.origin for student, heading in headings.items()}, roster)
    column = roster.table.column(_TIME)
    times: Times = {}
    for person, student in matches.students.items():
        status = _status(roster, person)
        if _DRAFT.match(status):
            facts.warnings["Only a draft in Moodle, and graded as it stood"].append(str(person))
        cell = "" if column is None else tidy(person.row.cells[column])
        if cell in ("", "-") or headings[student].origin.submitted_at:
            continue
        try:
            time = parse_time(cell)
        except ValueError as error:
            facts.warnings["Times that were not taken"].append(f"{person}: {cell!r} {error}")
            continue
        key = student, headings[student].submission_digest
        if "extension" in status:
            text = (
                f"{person}: has an extension in Moodle. Enter it, and {describe_time(time)}, in overrides.csv"
            )
            facts.warnings["Times that were not taken"].append(text)
        elif _came_after_grading(folder, *key, time):
            facts.warnings["Changed in Moodle since it was graded, so download it again"].append(str(person))
        else:
            times[key] = time
    # The same work, saved again, is no later than it was.
    facts.times = {key: time for key, time in times.items() if key not in known}
    if (
        column is None
        and folder.policy.due
        and any(not each.origin.submitted_at for each in headings.values())
    ):
        facts.warnings["Times that were not taken"].append(
            f"{roster.table.path} has no column {_TIME!r}. Download it with Moodle set to English"
        )
    return facts


def _status(roster: Roster, person: Person) -> str:
    if (column := roster.table.column("Status")) is not None:
        return fold(person.row.cells[column])
    cells = (fold(person.row.cells[at]) for at in roster.group_columns)
    return next(filter(_DRAFT.match, cells), "")


def _came_after_grading(folder: Folder, student: str, digest: str, time: datetime) -> bool:
    graded = [
        entry.at for entry in folder.history.entries(student) if entry.state.submission_digest == digest
    ]
    time = folder.policy.local(time)
    return bool(graded and time.tzinfo) and time > graded[0]
