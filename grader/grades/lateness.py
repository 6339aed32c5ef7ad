"""How late a submission is, and what that costs."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from .overrides import Extension
from .policy import Policy
from .results import Origin
from .values import count, describe_span, describe_time, plain, seconds

State = Literal[
    "on time", "late", "waived", "no due date", "marked late", "no time", "no zone", "no deadline"
]
DAY = timedelta(days=1)


@dataclass(frozen=True)
class Lateness:
    state: State
    submitted: datetime | None
    # The facts and the rule applied, in sentences that student and instructor both read.
    account: str
    days: int = 0
    percent: float = 0
    slip_days: int = 0
    is_known: bool = True


def judge(
    origin: Origin, policy: Policy, extensions: list[Extension], entered: datetime | None, slip_days: int = 0
) -> Lateness:
    """`entered`, from overrides.csv, goes before the time in the download. `slip_days` are those left."""
    given, is_waived = entered or origin.submitted_at, "waived" in extensions
    due = deadline(policy, extensions)
    submitted = policy.local(given) if given else None
    if given and origin.zone and not entered:
        submitted = _in_named_zone(given, origin.zone, policy)
        if submitted is None and not is_waived and due:
            facts = f"Submitted {describe_time(given)} {origin.zone}, which is not the course's time zone."
            return Lateness("no zone", given, facts, is_known=False)
        submitted = submitted or given
    if submitted:
        facts = f"Submitted {describe_time(submitted)}{', as entered by the instructor' if entered else ''}."
    elif origin.marked_late:
        facts = "The download marks this submission late, but gives no time."
    else:
        facts = "No time of submission is known."
    if is_waived:
        return Lateness("waived", submitted, f"{facts} The deadline was waived.")
    if due:
        facts += f" Due {describe_time(due)}{'' if due == deadline(policy, []) else ', by extension'}."
    if submitted is None:
        # A download that marks late work shows the rest to be on time.
        state: State = "marked late" if origin.marked_late else "no time"
        return Lateness(state, None, facts, is_known=origin.marked_late is False)
    if due is None:
        return Lateness("marked late" if origin.marked_late else "no due date", submitted, facts)
    if submitted.tzinfo is None or due.tzinfo is None:
        facts += " Without a time zone the two cannot be compared."
        return Lateness("no zone", submitted, facts, is_known=False)
    measured = _measure(submitted, due, policy, facts, slip_days)
    if measured.days and "unknown" in extensions:
        facts += " The date of an extension is not known."
        return Lateness("no deadline", submitted, facts, is_known=False)
    return measured


def _in_named_zone(time: datetime, abbreviation: str, policy: Policy) -> datetime | None:
    # In the hour that the clocks repeat, the abbreviation tells which of the two is meant.
    readings = (policy.local(time.replace(fold=fold)) for fold in (0, 1))
    return next((reading for reading in readings if reading.tzname() == abbreviation.upper()), None)


def deadline(policy: Policy, extensions: list[Extension]) -> datetime | None:
    """The latest of the course's and the student's own."""
    dates = [policy.local(each) for each in extensions if isinstance(each, datetime)]
    if policy.due:
        spans = (each for each in extensions if isinstance(each, timedelta))
        dates.append(policy.local(policy.due) + max(spans, default=timedelta()))
    return max(dates, key=seconds, default=None)


def _measure(submitted: datetime, due: datetime, policy: Policy, facts: str, slip_days: int) -> Lateness:
    # Seconds never count: 23:59:40 meets a deadline of 23:59.
    minute = submitted.replace(second=0, microsecond=0).astimezone(due.tzinfo)
    late_by = minute.astimezone(UTC) - due.astimezone(UTC)
    if late_by <= timedelta():
        return Lateness("on time", submitted, f"{facts} On time.")
    facts += f" Late by {describe_span(late_by)}"
    if late_by <= timedelta(minutes=policy.grace_minutes):
        return Lateness("on time", submitted, f"{facts}, which is within the grace period.")
    # Days go by the clock on the wall, so the night when the clocks change costs nobody a day.
    days = max(1, math.ceil((minute.replace(tzinfo=None) - due.replace(tzinfo=None)) / DAY))
    used = min(days, slip_days)
    charged = days - used
    if policy.cutoff_days is not None and charged > policy.cutoff_days:
        rule = f", past the cut-off of {count(policy.cutoff_days, 'day')}: 100%."
        return Lateness("late", submitted, facts + rule, days, 100)
    if used:
        facts += f", using {count(used, 'slip day')} ({slip_days - used} left)"
    elif policy.slip_days:
        facts += ", with no slip day left"
    if not policy.late_penalty or not charged:
        return Lateness("late", submitted, f"{facts}, with no penalty.", days, 0, used)
    full = charged * policy.late_penalty
    percent = min(full, policy.late_cap)
    rule = f": {count(charged, 'day')} × {plain(policy.late_penalty)}% = {plain(full)}%"
    rule += f", capped at {plain(percent)}%." if percent < full else "."
    return Lateness("late", submitted, facts + rule, days, percent, used)
