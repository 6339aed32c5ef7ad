"""Moodle: <full name>_<participant id>_assignsubmission_<kind> in the download, and the grading worksheet."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ..errors import InputError
from ..grades.attempts import Attempt
from ..grades.results import Origin
from ..grades.roster import PARTICIPANT, Listed, is_worksheet_header
from ..grades.tables import Row, Table, has
from ..grades.values import fold, tidy, time_if_clear
from ..intake.handin import HandIn, Layout, Split, Upload, matching, part_of
from ..intake.tree import Folder, Item
from .gradebook import Column, Gradebook, Line, comment_column, lines_of, open_table

# The default group has no id.
_NAME = re.compile(
    r"(?P<person>.*?)(?:_(?P<id>[0-9]*))?_assignsubmission_[a-z]+(?:_(?P<file>.*)|\.zip)?", re.S
)
_DRAFT = re.compile(r"(draft|entwurf|brouillon|borrador|bozza|rascunho|concept)\b")
_DATE = re.compile(r"(?<!\d)20\d\d(?!\d).*\d[:.h] ?\d\d")


def _split(items: list[Item]) -> Split:
    students: dict[str, HandIn] = {}
    named, rest = matching(_NAME, items)
    for item, match in named:
        ids = {"id": match["id"]} if match["id"] else {"group": match["person"]}
        origin = Origin(system="moodle", entry=item.name, name=match["person"], ids=ids)
        student = match["id"] or match["person"]
        hand_in = students.setdefault(student, HandIn(student, origin, [Upload([], Attempt())]))
        name = match["file"] or ("" if isinstance(item, Folder) else item.name)
        hand_in.uploads[0].items.append(replace(item, name=name))
    return list(students.values()), rest


LAYOUT = Layout("moodle", _split, part_of(_NAME, "id"), part_of(_NAME, "file"))


def read_gradebook(path: Path) -> Gradebook:
    """The headers follow the user's language, so a column that has none in English is found by its place."""
    table = open_table(
        path,
        lambda row, below: has(row, "Identifier") or is_worksheet_header(row, below),
        "Identifier and Grade. In the Moodle assignment, choose Download grading worksheet",
    )
    if table.column("Scale") is not None:
        raise InputError(f"{path}: this assignment is graded on a scale. Set its grade type to Point.")
    is_english, identifier = table.column("Identifier") is not None, table.column("Identifier") or 0
    rows = [row for row in table.rows if PARTICIPANT.fullmatch(tidy(row.cells[identifier]))]
    lines = lines_of(table, rows, moodle=identifier, name=table.column("Full name") if is_english else 1)
    columns = _grade_columns(table, rows, is_english)
    status, due, submitted = map(table.column, ("Status", "Due date", "Last modified (submission)"))
    if not is_english and len(columns) == 1:
        status, due, submitted = _by_place(rows, columns[0].index)
    group, changeable = table.column("Group"), table.column("Grade can be changed")
    warnings = defaultdict(list)
    for line in lines:
        title, number = PARTICIPANT.findall(line.listed.known_as["moodle"])[0]
        line.listed.known_as |= {"moodle": number, "title": title}
        cells = ["" if at is None else line.cells[at] for at in (group, changeable, status, due, submitted)]
        line.listed.group, line.locked = tidy(cells[0]), fold(cells[1]) == "no"
        for heading in _read_times(line.listed, *cells[2:]):
            warnings[heading].append(str(line))
    return Gradebook(
        "moodle",
        table,
        lines,
        columns,
        [identifier],
        _zip_folder,
        comments=comment_column(table, columns),
        # In a language that is not known here, the comments are still the last column.
        texts=[] if is_english else [len(table.header) - 1],
        has_decimals=True,
        above_maximum="Cut to the maximum, as Moodle skips a grade above it",
        is_cut=True,
        is_single=True,
        on_penalties="Moodle will take a second late penalty if its own is on. Use its, or the kit's",
        on_groups="It has a folder for each member of a group. If your Moodle's download has one for each "
        "group, its importer may read their numbers as groups': export again with --group-folders.",
        warnings=warnings,
    )


