"""Options that several commands share, and what they stand for."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..course.formgrader import open_link
from ..grades.course import read_settings
from ..grades.folder import Folder
from ..grades.policy import SETTINGS
from ..grades.store import locked, require_results
from ..grading.settings import Settings
from ..lesson import Feedback, Lesson, load_lesson


def option(placeholder: str | None, help: str, *names: str) -> Any:
    return Option(*names, metavar=placeholder, help=help)


def flag(name: str, help: str) -> Any:
    return Option(name, help=help)


Out = Annotated[Path, Argument(metavar="DIR", help="The folder that `grader grade` wrote.")]
Assignment = Annotated[
    Path | None, option("DIR", "Take the settings from this assignment of a course, or output folder.")
]
LessonPath = Annotated[Path | None, option("DIR", "The lesson's folder. Default: the kit's own lesson.")]
Part = Annotated[str | None, option("NAME", "A part of the lesson, or the .toml file of a part of your own.")]
Jobs = Annotated[int | None, Option(min=1, help="How many cores to use. Default: all.")]
Full = Annotated[bool | None, Option(help="Also run each student's experiments in full, which is slow.")]
Unconfined = Annotated[
    bool, flag("--unconfined", "Grade without protecting your files. Only for code that you trust.")
]
Level = Annotated[
    Feedback | None,
    Option(help="Show the score only, a diagnosis, or the failing input too. Default: the lesson's."),
]
Worksheet = Annotated[Path | None, option("FILE", "Moodle's grading worksheet, with times and extensions.")]
Scale = Annotated[bool, Option(help="Scale the grades to the maximum that the LMS has.")]
ZeroMissing = Annotated[bool, flag("--zero-missing", "Give 0 to those in the roster who handed nothing in.")]


@contextlib.contextmanager
def held(out: Path, lesson: Path | None = None, patience: float = 0) -> Iterator[Folder]:
    """Lock and open a folder that holds results, which must be of the lesson if one is named."""
    require_results(out, load_lesson(lesson).name if lesson else None)
    with locked(out, patience):
        yield Folder(out, open_link)


def grading_settings(kept: dict[str, Any], unconfined: bool, *secrets: Path) -> Settings:
    return Settings(
        feedback=kept.get("feedback"),
        full=bool(kept.get("full")),
        confinement="none" if unconfined else "best",
        secrets=tuple(str(path.resolve()) for path in secrets),
    )


def settings_of(out: Path | None, **given: Any) -> dict[str, Any]:
    """The options that are given, over the settings of an assignment if one is named."""
    return read_settings(out, **given) if out else given


def lesson_in(settings: dict[str, Any]) -> Lesson:
    name = settings.get("lesson")
    is_shipped = name is None or (not Path(name).exists() and name == load_lesson().name)
    return load_lesson(None if is_shipped else Path(str(name)), settings.get("part"))


def with_policy(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command that takes `**policy` an option for each setting."""
    signature = inspect.signature(command)
    parameters = list(signature.parameters.values())[:-1]
    for key, setting in SETTINGS.items():
        name = f"--{key.replace('_', '-')}" + "/--keep-latest" * (key == "keep_higher")
        panel = 'Policy (it is kept, and "none" removes a setting)'
        typed = Option(name, metavar=setting.placeholder or None, help=setting.meaning, rich_help_panel=panel)
        kind = {bool: bool, list: list[str]}.get(type(setting.example), str)
        command.__annotations__[key] = Annotated[kind | None, typed]
        parameters.append(inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None))
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return command
