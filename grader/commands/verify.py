"""`grader verify`"""

from typing import Annotated

import typer

from ..lesson import load_lesson
from ..settings import Settings
from .options import JobsOption, LessonOption, UnconfinedOption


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
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Show the message for every wrong answer.")
    ] = False,
    jobs: JobsOption = None,
    unconfined: UnconfinedOption = False,
    lesson: LessonOption = None,
) -> None:
    """Grade the test suite: wrong answers must fail, right ones must pass, and nothing may leak."""
    from ..verify.run import verify_suite
    from ..workers import Pool

    loaded = load_lesson(lesson)
    named = {loaded.task(name).id for name in task or [] if name not in loaded.modules}
    tasks = [item for item in loaded.tasks if not task or item.id in named or item.module in task]
    settings = Settings(seed=seed, feedback="input", confinement="none" if unconfined else "best")
    with Pool(loaded, settings, jobs) as pool:
        if not verify_suite(loaded, pool, tasks, every_task, verbose):
            raise typer.Exit(1)
