"""`grader stubs`"""

from ..lesson import load_lesson
from ..release.writing import write_files
from ..stubs import stale_stubs, stub_files
from .options import LessonOption


def stubs(lesson: LessonOption = None) -> None:
    """Rewrite a lesson's exercises/ from its solutions."""
    loaded = load_lesson(lesson)
    stale, files = stale_stubs(loaded), stub_files(loaded)
    write_files(loaded.root / "exercises", {name: files[name] for name in stale if name in files})
    for name in stale:
        print(
            f"Wrote exercises/{name}"
            if name in files
            else f"exercises/{name} comes from no solution: delete it."
        )
    if not stale:
        print("exercises/ is up to date.")
