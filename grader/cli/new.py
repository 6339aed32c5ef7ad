"""`grader new`"""

import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..lesson import TEMPLATE, Lesson, load_lesson
from ..release.stubs import stub_files
from ..release.writing import require_empty, write_files


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            "--lesson",
            metavar="LESSON",
            help="Copy this lesson: the name of the one that ships with the kit, or a lesson's folder.",
        ),
    ] = None,
) -> None:
    """Start another lesson, or make an editable copy of one."""
    require_empty(folder)
    lesson = load_lesson(TEMPLATE) if source is None else _find(source)
    files = {path.relative_to(lesson.root).as_posix(): path.read_bytes() for path in lesson.files()}
    files |= {f"exercises/{name}": content for name, content in stub_files(lesson).items()}
    if source is None:
        name = "-".join(re.findall(r"[A-Za-z0-9][A-Za-z0-9_-]*", folder.resolve().name)) or "lesson"
        files["lesson.toml"] = files["lesson.toml"].replace(
            f'name = "{lesson.name}"'.encode(), f'name = "{name}"'.encode()
        )
    write_files(folder, files, private=True)
    option = f"--lesson {shlex.quote(str(folder))}"
    print(f"Wrote a lesson of {len(lesson.tasks)} tasks to {folder}. Start with its lesson.toml.")
    print(f"After a change, run `grader stubs {option}` and `grader verify {option}`.")


def _find(source: str) -> Lesson:
    default = load_lesson()
    if source == default.name:
        return default
    if not Path(source, "lesson.toml").is_file():
        raise InputError(
            f"--from takes {default.name}, or a folder with a lesson.toml. {source!r} is neither."
        )
    return load_lesson(Path(source))
