"""The options that set the policy. Pass each to `update_policy` under its own name."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer


def _option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(
        name, metavar=metavar or None, help=help, rich_help_panel="Policy (kept in policy.toml)"
    )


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
SlipDaysOption = Annotated[
    str | None, _option("--slip-days", "N", "The days late that cost a student nothing, in the whole course.")
]
SlipDaysSpentInOption = Annotated[
    list[str] | None,
    _option("--slip-days-spent-in", "DIR", "An earlier assignment's output folder. Give it once for each."),
]
ExplanationPointsOption = Annotated[
    str | None, _option("--explanation-points", "N", "The points of each explanation, on top of the tasks'.")
]
KeepHigherOption = Annotated[
    bool | None,
    _option("--keep-higher/--keep-latest", "", "Which grading counts after a regrade or a resubmission."),
]


def seen_from(out: Path, folders: list[str] | None) -> list[str] | None:
    """policy.toml names folders from where it lies, so that a course's folders can be moved together."""
    if not folders or folders == ["none"]:
        return folders or None
    return [os.path.relpath(Path(folder).resolve(), out.resolve()) for folder in folders]
