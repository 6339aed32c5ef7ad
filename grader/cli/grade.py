"""The commands that grade: a class, one submission, or the reference as a check of the machine."""

import contextlib
import platform
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from rich.progress import track
from typer import Argument, Exit

from ..course.formgrader import open_link
from ..errors import InputError
from ..grades.course import read_settings, update_settings
from ..grades.folder import Folder
from ..grades.marks.rubric import keep_lesson_rubrics
from ..grades.results import Result, result_files
from ..grades.store import Store, check_place, learn_times, locked, take_list
from ..grading import workers
from ..grading.batch import Batch, refuse_another_class, refuse_another_handout
from ..grading.opening import open_grader
from ..grading.settings import Settings, is_private
from ..intake import looks_like_a_class, read_class, read_entry
from ..intake.submission import Submission
from ..lesson import Lesson, load_lesson
from ..lesson.selection import select
from ..platforms import LAYOUTS
from ..platforms.moodle import read_gradebook
from ..report.screen import note, some
from ..report.terminal import print_result
from . import options
from .known import Known, keep_fingerprints
from .options import flag, grading_settings, lesson_in, option, settings_of, with_policy
from .results import conclude, renew_reports

_LOG_SECONDS = 30
_PACKAGES = ("rnn-grader", "torch", "numpy", "hypothesis", "pytest", "nbgrader", "distributed", "canvasapi")
_CLASS = Argument(metavar="CLASS", help="A folder or zip with one entry a student, or an LMS download.")


@with_policy
def grade(
    source: Annotated[Path, _CLASS],
    out: Annotated[Path, option("DIR", "Where results, feedback and reports go.")],
    jobs: options.Jobs = None,
    scheduler: Annotated[str | None, option("ADDRESS", "Grade on this scheduler's Dask cluster.")] = None,
    force: Annotated[bool, flag("--force", "Grade again even what has not changed.")] = False,
    feedback: options.Level = None,
    full: options.Full = None,
    unconfined: options.Unconfined = False,
    lesson: options.LessonPath = None,
    part: options.Part = None,
    known: Known = None,
    worksheet: options.Worksheet = None,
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
            keep_fingerprints(out, loaded, [], reference)
            keep_lesson_rubrics(out, loaded.root)
            folder = Folder(out, open_link)
            for name, rows in entries.lists.items():
                folder = take_list(folder, name, rows)
            summary = renew_reports(learn_times(folder), worksheet, batch.arrived)
            batch.finish()
    conclude(summary)


def _runner(lesson: Lesson, settings: Settings, jobs: int | None, scheduler: str | None) -> Any:
    if scheduler is None:
        return workers.Pool(lesson, settings, jobs)
    from ..grading.cluster import Cluster  # it needs Dask

    return Cluster(scheduler, lesson, settings, jobs)


def _announce(batch: Batch, out: Path) -> None:
    if batch.resumed:
        note("Carrying on from a run that was stopped.")
    note(f"{len(batch.todo)} to grade, {batch.unchanged} unchanged.")
    if batch.departed:
        note(
            f"No longer in the class, but kept in the results and reports: {some(batch.departed, 10)}. "
            f"`grader drop {out} STUDENT` takes one out."
        )
    if batch.older:
        note(f"Kept, but older than work that came before, which still counts: {some(batch.older, 10)}.")
    if batch.dropped:
        note(f"Not graded, as they were dropped: {', '.join(batch.dropped)}.")


def follow(results: Iterable[Result], total: int) -> None:
    """Show how far the class has got: with a bar on a terminal, and a line now and then in a log."""
    console = Console(stderr=True)
    is_log, logged = not console.is_interactive, time.monotonic()
    shown = track(results, "Grading", total, console=console, refresh_per_second=2, disable=is_log)
    for done, result in enumerate(shown, 1):
        for cause in [row.detail for row in result.tasks if row.status == "grader_error"][:1]:
            last_line = cause.strip().rpartition("\n")[2]
            note(f"GRADER ERROR for {result.student}: {last_line[:200]}")
        if is_log and time.monotonic() - logged > _LOG_SECONDS:
            note(f"Graded {done} of {total}.")
            logged = time.monotonic()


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
        note("grader: Stopped. Finished results are kept, and the same command carries on.")
        raise Exit(128 + (stop.args[0] if stop.args else signal.SIGINT)) from None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def check(
    submission: Annotated[Path, Argument(help="A folder, a zip or a notebook.")],
    json: Annotated[bool, flag("--json", "Print the result file.")] = False,
    feedback: options.Level = None,
    full: options.Full = None,
    unconfined: options.Unconfined = False,
    lesson: options.LessonPath = None,
    part: options.Part = None,
    assignment: options.Assignment = None,
) -> None:
    """Grade one submission."""
    kept = settings_of(assignment, lesson=lesson, part=part, feedback=feedback, full=full)
    loaded = lesson_in(kept)
    entry = read_entry(submission, loaded, LAYOUTS)
    if not (lesson or part or assignment) and (entry.handout() or "hand-in" in submission.name):
        refuse_another_handout([entry], loaded, is_chosen=False)
    work = entry.read()
    with open_grader(loaded, grading_settings(kept, unconfined)) as grader:
        result = grader.grade(work)
    if json:
        sys.stdout.buffer.write(result.to_json())
    else:
        print_result(result)
    if looks_like_a_class(submission, loaded, LAYOUTS):
        note("Warning: this looks like a class, but was graded as one student's work. Use `grader grade`.")
    if result.has("grader_error"):
        raise Exit(1)


def doctor(unconfined: options.Unconfined = False, lesson: options.LessonPath = None) -> None:
    """Check that this machine grades right answers as right, and say how it confines students' code."""
    _row("System", platform.platform())
    _row("Python", platform.python_version())
    for package in _PACKAGES:
        try:
            _row(package, metadata.version(package))
        except metadata.PackageNotFoundError:
            _row(package, "not installed")
    loaded = load_lesson(lesson)
    with open_grader(loaded, grading_settings({}, unconfined)) as grader:
        result = grader.grade(Submission(student="reference", modules=grader.suite.sources()))
    _row("Confinement", result.confinement)
    _row("Self-check", "passed: autograd, an optimiser, NumPy and files work in the sandbox")
    _row("Reference", f"{result.score:g} of {result.max_score:g} on {loaded.title}")
    failed = [task for task in result.tasks if task.status != "passed"]
    for task in failed:
        print(f"\nThe reference does not pass {task.id} here.\n{task.detail or task.message}")
    if failed:
        raise Exit(1)


def _row(label: str, text: str) -> None:
    print(f"{label:<13}{text}", flush=True)
