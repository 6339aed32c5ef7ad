"""`grader grade`"""

import contextlib
import signal
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from ..course.formgrader import open_link
from ..errors import InputError
from ..grades.course import read_settings, update_settings
from ..grades.folder import Folder
from ..grades.marks.rubric import keep_lesson_rubrics
from ..grades.results import result_files
from ..grades.store import Store, check_place, learn_times, locked, take_list
from ..grading import workers
from ..grading.batch import Batch, refuse_another_class, refuse_another_handout
from ..grading.settings import Settings, is_private
from ..intake import read_class
from ..lesson import Lesson
from ..lesson.selection import select
from ..platforms import LAYOUTS
from ..platforms.moodle import read_gradebook
from ..report import write_reports
from .known import KnownOption, keep_fingerprints
from .options import (
    FeedbackOption,
    FullOption,
    JobsOption,
    LessonOption,
    PartOption,
    UnconfinedOption,
    grading_settings,
    lesson_in,
    with_policy,
)
from .progress import follow, say
from .report import WorksheetOption, conclude, with_worksheet


@with_policy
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
    full: FullOption = None,
    unconfined: UnconfinedOption = False,
    lesson: LessonOption = None,
    part: PartOption = None,
    known: KnownOption = None,
    worksheet: WorksheetOption = None,
    **policy: Any,
) -> None:
    """Grade a class. Its options are kept, and a second run grades only what has changed."""
    if scheduler and scheduler.strip() and not is_private(scheduler):
        raise InputError(
            f"Anyone could join the cluster at {scheduler}, and the solutions would go there unencrypted. "
            "Use a tls:// address, as docs/machines.md shows."
        )
    with _explaining_stops():
        check_place(out, source)
        changes = policy | {"lesson": lesson, "part": part, "feedback": feedback, "full": full}
        kept = read_settings(out, **changes)
        loaded = lesson_in(kept)
        settings = grading_settings(kept, unconfined, source, out)
        entries = read_class(source, loaded, LAYOUTS, ignore=[out])
        students = {entry.student for entry in entries}
        check_place(out, source, students)
        if worksheet:  # a fault in it should show now, not after the long wait
            read_gradebook(worksheet)
        if not force:
            refuse_another_handout(entries, loaded, "lesson" in kept, has_results=bool(result_files(out)))
        with locked(out):
            store = Store(out, loaded.name, loaded.part, students, open_link, changes)
            if not force:
                store.refuse_forgetting({key for key, value in (changes | kept).items() if value is not None})
                refuse_another_class(entries, store)
            # Now, so that neither an edit of the lesson nor a wrong path can spoil the end of a long run.
            reference = select(loaded).solutions
            if known:
                keep_fingerprints(out, loaded, known, reference)
            update_settings(out, **changes)
            batch = Batch(entries, loaded, settings, store, force)
            _announce(batch, out)
            if batch.todo:
                with _runner(loaded, settings, jobs, scheduler) as runner:
                    follow(batch.grade(runner), len(batch.todo))
            keep_fingerprints(out, loaded, None, reference)
            keep_lesson_rubrics(out, loaded.root)
            folder = Folder(out, open_link)
            for name, rows in entries.lists.items():
                folder = take_list(folder, name, rows)
            summary = write_reports(with_worksheet(learn_times(folder), worksheet, batch.arrived))
            batch.finish()
    conclude(summary)


def _runner(lesson: Lesson, settings: Settings, jobs: int | None, scheduler: str | None) -> Any:
    if scheduler is None:
        return workers.Pool(lesson, settings, jobs)
    from ..grading.cluster import Cluster  # it needs Dask

    return Cluster(scheduler, lesson, settings, jobs)


def _announce(batch: Batch, out: Path) -> None:
    if batch.resumed:
        say("Carrying on from a run that was stopped.")
    say(f"{len(batch.todo)} to grade, {batch.unchanged} unchanged.")
    if batch.departed:
        say(
            f"No longer in the class, but kept in the results and reports: {_some(batch.departed)}. "
            f"`grader drop {out} STUDENT` takes one out."
        )
    if batch.older:
        say(f"Kept, but older than work that came before, which still counts: {_some(batch.older)}.")
    if batch.dropped:
        say(f"Not graded, as they were dropped: {', '.join(batch.dropped)}.")


def _some(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")


@contextlib.contextmanager
def _explaining_stops() -> Iterator[None]:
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
        say("grader: Stopped. Finished results are kept, and the same command carries on.")
        raise typer.Exit(128 + (stop.args[0] if stop.args else signal.SIGINT)) from None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
