"""The options that set the late policy. Pass each to `update_policy` under its own name."""

from typing import Annotated, Any

import typer


def _option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="Late policy (kept in policy.toml)")


DueOption = Annotated[
    str | None,
    _option("--due", "TIME", 'The deadline, such as "2026-10-05 23:59". "none" removes a setting.'),
]
TimezoneOption = Annotated[
    str | None, _option("--timezone", "ZONE", "The zone of times that name none, such as America/New_York.")
]
LatePenaltyOption = Annotated[
    str | None,
    _option("--late-penalty", "PERCENT", "Taken from the score for each day or part of a day late."),
]
GraceMinutesOption = Annotated[
    str | None, _option("--grace-minutes", "N", "Work this late or less costs nothing.")
]
LateCapOption = Annotated[
    str | None, _option("--late-cap", "PERCENT", "The most that the daily penalty takes.")
]
CutoffDaysOption = Annotated[
    str | None, _option("--cutoff-days", "N", "Work more days late than this scores 0.")
]
