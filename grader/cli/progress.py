"""How far a class has got, on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterable

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from ..grades.results import Result
from ..kit.loader.text import printable

_LOG_SECONDS = 30


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def follow(results: Iterable[Result], total: int) -> None:
    console = Console(stderr=True)
    columns = "Grading", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    shows_bar = console.is_interactive
    logged = started = time.monotonic()
    with Progress(
        *columns, console=console, transient=True, refresh_per_second=2, disable=not shows_bar
    ) as bar:
        for done, result in enumerate(bar.track(results, total), 1):
            for cause in [row.detail for row in result.tasks if row.status == "grader_error"][:1]:
                last_line = cause.strip().rpartition("\n")[2]
                say(f"GRADER ERROR for {result.student}: {last_line[:200]}")
            is_due = time.monotonic() - logged > _LOG_SECONDS or (done == total and logged > started)
            if is_due and not shows_bar:
                say(f"Graded {done} of {total}.")
                logged = time.monotonic()
