"""`grader mark`"""

from enum import StrEnum
from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from ..course.formgrader import open_link
from ..grades.folder import Folder
from ..grades.marks import rubric
from ..grades.store import locked, require_results
from ..grades.values import count
from ..kit.loader.text import printable
from ..lesson import load_lesson
from ..marking import Written, write_marking_pages
from .options import LessonOption, OutArgument


class By(StrEnum):
    question = "question"
    student = "student"
    none = "none"


def mark(
    out: OutArgument,
    markers: Annotated[
        list[str] | None,
        typer.Option("--marker", metavar="NAME", help="Who marks. Repeat it, or write ann,bo. Default: you."),
    ] = None,
    by: Annotated[
        By, typer.Option(help="How to split the work. With `none`, every marker gets every answer.")
    ] = By.question,
    questions: Annotated[
        list[str] | None,
        typer.Option("--question", metavar="ID", help="Only this task or explanation. May be repeated."),
    ] = None,
    anonymous: Annotated[bool, typer.Option("--anonymous", help="Leave the students' names out.")] = False,
    comments: Annotated[
        bool,
        typer.Option("--comments", help="Include answers that take no points, to comment on them."),
    ] = False,
    lesson: LessonOption = None,
) -> None:
    """Write a page for each marker, with the answers that a person must mark."""
    loaded = load_lesson(lesson)
    require_results(out, loaded.name if lesson else None)
    with locked(out):
        folder = Folder(out, open_link)
        kept = out / rubric.FROM_LESSON
        # A folder that an earlier grader wrote has no copy of the lesson's rubrics.
        is_theirs = folder.blank("not_started").lesson == loaded.name
        source = loaded.root / rubric.FILE if is_theirs and (lesson or not kept.exists()) else kept
        written = write_marking_pages(
            folder,
            rubric.read_rubrics(source),
            _listed(markers) or ["instructor"],
            by.value,
            questions=_listed(questions),
            anonymous=anonymous,
            comments=comments,
        )
    print(printable("\n".join(_describe(written, out, by))))


def _listed(values: list[str] | None) -> list[str]:
    return [part.strip() for value in values or [] for part in value.split(",") if part.strip()]


def _describe(written: Written, out: Path, by: By) -> list[str]:
    lines = written.notes[:]
    for page in written.pages:
        line = f"{page.path}: {count(page.open, 'answer')} to mark"
        line += f", {page.distinct} of them different" if page.distinct < page.open else ""
        line += f"; {page.answers - page.open} marked already" if page.answers > page.open else ""
        lines += [line, *([f"  Send the folder {page.beside} with it."] if page.beside else [])]
    if not written.pages:
        lines.append("Nothing is waiting to be marked.")
    elif written.idle:
        advice = " With --by student they would share the work." if by == By.question else ""
        lines.append(f"Nothing is left for {', '.join(written.idle)}.{advice}")
    if written.without_points:
        left_out = count(len(written.without_points), "explanation")
        lines.append(f"Left out: {left_out} without points. Add --comments to comment on them.")
    if written.pages:
        lines.append(
            f"Put the files that the pages save into {out}, and run: grader report {quote(str(out))}"
        )
    return lines
