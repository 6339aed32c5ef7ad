"""Where an assignment's settings and people are kept: in the course above it, or in its own folder."""

import os
import re
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ..errors import InputError
from ..files import write_atomically
from .policy import SETTINGS, Policy, as_typed, parse
from .roster import Listed, is_roster_header, is_worksheet_header, names_in
from .tables import read_table, read_text
from .values import describe_time, fold

COURSE, ROSTER, POLICY = "course.toml", "roster.csv", "policy.toml"
# Outside a course, what was graded and how. `grader grade` writes it, so that no option is typed twice.
_GRADED = "assignment.toml"
_GRADING = ("lesson", "part", "feedback", "full")
_KEYS = (*SETTINGS, *_GRADING, "weight")
Settings = dict[str, Any]


class Course:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / COURSE
        table = _read(self.path).unwrap()
        listed = table.pop("assignments", {})
        self.shared = _parsed(self.path, table)
        if not isinstance(listed, dict) or not all(isinstance(each, dict) for each in listed.values()):
            raise InputError(f"{self.path}: head each assignment with its name, as in [assignments.hw1].")
        for name in listed:
            if not re.fullmatch(r"\w[\w .-]*", name) or fold(name) in ("name", "email", "total"):
                raise InputError(f"{self.path}: {name!r} cannot name an assignment's folder and column.")
        self.assignments = {name: _parsed(self.path, each, name) for name, each in listed.items()}

    def in_order(self) -> list[Path]:
        """The assignments' folders, by their deadlines. That is the order in which slip days are spent."""
        due = {name: _merged(self.folder / name, self).get("due") for name in self.assignments}
        order = sorted(due, key=lambda name: str(due[name] or "never"))
        return [self.folder / name for name in order]

    def roster(self) -> list[Listed]:
        path = self.folder / ROSTER
        return read_roster(path) if path.exists() else []


def course_of(out: Path) -> Course | None:
    above = out.parent if out.name not in ("", "..") and out.parent.name else out.resolve().parent
    return Course(above) if (above / COURSE).is_file() else None


def read_roster(path: Path) -> list[Listed]:
    """Any LMS's gradebook or worksheet, or a table of names. A row that is repeated is one person."""
    table = read_table(path, is_roster_header, "a name, an email or a username", is_typed=True)
    columns = {}
    if table.column("Student", "LastName") is not None:
        columns["canvas"] = table.column("ID")
    elif table.rows and is_worksheet_header(table.header, table.rows[0].cells):
        is_named = table.column("name", "full name", "last name", "surname", "identifier") is not None
        columns |= {} if is_named else {"name": 1}
    people: dict[str, Listed] = {}
    for row in table.rows:
        if known_as := names_in(table, row, **columns):
            # Namesakes with nothing else to go by are two people.
            key = fold(str(known_as)) if known_as.keys() - {"name"} else str(row.line)
            people.setdefault(key, Listed(known_as | {"line": str(row.line)}, group=table.cell(row, "group")))
    if not people:
        raise InputError(f"{path} lists no students.")
    return list(people.values())


def read_settings(out: Path, **changes: Any) -> Settings:
    """An assignment's settings, with these changes. None changes nothing, and "none" removes a key."""
    course, given = course_of(out), given_settings(changes)
    name = out.resolve().name
    if course and name not in course.assignments and "due" not in given:
        raise InputError(
            f"{course.path} has no [assignments.{name}]. Add it there, or give --due. "
            f"Its assignments are: {', '.join(course.assignments) or 'none yet'}."
        )
    settings = {key: value for key, value in (_merged(out, course) | given).items() if value is not None}
    settings = {key: _seen_from(out / POLICY, key, value) for key, value in settings.items()}
    place = course.path if course else out / POLICY
    policy = policy_in(settings)
    if policy.due and not policy.due.tzinfo and not policy.timezone:
        raise InputError(
            f"The due date {describe_time(policy.due)} has no time zone. "
            f"Give --timezone, such as America/New_York, or set timezone in {place}."
        )
    if (policy.penalises or policy.slip_days) and not policy.due:
        rule = "A late penalty needs" if policy.penalises else "Slip days need"
        raise InputError(f"{rule} a due date. Give --due, or set due for {name} in {place}.")
    return settings


def policy_in(settings: Settings) -> Policy:
    return Policy(**{key: value for key, value in settings.items() if key in SETTINGS})


