"""The commands for writing a lesson."""

import re
import shlex
import textwrap
from pathlib import Path
from statistics import median
from typing import Annotated

from typer import Argument, Exit, Option

from ..errors import InputError
from ..grading.settings import Settings
from ..grading.workers import Pool
from ..kit.loader.statements import parse
from ..kit.loader.text import shorten
from ..lesson import TEMPLATE, load_lesson
from ..lesson.catalogue import read_catalogue
from ..lesson.selection import select
from ..release.stubs import left_out_notes, stale_mentions, stale_stubs, stub_files
from ..release.writing import require_empty, write_files
from ..report.screen import note, say
from ..verify import stamp
from .measuring import write_measurements
from .options import Jobs, LessonPath, Part, Unconfined, flag, option

_SOURCE = (
    "An nbgrader notebook or source folder, a folder of solutions with their pytest or unittest "
    "files, a lesson's folder, or the name of the lesson that ships with the kit."
)
_STARTER = Option(metavar="PATH", exists=True, help="The starter code that goes with those solutions.")


def new(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    source: Annotated[str | None, option("PATH", _SOURCE, "--from")] = None,
    starter: Annotated[Path | None, _STARTER] = None,
) -> None:
    """Start a lesson, make one from an existing assignment, or make an editable copy of one."""
    require_empty(folder)
    name = "-".join(re.findall(r"[A-Za-z0-9][A-Za-z0-9_-]*", folder.resolve().name)) or "lesson"
    own, shipped = f"--lesson {shlex.quote(str(folder))}", load_lesson()
    origin = TEMPLATE if source is None else shipped.root if source == shipped.name else Path(source)
    if source == "" or not origin.exists():
        kinds = f"{shipped.name}, or the path of a lesson or an assignment"
        raise InputError(f"--from takes {kinds}. There is no {source!r}.")
    if not (origin / "lesson.toml").is_file():
        from ..verify.adopting import adopt  # it imports torch

        draft = adopt(origin.resolve(), starter and starter.resolve(), name)
        write_files(folder, draft.files, private=True)
        print(f"Wrote a lesson to {folder}. {load_lesson(folder).describe_points()}")
        for line in draft.notes:
            say(textwrap.fill(f"- {shorten(line, 600)}", 100, subsequent_indent="  "))
        print(f"Read its lesson.toml. `grader verify {own}` then shows what the tests miss.")
        return
    if starter:
        raise InputError("--starter goes with --from and a folder of solutions.")
    lesson = load_lesson(origin)
    files = {path.relative_to(lesson.root).as_posix(): path.read_bytes() for path in lesson.files()}
    files |= {f"exercises/{name}": content for name, content in stub_files(lesson).items()}
    if source is None:
        old, renamed = (f'name = "{each}"'.encode() for each in (lesson.name, name))
        files["lesson.toml"] = files["lesson.toml"].replace(old, renamed)
    write_files(folder, files, private=True)
    print(f"Wrote a lesson of {len(lesson.tasks)} tasks to {folder}. Start with its lesson.toml.")
    print(f"After a change, run `grader stubs {own}` and `grader verify {own}`.")


def stubs(lesson: LessonPath = None) -> None:
    """Rewrite a lesson's exercises/ from its solutions."""
    loaded = load_lesson(lesson)
    folder, stale, files = loaded.root / "exercises", stale_stubs(loaded), stub_files(loaded)
    write_files(folder, {name: files[name] for name in stale if name in files})
    for name in stale:
        if name in files:
            print(f"Wrote exercises/{name}")
        elif (loaded.root / "solutions" / name).is_file() or _is_untouched(folder / name):
            (folder / name).unlink()
            print(f"Removed exercises/{name}")
        else:
            # It may be somebody's own work.
            print(f"exercises/{name} comes from no solution: delete it.")
    if not stale:
        print("exercises/ is up to date.")
    print(loaded.describe_points())
    selection = select(loaded)
    for line in [*left_out_notes(selection), *stale_mentions(loaded, selection)]:
        print(line)


def _is_untouched(path: Path) -> bool:
    """Tell whether a file defines stubs and nothing else."""
    statements, unreadable = parse(path.name, path.name, path.read_text(encoding="utf-8", errors="replace"))
    definitions = [statement for statement in statements if statement.is_definition]
    return bool(definitions) and not unreadable and all(statement.is_stub for statement in definitions)


def verify(
    task: Annotated[list[str] | None, option("NAME", "Only this task or module. May be repeated.")] = None,
    seed: Annotated[int | None, Option(min=0, max=2**30, help="Draw other hidden inputs.")] = None,
    every_task: Annotated[bool, flag("--every-task", "Grade each answer on unrelated tasks too.")] = False,
    mutate: Annotated[bool, flag("--mutate", "List the mutants of the solutions that survive.")] = False,
    verbose: Annotated[bool, flag("--verbose", "Show every message, and every equivalent mutant.")] = False,
    jobs: Jobs = None,
    unconfined: Unconfined = False,
    lesson: LessonPath = None,
    part: Part = None,
    quick: Annotated[bool, flag("--quick", "Judge every answer, but seek no faulty line.")] = False,
) -> None:
    """Grade the test suite: wrong answers must fail, right ones must pass, and nothing may leak."""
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
        catalogue = read_catalogue(loaded)
        bare = [item for item in tasks if not any(a.task is item and not a.is_right for a in catalogue)]
        if bare and not mutate:
            print("\nWhere the catalogue has no wrong answer, mutants of the solution take its place.")
        if mutate or bare:
            holds &= verify_mutants(loaded, pool, tasks if mutate else bare, records, verbose, strict=mutate)
    for line in unproven(loaded, tasks, catalogue):
        print(line)
    if not holds:
        stamp.forget(loaded, tasks)
        raise Exit(1)
    if len(tasks) == len(loaded.tasks):
        stamp.record(loaded, content)


def measure(lesson: LessonPath = None, jobs: Jobs = None, part: Part = None) -> None:
    """Rerun the training experiments, and rewrite the table of measured results.

    Finished runs are kept in the lesson's runs/measure, so a stopped command goes on where it was.
    Delete that folder to measure everything again.
    """
    try:
        table, arms = write_measurements(load_lesson(lesson, part), jobs)
    except KeyboardInterrupt:
        note("Stopped. Finished runs are kept, and the same command goes on from there.")
        raise Exit(130) from None
    for arm, values in arms.items():
        print(f"{arm}: median {median(values):.4g} of {len(values)}, {min(values):.4g} to {max(values):.4g}")
    print(f"Wrote {table}.")
