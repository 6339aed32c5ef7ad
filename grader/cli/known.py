"""`--known`: solutions from outside the class to compare it with."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from ..errors import InputError
from ..grades.results import read_result, result_files
from ..grades.values import count
from ..intake import looks_like_a_class, read_class, read_submission
from ..integrity.copies.known import REFERENCE, keep_known, keep_reference, known_path
from ..kit.loader.definitions import Code, pieces
from ..lesson import Lesson
from ..lesson.selection import select
from ..lesson.solutions import Solution
from ..platforms import LAYOUTS
from ..report.screen import note
from .options import option

_HELP = "A submission, a class or an output folder to look for copies of. May be repeated, and is remembered."
Known = Annotated[list[Path] | None, option("PATH", _HELP)]


def keep_fingerprints(
    out: Path, lesson: Lesson, known: list[Path] | None, reference: dict[str, Solution] | None = None
) -> None:
    """Store those of the reference and of each known path. No code of theirs enters the output folder."""
    tasks, modules = [task.id for task in lesson.tasks], reference or select(lesson).solutions
    solutions = [(f"{name}.py", module.text) for name, module in modules.items()]
    stubs = [(f"{name}.py", module.source()) for name, module in modules.items()]
    keep_reference(out, tasks, solutions, stubs)
    taken = {known_path(out, REFERENCE)}
    for path in dict.fromkeys(path.resolve() for path in known or []):
        if not path.exists():
            raise InputError(f"--known {path}: there is no such file or folder.")
        if path == out.resolve():
            raise InputError(f"--known {path} is this class's own output folder. Name another.")
        name = path.name if path.is_dir() else path.stem
        name = f"{path.parent.name}/{name}" if known_path(out, name) in taken else name
        taken.add(known_path(out, name))
        if not (found := keep_known(out, name, tasks, _solutions(path, name, lesson))):
            raise InputError(f"--known {path} holds no answer to this lesson that is worth comparing.")
        note(f"Comparing with {count(found, 'known solution')} from {name}.")


def _solutions(path: Path, name: str, lesson: Lesson) -> Iterator[tuple[str, Code]]:
    if results := result_files(path):
        for student, file in results.items():
            yield f"{name}/{student}", pieces(read_result(file).code)
    elif looks_like_a_class(path, lesson, LAYOUTS):
        for entry in read_class(path, lesson, LAYOUTS):
            yield f"{name}/{entry.student}", pieces(entry.read().modules)
    else:
        yield name, pieces(read_submission(path, lesson).modules)
