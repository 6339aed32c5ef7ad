"""`grader new`"""

import re
import shlex
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..kit.loader.text import printable, shorten
from ..lesson import TEMPLATE, Lesson, load_lesson
from ..release.stubs import stub_files
from ..release.writing import require_empty, write_files


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="PATH",
            help="An nbgrader notebook or source folder, a folder of solutions with their pytest or unittest "
            "files, a lesson's folder, or the name of the lesson that ships with the kit.",
        ),
    ] = None,
    starter: Annotated[
        Path | None,
        typer.Option(metavar="PATH", exists=True, help="The starter code that goes with those solutions."),
    ] = None,
) -> None:
    """Start a lesson, make one from an existing assignment, or make an editable copy of one."""
    require_empty(folder)
    name = "-".join(re.findall(r"[A-Za-z0-9][A-Za-z0-9_-]*", folder.resolve().name)) or "lesson"
    option = f"--lesson {shlex.quote(str(folder))}"
    if (
        source
        and source != load_lesson().name
        and Path(source).exists()
        and not Path(source, "lesson.toml").is_file()
    ):
        from ..verify.adopting import adopt

        draft = adopt(Path(source).resolve(), starter and starter.resolve(), name)
        write_files(folder, draft.files, private=True)
        print(f"Wrote a lesson to {folder}. {load_lesson(folder).describe_points()}")
        for note in draft.notes:
            print(printable(textwrap.fill(f"- {shorten(note, 600)}", 100, subsequent_indent="  ")))
        print(f"Read its lesson.toml. `grader verify {option}` then shows what the tests miss.")
        return
    if starter:
        raise InputError("--starter goes with --from and a folder of solutions.")
    lesson = load_lesson(TEMPLATE) if source is None else _find(source)
    files = {path.relative_to(lesson.root).as_posix(): path.read_bytes() for path in lesson.files()}
    files |= {f"exercises/{name}": content for name, content in stub_files(lesson).items()}
    if source is None:
        files["lesson.toml"] = files["lesson.toml"].replace(
            f'name = "{lesson.name}"'.encode(), f'name = "{name}"'.encode()
        )
    write_files(folder, files, private=True)
    print(f"Wrote a lesson of {len(lesson.tasks)} tasks to {folder}. Start with its lesson.toml.")
    print(f"After a change, run `grader stubs {option}` and `grader verify {option}`.")


def _find(source: str) -> Lesson:
    default = load_lesson()
    if source == default.name:
        return default
    if not Path(source, "lesson.toml").is_file():
        raise InputError(
            f"--from takes {default.name}, or the path of a lesson or an assignment. There is no {source!r}."
        )
    return load_lesson(Path(source))
