"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

LessonOption = Annotated[
    Path | None,
    typer.Option("--lesson", metavar="DIR", help="The lesson's folder. Default: the one that ships with the kit."),
]
JobsOption = Annotated[int | None, typer.Option(min=1, help="How many cores to use. Default: all.")]
