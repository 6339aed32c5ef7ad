"""Numbers, times and spans as people type them. Whatever has two readings is refused with a ValueError."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from typing import Any

from dateutil import parser

_SPAN_PART = re.compile(r"(\d[\d.,]*) ?(w|weeks?|d|days?|h|hrs?|hours?|mins?|minutes?)(?![a-z])[, ]*")
_HOURS = {"w": 7 * 24, "d": 24, "h": 1, "m": 1 / 60}
_TIME_FORM = "Write it as 2026-10-05 23:59"


def tidy(text: str) -> str:
    """Drop what a reader cannot see: odd spaces, doubled spaces and zero-width marks."""
    if text.isascii():
        return " ".join(text.split())
    visible = (char for char in unicodedata.normalize("NFKC", text) if unicodedata.category(char) != "Cf")
    return " ".join("".join(visible).split())


def fold(text: str) -> str:
    return tidy(text).casefold()


def alphabetical(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (fold(name), name))


def bare(name: str) -> str:
    """A group's name as any download spells it: they drop spaces, `_` and what a file's name cannot hold."""
    return re.sub(r"[\W_]", "", fold(name))


def plain(number: float) -> str:
    """Write points to the hundredth, without needless zeros."""
    return f"{number + 0:.2f}".rstrip("0").rstrip(".")


def signed(number: float) -> str:
    return f"{'-' if number < 0 else '+'}{plain(abs(number))}"


def hundredths(points: float) -> float:
    """Round as people do; round() takes 2.675 down."""
    return float(Decimal(f"{points:.9f}").quantize(Decimal("0.01"), ROUND_HALF_UP)) + 0.0


def with_name(student: str, name: str) -> str:
    return student if name in ("", student) else f"{student} ({name})"


def count(number: float, noun: str) -> str:
    return f"{plain(number)} {noun}{'' if number == 1 else 's'}"


def parse_number(text: str) -> float:
    text = tidy(text)
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"could be {text.replace(',', '.')} or {text.replace(',', '')}. Write one of those")
    if not re.fullmatch(r"(\d{1,9}([.,]\d*)?|[.,]\d+)(E[+-]0\d)?", text):
        raise ValueError("is not a plain number of 0 or more. Write it as 3 or 2.5, with no sign or unit")
    return float(text.replace(",", "."))


def parse_signed(text: str) -> float:
    # A spreadsheet keeps "+2" only behind an apostrophe, and a word processor turns "-" into a dash.
    sign, digits = re.split(r"(?<=[-+−–]) ?|^(?![-+−–])", tidy(text).removeprefix("'"), maxsplit=1)
    if not re.fullmatch(r"[\d.,]*\d[\d.,]*(E[+-]0\d)?", digits):
        raise ValueError("is not a number of points. Write it as 2 or -1.5, with no unit")
    return parse_number(digits) * (1 if sign in ("", "+") else -1)


def parse_span(text: str) -> timedelta | None:
    """Read "2 days" or "1d 12h"; None if the text is not of that kind."""
    text = fold(text).removeprefix("+")
    if not text or _SPAN_PART.sub("", text):
        return None
    hours = sum(parse_number(number) * _HOURS[unit[0]] for number, unit in _SPAN_PART.findall(text))
    if hours > 24 * 3660:
        raise ValueError("is more than ten years. Write `waived` to lift the deadline")
    return timedelta(hours=hours)


def describe_span(span: timedelta) -> str:
    hours, minutes = divmod(span.seconds // 60, 60)
    parts = [(span.days, "day"), (hours, "hour"), (minutes, "minute")]
    return " ".join(count(number, unit) for number, unit in parts if number) or "0 minutes"


def parse_time(text: str) -> datetime:
    """Read a date and time, in any language. A date alone means 23:59 on that day."""
    text = tidy(text)
    # dateutil reads UTC+2 as two hours west, and 23.59 as anything but a time of day.
    if re.search(r"(?i)[a-z] ?[+-]\d\d?(:?\d\d)?$", text) and not re.search(
        r"(?i)[ap]m ?[+-]|^\d+-[a-z]+-", text
    ):
        raise ValueError(f"names its zone in an unclear way. {_TIME_FORM}+02:00")
    if re.search(r"\d{4},? \d\d?\.\d\d\b(?!\.\d{4})", text):
        raise ValueError(f"has no colon in its time of day. {_TIME_FORM}")
    year_first = re.match(r"\d{4}", text)
    orders = [(False, True)] if year_first else [(False, False), (True, False), (False, True)]
    if re.match(r"\d\d?-[A-Za-z]{3}-\d\d\b", text):  # 5-Oct-26, as spreadsheets write it
        orders = [(True, False)]
    try:
        readings = {
            parser.parse(text, default=default, dayfirst=day, yearfirst=year, tzinfos=_zone)
            for day, year in orders
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        }
    except (ValueError, ArithmeticError):
        # Only with a year and a word in it, and never with a zone, whose abbreviations have several meanings.
        is_worded = len(text) < 100 and re.search(r"\d{4}", text) and re.search(r"[^\W\d]", text)
        other = _other_languages().get_date_data(text).date_obj if is_worded else None
        if other is None or other.tzinfo:
            raise ValueError(f"is not a date, or has a zone's abbreviation. {_TIME_FORM}") from None
        readings = {other}
    if len(readings) > 1:
        raise ValueError(f"can be read as more than one date. {_TIME_FORM} (in a spreadsheet, as text)")
    time = readings.pop()
    if not 1990 <= time.year <= 2200:
        raise ValueError(f"is in the year {time.year}. {_TIME_FORM}")
    has_clock = time.time() != datetime.min.time() or re.search(r"(?i)\d:\d|\d ?[ap]\.?m|\dT\d", text)
    return time if has_clock else time.replace(hour=23, minute=59)


def time_if_clear(text: str) -> datetime | None:
    try:
        return parse_time(text)
    except ValueError:
        return None


@cache
def _other_languages() -> Any:
    from dateparser.date import DateDataParser  # slow to load

    return DateDataParser(settings={"REQUIRE_PARTS": ["day", "month", "year"], "PARSERS": ["absolute-time"]})


def seconds(time: datetime) -> float:
    """For putting times in order. One without a zone is taken to be in UTC."""
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset)) if offset else UTC
    if name:  # CST and IST each stand for three zones.
        raise ValueError(name)
    return None


def describe_time(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M %Z}".strip()
