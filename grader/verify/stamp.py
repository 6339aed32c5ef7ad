"""Remembering which tasks have passed `verify`, for as long as the lesson stays as it was."""

import contextlib
import shutil
import subprocess
from collections.abc import Iterable

import msgspec

from ..files import write_atomically
from ..lesson import DEFAULT_LESSON, TEMPLATE, Lesson, Task
from ..lesson.manifest import GRADED

# A dot file is no part of the lesson: it is in no digest, and no copy.
_FILE = ".verified"


class _Stamp(msgspec.Struct):
    content: str = ""
    tasks: list[str] = []


def record(lesson: Lesson, content: str) -> None:
    """`content` is the lesson's digest from before the run, in case it was edited meanwhile."""
    _write(lesson, _Stamp(content, sorted(_verified(lesson, content) | {task.id for task in lesson.tasks})))


def forget(lesson: Lesson, tasks: Iterable[Task]) -> None:
    if verified := _verified(lesson, content := lesson.content_digest()):
        _write(lesson, _Stamp(content, sorted(verified - {task.id for task in tasks})))


def needs_verifying(lesson: Lesson) -> bool:
    """Tell whether a lesson is neither one that ships with the kit, nor verified since its last change."""
    content = lesson.content_digest()
    if {task.id for task in lesson.tasks} <= _verified(lesson, content):
        return False
    if lesson.root == DEFAULT_LESSON:
        return _is_edited_checkout(lesson)
    shipped = (msgspec.structs.replace(lesson, root=root) for root in (DEFAULT_LESSON, TEMPLATE))
    return all(other.content_digest() != content for other in shipped)


def _is_edited_checkout(lesson: Lesson) -> bool:
    if not ((lesson.root / ".git").exists() and shutil.which("git")):
        return False
    command = ["git", "--no-optional-locks", "status", "--porcelain", "--", *GRADED]
    return bool(subprocess.run(command, cwd=lesson.root, capture_output=True, check=False).stdout)


def _verified(lesson: Lesson, content: str) -> set[str]:
    try:
        stamp = msgspec.json.decode((lesson.root / _FILE).read_bytes(), type=_Stamp)
    except (OSError, msgspec.DecodeError):
        return set()
    return set(stamp.tasks if stamp.content == content else [])


def _write(lesson: Lesson, stamp: _Stamp) -> None:
    # A lesson that cannot be written to has not been edited either.
    with contextlib.suppress(OSError):
        write_atomically(lesson.root / _FILE, msgspec.json.encode(stamp))
