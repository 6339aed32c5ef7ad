"""Options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ..grades.course import read_settings
from ..grades.policy import SETTINGS
from ..grading.settings import Settings
from ..lesson import Feedback, Lesson, load_lesson

OutArgument = Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `grader grade` wrote.")]
AssignmentOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Take the settings from this assignment of a course, or output folder."),
]
LessonOption = Annotated[
    Path | None,
    typer.Option(
        "--lesson", metavar="DIR", help="The lesson's folder. Default: the one that ships with the kit."
    ),
]
PartOption = Annotated[
    str | None,
    typer.Option(
        "--part", metavar="NAME", help="A part of the lesson, or the .toml file of a part of your own."
    ),
]
JobsOption = Annotated[int | None, typer.Option(min=1, help="How many cores to use. Default: all.")]
FullOption = Annotated[
    bool | None,
    typer.Option(
        "--full/--no-full",
        help="Also run the students' experiments on the full protocol. Takes many minutes each.",
    ),
]
UnconfinedOption = Annotated[
    bool,
    typer.Option("--unconfined", help="Grade without protecting your files. Only for code that you trust."),
]
FeedbackOption = Annotated[
    Feedback | None,
    typer.Option(help="Show the score only, a diagnosis, or the failing input too. Default: the lesson's."),
]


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
        flag = f"--{key.replace('_', '-')}" + "/--keep-latest" * (key == "keep_higher")
        panel = 'Policy (it is kept, and "none" removes a setting)'
        option = typer.Option(
            flag, metavar=setting.placeholder or None, help=setting.meaning, rich_help_panel=panel
        )
        kind = {bool: bool, list: list[str]}.get(type(setting.example), str)
        command.__annotations__[key] = Annotated[kind | None, option]
        parameters.append(inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None))
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return command
