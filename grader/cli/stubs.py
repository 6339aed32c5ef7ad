"""`grader stubs`"""

from pathlib import Path

from ..kit.loader.statements import parse
from ..lesson import load_lesson
from ..lesson.selection import select
from ..release.stubs import left_out_notes, stale_mentions, stale_stubs, stub_files
from ..release.writing import write_files
from .options import LessonOption


def stubs(lesson: LessonOption = None) -> None:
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
    for note in [*left_out_notes(selection), *stale_mentions(loaded, selection)]:
        print(note)


def _is_untouched(path: Path) -> bool:
    """Tell whether a file defines stubs and nothing else."""
    statements, unreadable = parse(path.name, path.name, path.read_text(encoding="utf-8", errors="replace"))
    definitions = [statement for statement in statements if statement.is_definition]
    return bool(definitions) and not unreadable and all(statement.is_stub for statement in definitions)
