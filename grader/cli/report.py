"""`grader report`"""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..grades.values import count
from ..lesson import load_lesson
from .known import KnownOption, keep_fingerprints
from .options import LessonOption, PartOption
from .policy import (
    CutoffDaysOption,
    DueOption,
    ExplanationPointsOption,
    GraceMinutesOption,
    KeepHigherOption,
    LateCapOption,
    LatePenaltyOption,
    SlipDaysOption,
    SlipDaysSpentInOption,
    TimezoneOption,
    seen_from,
)

OutArgument = Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `grader grade` wrote.")]


def report(
    out: OutArgument,
    due: DueOption = None,
    timezone: TimezoneOption = None,
    late_penalty: LatePenaltyOption = None,
    grace_minutes: GraceMinutesOption = None,
    late_cap: LateCapOption = None,
    cutoff_days: CutoffDaysOption = None,
    lesson: LessonOption = None,
    slip_days: SlipDaysOption = None,
    slip_days_spent_in: SlipDaysSpentInOption = None,
    explanation_points: ExplanationPointsOption = None,
    keep_higher: KeepHigherOption = None,
    known: KnownOption = None,
    part: PartOption = None,
    worksheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Moodle's grading worksheet, to take the times from.")
    ] = None,
) -> None:
    """Apply marks, overrides.csv and the policy, and write the reports again, without grading."""
    from ..grades.claim import locked
    from ..grades.folder import require_results
    from ..report import print_summary, update_policy, write_reports

    require_results(out, load_lesson(lesson).name if lesson else None)
    with locked(out):
        update_policy(
            out,
            due=due,
            timezone=timezone,
            late_penalty=late_penalty,
            grace_minutes=grace_minutes,
            late_cap=late_cap,
            cutoff_days=cutoff_days,
            slip_days=slip_days,
            slip_days_spent_in=seen_from(out, slip_days_spent_in),
            explanation_points=explanation_points,
            keep_higher=keep_higher,
        )
        if known:
            loaded = load_lesson(lesson, part)
            require_results(out, loaded.name)
            keep_fingerprints(out, loaded, known)
        if worksheet:
            _take_times(out, worksheet)
        summary = write_reports(out)
    print_summary(summary)
    if summary.faulty_overrides:
        raise InputError(f"Not every row of {out / 'overrides.csv'} could be applied. Correct those listed.")
    if summary.grader_errors:
        raise typer.Exit(1)


def _take_times(out: Path, worksheet: Path) -> None:
    from ..grades.folder import Folder
    from ..grades.times import add_times
    from ..platforms.exports.rosters import read_roster
    from ..platforms.exports.worksheet import read_facts
    from ..report.screen import print_warnings

    facts = read_facts(Folder(out), read_roster("moodle", worksheet))
    add_times(out, facts.times)
    print_warnings(facts.warnings, f"Took {count(len(facts.times), 'new time')} from {worksheet}.")
