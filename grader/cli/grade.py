"""`grader grade`"""

import contextlib
import signal
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError
from ..grading.settings import Settings
from ..lesson import Lesson, load_lesson
from .known import KnownOption, keep_fingerprints
from .options import (
    FeedbackOption,
    FullOption,
    JobsOption,
    LessonOption,
    PartOption,
    UnconfinedOption,
    grading_settings,
)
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

if TYPE_CHECKING:
    from ..grading.batch import Batch
    from ..grading.cluster import Cluster
    from ..grading.workers import Pool

_CARRY_ON = "Finished results are kept, and the same command carries on."


def grade(
    source: Annotated[
        Path,
        typer.Argument(metavar="CLASS", help="A folder or zip with one entry a student, or an LMS download."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where results, feedback and reports go.")],
    jobs: JobsOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Grade on the Dask cluster with this scheduler.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Grade again even what has not changed.")] = False,
    feedback: FeedbackOption = None,
    full: FullOption = False,
    unconfined: UnconfinedOption = False,
    due: DueOption = None,
    timezone: TimezoneOption = None,
    late_penalty: LatePenaltyOption = None,
    grace_minutes: GraceMinutesOption = None,
    late_cap: LateCapOption = None,
    cutoff_days: CutoffDaysOption = None,
    lesson: LessonOption = None,
    part: PartOption = None,
    known: KnownOption = None,
    slip_days: SlipDaysOption = None,
    slip_days_spent_in: SlipDaysSpentInOption = None,
    explanation_points: ExplanationPointsOption = None,
    keep_higher: KeepHigherOption = None,
) -> None:
    """Grade a class. A second run grades only what has changed."""
    from ..grades.claim import check_place, locked
    from ..grades.marks.rubric import keep_lesson_rubrics
    from ..grading.batch import Batch
    from ..intake import read_class
    from ..lesson.selection import select
    from ..report import check_inputs, print_summary, update_policy
    from .progress import follow

    loaded = load_lesson(lesson, part)
    settings = grading_settings(feedback, full, unconfined, source, out)
    given = {"--lesson": lesson, f"--feedback {feedback}": feedback, "--full": full}
    options = [option for option, value in given.items() if value]
    with _explaining_stops():
        check_place(out, source)
        entries = read_class(source, loaded, ignore=[out])
        check_place(out, source, {entry.student for entry in entries})
        with locked(out):
            batch = Batch(entries, loaded, settings, out, force, options)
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
            check_inputs(out)
            # Now, so that neither an edit of the lesson nor a wrong path can spoil the end of a long run.
            reference = select(loaded).solutions
            if known:
                keep_fingerprints(out, loaded, known, reference)
            _announce(batch, out)
            if batch.todo:
                with _runner(loaded, settings, jobs, scheduler) as runner:
                    follow(batch.grade(runner), len(batch.todo))
            keep_fingerprints(out, loaded, None, reference)
            keep_lesson_rubrics(out, loaded.root)
            summary = batch.finish()
    print_summary(summary)
    if summary.grader_errors:
        raise typer.Exit(1)
    if summary.faulty_overrides:
        raise InputError(f"Not every row of {out / 'overrides.csv'} could be applied. Correct those listed.")


def _runner(lesson: Lesson, settings: Settings, jobs: int | None, scheduler: str | None) -> "Pool | Cluster":
    if scheduler is None:
        from ..grading.workers import Pool

        return Pool(lesson, settings, jobs)
    from ..grading.cluster import Cluster

    return Cluster(scheduler, lesson, settings, jobs)


def _announce(batch: "Batch", out: Path) -> None:
    from .progress import say

    if batch.resumed:
        say("Carrying on from a run that was stopped.")
    say(f"{len(batch.todo)} to grade, {batch.unchanged} unchanged.")
    if gone := batch.departed:
        names = ", ".join(gone[:10]) + (f" and {len(gone) - 10} more" if len(gone) > 10 else "")
        say(
            f"No longer in the class, but kept in the results and reports: {names}. "
            f"`grader drop {out} STUDENT` takes one out."
        )
    if batch.dropped:
        say(f"Not graded, as they were dropped: {', '.join(batch.dropped)}.")


@contextlib.contextmanager
def _explaining_stops() -> Iterator[None]:
    from .progress import say

    def interrupt(number: int, frame: object) -> None:
        raise KeyboardInterrupt(number)

    # SIGTERM is how a batch system ends a job.
    in_main = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM) if in_main
    }
    try:
        yield
    except KeyboardInterrupt as stop:
        say(f"grader: Stopped. {_CARRY_ON}")
        raise typer.Exit(128 + (stop.args[0] if stop.args else signal.SIGINT)) from None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
