"""Whether other users of this machine, such as the students on a shared hub, can read the answers."""

import os
import stat
from pathlib import Path

from ..lesson import DEFAULT_LESSON, Lesson


def exposed_folders(lesson: Lesson) -> list[Path]:
    """The kit's own lesson counts too: an edited copy shares its answers."""
    if os.name != "posix":
        return []
    return [
        root
        for root in dict.fromkeys([lesson.root, DEFAULT_LESSON])
        if any(
            _is_public(path) for part in ("solutions", "tests/hidden") for path in (root / part).glob("*.py")
        )
    ]


def _is_public(file: Path) -> bool:
    file = file.resolve()
    is_reachable = all(folder.stat().st_mode & stat.S_IXOTH for folder in file.parents)
    return is_reachable and bool(file.stat().st_mode & stat.S_IROTH)
