"""`grader verify`"""

from typing import Annotated

import typer

from ..grading.settings import Settings
from ..lesson import load_lesson
from .options import JobsOption, LessonOption, PartOption, UnconfinedOption


def verify(
    task: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this task or module. May be repeated.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**30, help="Draw other inputs for the hidden tests.")
    ] = None,
    every_task: Annotated[
        bool,
        typer.Option(
            "--every-task", help="Grade each answer on all tasks, not only those that can reach it."
        ),
    ] = False,
    mutate: Annotated[
        bool,
        typer.Option("--mutate", help="Also grade mechanical mutants of the solutions, and list survivors."),
    ] = False,
    verbose: Annotated[
        bool,
        typer.Option("--verbose", help="Show every wrong answer's message, and every equivalent mutant."),
    ] = False,
    jobs: JobsOption = None,
    unconfined: UnconfinedOption = False,
    lesson: LessonOption = None,
    part: PartOption = None,
) -> None:
    """Grade the test suite: wrong answers must fail, right ones must pass, and nothing may leak."""
    from ..grading.workers import Pool
    from ..release.verify.mutants import read_records, verify_mutants
    from ..release.verify.run import verify_suite

    loaded = load_lesson(lesson, part)
    named = {loaded.task(name).id for name in task or [] if name not in loaded.modules}
    tasks = [item for item in loaded.tasks if not task or item.id in named or item.module in task]
    settings = Settings(seed=seed, feedback="input", confinement="none" if unconfined else "best")
    # A fault in the records should show now, not after the long wait.
    records = read_records(loaded) if mutate else {}
    with Pool(loaded, settings, jobs) as pool:
        holds = verify_suite(loaded, pool, tasks, every_task, verbose)
        if mutate:
            holds &= verify_mutants(loaded, pool, tasks, records, verbose)
    if not holds:
        raise typer.Exit(1)
