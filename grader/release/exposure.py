"""Keeping the answers from other users of this machine, such as the students on a shared hub."""

import contextlib
import os
from pathlib import Path

from ..errors import InputError
from ..lesson import DEFAULT_LESSON, Lesson

# A clone's history holds them too.
_ANSWERS = ("solutions", "tests/hidden", "rubrics.toml", ".git")


def close_answers(lesson: Lesson) -> list[Path]:
    """Return what had to be closed. The kit's own lesson counts too: an edited copy shares its answers."""
    roots = dict.fromkeys([lesson.root, DEFAULT_LESSON] if os.name == "posix" else [])
    places = [root / name for root in roots for name in _ANSWERS if _is_open(root / name)]
    for place in places:
        with contextlib.suppress(OSError):
            place.chmod(place.stat().st_mode & ~0o077)
        if _is_open(place):
            raise InputError(
                f"Other users of this machine can read the answers in {place}, so nothing was released. "
                f"Have its owner close it to them, or install the kit where only you can read it."
            )
    return places


def _is_open(place: Path) -> bool:
    # On a shared hub, students are often in the instructor's own group.
    is_reachable = all(
        folder.exists() and folder.stat().st_mode & 0o011 for folder in place.resolve().parents
    )
    return is_reachable and place.exists() and bool(place.stat().st_mode & 0o055)
