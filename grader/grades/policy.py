"""The rules for a whole class, such as the late policy, and how each is typed."""

from datetime import date, datetime
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

import msgspec
import tomlkit

from .values import count, describe_time, fold, parse_number, parse_time, plain, seconds


class Setting(NamedTuple):
    placeholder: str
    example: Any
    meaning: str


# The keys of policy.toml and course.toml. The command's options are made from them too.
SETTINGS = {
    "due": Setting("TIME", "2026-10-05 23:59", "The deadline. A date alone means 23:59 on that day."),
    "timezone": Setting("ZONE", "America/New_York", "The zone of every time that names none."),
    "late_penalty": Setting("PERCENT", 10, "Taken from the earned score for each day or part of a day late."),
    "grace_minutes": Setting("N", 15, "Work this late or less costs nothing."),
    "late_cap": Setting("PERCENT", 50, "The most that the daily penalty takes."),
    "cutoff_days": Setting("N", 7, "Work more days late than this scores 0."),
    "slip_days": Setting("N", 3, "The days late that cost a student nothing, in the whole course."),
    "slip_days_spent_in": Setting("DIR", ["../homework1"], "Outside a course, each earlier output folder."),
    "explanation_points": Setting("N", 2, "The points of each written explanation, on top of the tasks'."),
    "keep_higher": Setting("", True, "Of a student's attempts and regrades, the highest counts."),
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

    def is_later(self, time: datetime, other: datetime) -> bool:
        """By a minute or more, since platforms give no seconds."""
        return seconds(self.local(time)) - seconds(self.local(other)) >= 60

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


def parse(key: str, value: object) -> Any:
    """Read a setting as it was typed. Raises a ValueError whose words follow the value."""
    text = value.isoformat() if isinstance(value, date) else str(value)
    if key == "due":
        return parse_time(text)
    if key == "timezone":
        return _parse_zone(text)
    if key == "slip_days_spent_in":
        return tuple(map(str, value if isinstance(value, list | tuple) else [value]))
    if key in ("keep_higher", "full"):
        if fold(text) not in ("true", "yes", "false", "no"):
            raise ValueError("is unclear. Write true or false")
        return fold(text) in ("true", "yes")
    if key == "feedback" and text not in ("score", "diagnosis", "input"):
        raise ValueError("is unclear. Write score, diagnosis or input")
    if key in ("lesson", "part", "feedback"):
        return text
    is_percent = key in ("late_penalty", "late_cap")
    number = parse_number(text.strip().removesuffix("%") if is_percent or key == "weight" else text)
    if is_percent and number > 100:
        raise ValueError("is more than 100 percent. Write a number from 0 to 100")
    if is_percent and 0 < number < 1 and "%" not in text:
        raise ValueError(f'could be a fraction or a percentage. Write {plain(number * 100)} or "{number}%"')
    if key in ("cutoff_days", "slip_days") and not number.is_integer():
        raise ValueError("is not a whole number. Days late are counted whole")
    return number


def as_typed(key: str, value: Any) -> Any:
    """Undo `parse`."""
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds" if value.second else "minutes")
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, float) and value < 1 and key.startswith("late_"):
        return f"{value:f}".rstrip("0") + "%"
    return list(value) if isinstance(value, tuple) else value


@lru_cache  # the history of each grade asks again
def as_written(policy: Policy) -> dict[str, str]:
    """The settings that differ from the default, as policy.toml spells them."""
    given = (key for key in SETTINGS if getattr(policy, key) != getattr(Policy(), key))
    return {key: tomlkit.item(as_typed(key, getattr(policy, key))).as_string() for key in given}


@lru_cache  # listing the zones reads the disk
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
