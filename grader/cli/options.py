"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, cast

import typer

from ..grading.settings import Settings
from ..lesson import Feedback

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
    bool,
    typer.Option(
        "--full", help="Also run the students' experiments on the full protocol. Takes many minutes each."
    ),
]
UnconfinedOption = Annotated[
    bool,
    typer.Option("--unconfined", help="Grade without protecting your files. Only for code that you trust."),
]


class Level(StrEnum):
    score = "score"
    diagnosis = "diagnosis"
    input = "input"


FeedbackOption = Annotated[
    Level | None,
    typer.Option(
        help="Show the score only, a diagnosis, or the failing input too. Default: as lesson.toml says."
    ),
]


def grading_settings(feedback: Level | None, full: bool, unconfined: bool, *secrets: Path) -> Settings:
    return Settings(
        feedback=cast("Feedback | None", feedback and feedback.value),
        full=full,
        confinement="none" if unconfined else "best",
        secrets=tuple(str(path.resolve()) for path in secrets),
    )
