"""The rules for the whole class, such as the late policy, kept in the output folder as policy.toml."""

import json
import re
import tomllib
from datetime import date, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import msgspec

from ..errors import InputError
from ..files import write_atomically
from .slip_days import spent_slip_days
from .tables import decode
from .values import count, describe_time, fold, parse_number, parse_time, plain

FILE = "policy.toml"
# Each setting's meaning and an example, for the file's comments.
_SETTINGS = {
    "due": ("The deadline. A date alone means 23:59 on that day.", '"2026-10-05 23:59"'),
    "timezone": ("The zone of every time that names none, here or in the download.", '"America/New_York"'),
    "late_penalty": ("Percent of the earned score taken for each day, or part of a day, late.", "10"),
    "grace_minutes": ("Work this late or less costs nothing.", "15"),
    "late_cap": ("The most that the daily penalty takes, in percent.", "50"),
    "cutoff_days": ("Work more days late than this scores 0.", "7"),
    "slip_days": ("The days late that cost a student nothing, in the whole course.", "3"),
    "slip_days_spent_in": (
        "The output folders of earlier assignments, from this one. Slip days used there are gone.",
        '["../homework1"]',
    ),
    "explanation_points": ("The points of each written explanation, on top of the tasks'.", "2"),
    "keep_higher": ("After a regrade or a resubmission, the grading with the higher score counts.", "true"),
}


class Policy(msgspec.Struct, kw_only=True, frozen=True):
    due: datetime | None = None
    timezone: str | None = None
    late_penalty: float = 0
    grace_minutes: float = 0
    late_cap: float = 100
    cutoff_days: float | None = None
    slip_days: float = 0
    slip_days_spent_in: tuple[str, ...] = ()
    # None leaves each explanation the points that its lesson gave it.
    explanation_points: float | None = None
    keep_higher: bool = False

    @property
    def penalises(self) -> bool:
        return bool(self.late_penalty) or self.cutoff_days is not None

    def local(self, time: datetime) -> datetime:
        """Put a time into the course's zone, where there is one."""
        if self.timezone is None:
            return time
        zone = ZoneInfo(self.timezone)
        return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)

    def describe(self) -> str:
        if self.due is None:
            return "No due date is set."
        rules = [f"Due {describe_time(self.local(self.due))}"]
        if self.grace_minutes:
            rules.append(f"with {count(self.grace_minutes, 'minute')} of grace")
        if self.slip_days:
            rules.append(f"{count(self.slip_days, 'slip day')} for the course")
        if self.late_penalty:
            rules.append(f"{plain(self.late_penalty)}% off for each day or part of a day late")
            rules += [f"at most {plain(self.late_cap)}%"] if self.late_cap < 100 else []
        if self.cutoff_days is not None:
            rules.append(f"no credit after {count(self.cutoff_days, 'day')}")
        return ", ".join(rules) + ("." if self.penalises else ", with no late penalty.")

    def settings(self) -> dict[str, str]:
        """Those that differ from the default, as policy.toml spells them."""
        given = (key for key in _SETTINGS if getattr(self, key) != getattr(_DEFAULT, key))
        return {key: _spell(key, getattr(self, key)) for key in given}


_DEFAULT = Policy()


def read_policy(out: Path) -> Policy:
    return _checked(out, _read_settings(out))


def update_policy(out: Path, **changes: str | float | datetime | list[str] | None) -> Policy:
    """Change the stored settings that are given: None leaves one as it is, and "none" removes it."""
    given = {key: value for key, value in changes.items() if value is not None}
    settings = _read_settings(out, skip=set(given))
    for key, value in given.items():
        if fold(str(value)) != "none" and value != ["none"]:
            settings[key] = _parse(key, value, f"--{key.replace('_', '-')}")
    policy = _checked(out, settings)
    if "slip_days_spent_in" in given:
        spent_slip_days(out, policy.slip_days_spent_in)
    if given:
        write_atomically(out / FILE, _to_toml(settings))
    return policy


