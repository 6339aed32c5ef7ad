"""`grader verify`"""

from typing import Annotated

import typer

from ..errors import InputError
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
    quick: Annotated[
        bool, typer.Option("--quick", help="Judge every answer, but do not search for its faulty line.")
    ] = False,
) -> None:
    """Grade the test suite: wrong answers must fail, right ones must pass, and nothing may leak."""
    from ..grading.workers import Pool
    from ..lesson.catalogue import read_catalogue
    from ..lesson.selection import select
    from ..verify import stamp
    from ..verify.mutants import read_records, verify_mutants
    from ..verify.run import unproven, verify_suite

    loaded = load_lesson(lesson, part)
    groups = {name for item in loaded.tasks for name in item.names}
    named = {name if name in groups else loaded.task(name).id for name in task or []}
    tasks = [item for item in loaded.tasks if not task or named & item.names]
    if not tasks:
        raise InputError("That task is copied in from another part, and is verified there.")
    settings = Settings(
        seed=seed, feedback="input", search=not quick, confinement="none" if unconfined else "best"
    )
    # A fault in the records should show now, not after the long wait.
    records, content = read_records(loaded), loaded.content_digest()
    with Pool(loaded, settings, jobs) as pool:
        holds = verify_suite(loaded, pool, tasks, every_task, verbose)
        catalogue = read_catalogue(loaded, select(loaded).solutions)
        bare = [item for item in tasks if not any(a.task is item and not a.is_right for a in catalogue)]
        if bare and not mutate:
            print("\nWhere the catalogue has no wrong answer, mutants of the solution take its place.")
        if mutate or bare:
            holds &= verify_mutants(loaded, pool, tasks if mutate else bare, records, verbose, strict=mutate)
    for line in unproven(loaded, tasks, catalogue):
        print(line)
    if not holds:
        stamp.forget(loaded, tasks)
        raise typer.Exit(1)
    if len(tasks) == len(loaded.tasks):
        stamp.record(loaded, content)