def _grade_columns(table: Table, rows: list[Row], is_english: bool) -> list[Column]:
    grade, maximum = table.column("Grade"), table.column("Maximum Grade")
    if maximum is None and not is_english:
        # The maximum is the same in every row, and stands just after the grade.
        for index in range(2, len(table.header)):
            values = {tidy(row.cells[index]) for row in rows}
            if len(values) == 1 and re.fullmatch(r"\d+[.,]\d\d", values.pop()):
                maximum = index
        grade = maximum - 1 if grade is None and maximum else grade
    limit = next((row for row in rows if maximum is not None and tidy(row.cells[maximum])), None)
    most, line = (limit.cells[maximum], limit.line) if limit and maximum is not None else ("", 0)
    candidates = range(1, len(table.header)) if grade is None else [grade]
    return [Column(index, tidy(table.header[index]), "", most, line) for index in candidates]


def _by_place(rows: list[Row], grade: int) -> tuple[int | None, int | None, int | None]:
    """The status, the due date and the time of submission.

    Where anyone has an override, three dates follow the status: the opening, the due date and the cut-off.
    """
    columns = [{tidy(cell) for cell in column} for column in zip(*(row.cells for row in rows), strict=True)]
    dated = [at for at, cells in enumerate(columns) if all(map(_is_date, cells - {"", "-"}))]
    before = [at for at in dated if 2 < at < grade]
    filled = [at for at in before if columns[at] - {"", "-"}]
    texts = [at for at in range(2, filled[0] if filled else grade) if at not in dated]
    # Without those dates, a group or a marker may follow it, but only a status speaks of dates and drafts.
    telling = [
        at for at in texts if any(_DATE.search(cell) or _DRAFT.match(fold(cell)) for cell in columns[at])
    ]
    status = next(iter(telling or texts[-1:]), None)
    due = next(iter(filled), None)
    if status and due and {status + 1, status + 2, status + 3} <= set(before):
        due = status + 2
    return status, due, next((at for at in dated if at > grade + 1 and columns[at] != {""}), None)


def _is_date(cell: str) -> bool:
    return bool(_DATE.search(cell)) and " - " not in cell


def _read_times(listed: Listed, status: str, due: str, submitted: str) -> Iterator[str]:
    """Fill in the student's time and own deadline. Yield the headings under which to list them."""
    has_time = tidy(submitted) not in ("", "-")
    if not fold(status).startswith("no submission"):
        listed.has_work = has_time or fold(status).startswith("submitted")
        listed.submitted = _time(submitted)
    # An extension is one of the status's parts, and the only one with a date.
    texts = [part for part in re.split(r" - |\n", status) if _DATE.search(part) or "extension" in fold(part)]
    dates = [_time(text) for text in [*texts, due] if tidy(text) not in ("", "-")]
    listed.deadline, listed.is_extended = max(filter(None, dates), default=None), None in dates
    if _DRAFT.match(fold(status)):
        yield "Only a draft in Moodle, and graded as it stood"
    if listed.is_extended or (listed.has_work and has_time and not listed.submitted):
        yield "Has a date in the worksheet that could not be read"


def _time(text: str) -> datetime | None:
    """Read the date that a text ends in. A month's name may stand before its first number."""
    words = tidy(text).split()
    first = next((at for at, word in enumerate(words) if re.search(r"\d", word)), None)
    starts = () if first is None else (first, first - 1)[: first + 1]
    times = (time_if_clear(re.sub(r"^\D*[:：]", "", " ".join(words[start:]))) for start in starts)
    return next(filter(None, times), None)


def _zip_folder(line: Line, origin: Origin, is_groups: bool) -> str:
    known = line.listed.known_as
    name = origin.name if is_groups else known.get("name", "")
    id = origin.ids.get("id", "") if is_groups else known["moodle"]
    # The importer takes what follows the first `_` for the id, and skips hidden names.
    name = " ".join(re.sub(r"[^\w-]|_", " ", name).split())[:80] or "Participant"
    return f"{name}_{id}_assignsubmission_file"