def update_settings(out: Path, **changes: Any) -> None:
    """Store what was given on the command line. `out` may be a course, whose shared settings then change."""
    given, course = given_settings(changes), Course(out) if (out / COURSE).is_file() else course_of(out)
    if course is None or course.folder != out:
        read_settings(out, **changes)
    if course:
        write_settings(course.path, given, None if course.folder == out else out.resolve().name)
    else:
        write_settings(out / POLICY, {key: given[key] for key in given if key in SETTINGS})
        write_settings(out / _GRADED, {key: given[key] for key in given if key in _GRADING})


def write_settings(path: Path, settings: Settings, assignment: str | None = None) -> None:
    """Change these keys, and leave the rest of the file as its writer had it."""
    if not settings and assignment is None:
        return
    document = _read(path)
    table: Any = document
    if assignment is not None:
        assignments = document.setdefault("assignments", tomlkit.table(True))
        table = assignments.setdefault(assignment, tomlkit.table())
    for key, value in settings.items():
        for old in [old for old in table if _key(old) == key and (old != key or value is None)]:
            del table[old]
        if value is None and assignment is not None and key in document:
            table[key] = "none"
        elif value is not None:
            is_new = key not in table
            table[key] = as_typed(key, _seen_from(path, key, value))
            if is_new and key in SETTINGS and assignment is None and not isinstance(value, bool):
                table[key].comment(SETTINGS[key].meaning)
    if settings or document.as_string() != _read(path).as_string():
        write_atomically(path, document.as_string())


def _seen_from(file: Path, key: str, value: Any) -> Any:
    """A path is written from the file's folder, so that a course's folders can be moved together."""
    if key == "slip_days_spent_in":
        return tuple(os.path.relpath(each, file.parent.resolve()) for each in value)
    is_path = key in ("lesson", "part") and Path(value).is_absolute() and file.name == COURSE
    return os.path.relpath(value, file.parent.resolve()) if is_path else value


def _merged(out: Path, course: Course | None) -> Settings:
    graded, policy = (_parsed(path, _read(path).unwrap()) for path in (out / _GRADED, out / POLICY))
    own = graded | policy
    return course.shared | own | course.assignments.get(out.resolve().name, {}) if course else own


def given_settings(changes: Settings) -> Settings:
    typed = {key: value for key, value in changes.items() if value not in (None, [])}
    return {key: _value(key, value, Path(), f"--{key.replace('_', '-')}") for key, value in typed.items()}


def _read(path: Path) -> tomlkit.TOMLDocument:
    # Text that is pasted from a web page has no-break spaces.
    text = read_text(path).replace("\xa0", " ") if path.exists() else ""
    try:
        return tomlkit.parse("\n".join([*text.splitlines(), ""]))
    except (TOMLKitError, RecursionError) as error:
        raise InputError(
            f'{path}: {error}. Write one setting a line, as in due = "2026-10-05 23:59".'
        ) from None


def _key(typed: str) -> str:
    return re.sub("[ -]", "_", fold(typed))


def _parsed(path: Path, table: Settings, assignment: str = "") -> Settings:
    settings, text = {}, "\n".join(read_text(path).splitlines()) if table else ""
    for key, value in table.items():
        heading = rf"assignments\W+{re.escape(assignment)}(?!\w)[\s\S]*?" if assignment else ""
        at = re.search(rf"(?m){heading}^[ \t\[\"']*{re.escape(key)}\b", text)
        place = f"{path}:{text.count(chr(10), 0, at.end() if at else 0) + 1}"
        if _key(key) not in _KEYS:
            raise InputError(f"{place}: {key!r} is not a setting. There are: {', '.join(_KEYS)}.")
        settings[_key(key)] = _value(_key(key), value, path.parent, f"{place}: {key}")
    return settings


def _value(key: str, typed: Any, base: Path, place: str) -> Any:
    if fold(str(typed)) in ("none", "['none']"):
        return None
    try:
        value = parse(key, typed)
    except ValueError as error:
        raise InputError(f"{place} {str(typed)!r} {error}.") from None
    if key == "slip_days_spent_in":
        return tuple(str((base / each).resolve()) for each in value)
    # Both take a name too.
    path = base / Path(value).expanduser() if key in ("lesson", "part") else None
    is_path = path and (path.is_dir() if key == "lesson" else fold(path.suffix) == ".toml")
    return str(path.resolve()) if path and is_path else value
