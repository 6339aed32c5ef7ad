"""`grader release`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..lesson import load_lesson
from .options import LessonOption


class Format(StrEnum):
    folder = "folder"


def release(
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new or empty folder.")],
    format: Annotated[Format, typer.Option(help="Who it is for.")] = Format.folder,
    lesson: LessonOption = None,
) -> None:
    """Write what is handed out."""
    from ..release.folder import folder_files
    from ..release.writing import require_empty, write_files
    from ..suite import Suite

    require_empty(out)
    write_files(out, folder_files(Suite(load_lesson(lesson))))
    print(f"Wrote the students' folder to {out}. `pytest` works inside it.")