def _read_settings(out: Path, skip: set[str] | None = None) -> dict[str, Any]:
    path = out / FILE
    if not path.exists():
        return {}
    text = "\n".join(decode(path).text.splitlines())
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'{path}: {error}. Write one setting a line, as in due = "2026-10-05 23:59".'
        ) from None
    settings = {}
    for key, value in table.items():
        at = re.search(rf"(?m)^[ \t\[\"']*{re.escape(key)}\b", text)
        place = f"{path}:{text.count(chr(10), 0, at.start() if at else 0) + 1}"
        if key not in _SETTINGS:
            raise InputError(f"{place}: {key!r} is not a setting. There are: {', '.join(_SETTINGS)}.")
        if key not in (skip or ()):
            settings[key] = _parse(key, value, f"{place}: {key}")
    return settings


def _parse(key: str, value: object, place: str) -> object:
    text = value.isoformat() if isinstance(value, date) else str(value)
    try:
        if key == "due":
            return parse_time(text)
        if key == "timezone":
            return _parse_zone(text)
        if key == "slip_days_spent_in":
            return tuple(map(str, value if isinstance(value, list) else [value]))
        if key == "keep_higher":
            if fold(text) not in ("true", "yes", "false", "no"):
                raise ValueError("is unclear. Write true or false")
            return fold(text) in ("true", "yes")
        is_percent = key in ("late_penalty", "late_cap")
        number = parse_number(text.strip().removesuffix("%") if is_percent else text)
        if is_percent and number > 100:
            raise ValueError("is more than 100 percent. Write a number from 0 to 100")
        if is_percent and 0 < number < 1 and "%" not in text:
            raise ValueError(
                f'could be a fraction or a percentage. Write {plain(number * 100)} or "{number}%"'
            )
        if key in ("cutoff_days", "slip_days") and not number.is_integer():
            raise ValueError("is not a whole number. Days late are counted whole")
        return number
    except ValueError as error:
        raise InputError(f"{place} {text!r} {error}.") from None


def _parse_zone(text: str) -> str:
    # EST and its like are real zones, but ones with no summer time, which nobody means.
    zones = {name.casefold(): name for name in available_timezones() if "/" in name} | {"utc": "UTC"}
    key = fold(text).replace(" ", "_")
    if key not in zones:
        near = [name for name in zones if name.endswith(f"/{key}")] or get_close_matches(key, zones, 1, 0.8)
        raise ValueError(
            f"is not a time zone. Write one such as {zones[near[0]] if near else 'Europe/Paris'}"
        )
    return zones[key]


def _checked(out: Path, settings: dict[str, Any]) -> Policy:
    policy = Policy(**settings)
    if policy.due and not policy.due.tzinfo and not policy.timezone:
        raise InputError(
            f"The due date {describe_time(policy.due)} has no time zone. "
            f"Give --timezone, such as America/New_York, or set timezone in {out / FILE}."
        )
    if policy.penalises and not policy.due:
        raise InputError(f"A late penalty needs a due date. Give --due, or set due in {out / FILE}.")
    if policy.slip_days and not policy.due:
        raise InputError(f"Slip days need a due date. Give --due, or set due in {out / FILE}.")
    return policy


def _to_toml(settings: dict[str, Any]) -> str:
    lines = [
        "# The rules for the whole class. After an edit, `grader report` applies them without grading again."
    ]
    for key, (meaning, example) in _SETTINGS.items():
        line = f"{key} = {_spell(key, settings[key])}" if key in settings else f"# {key} = {example}"
        lines += ["", f"# {meaning}", line]
    return "\n".join(lines) + "\n"


def _spell(key: str, value: object) -> str:
    if isinstance(value, datetime):
        value = value.isoformat(" ", "seconds" if value.second else "minutes")
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, float) and value < 1 and key.startswith("late_"):
        value = f"{value:f}".rstrip("0") + "%"
    return json.dumps(value, ensure_ascii=False)
