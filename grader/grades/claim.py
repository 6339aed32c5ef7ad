"""Taking over an output folder: is it a safe place, and is it free?"""

import contextlib
from collections.abc import Collection, Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import InputError
from ..files import PARTIAL

_WRITTEN = ("results", "feedback", "attachments", "history", "dropped")


def check_place(out: Path, source: Path, entries: Collection[str] = ()) -> None:
    """Refuse an output folder that would hide or change a submission. `entries` are the class's names."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. --out takes a folder.")
    place, top = out.resolve(), source.resolve()
    if place == top or any(top.is_relative_to(place / name) for name in _WRITTEN):
        raise InputError(f"The results would be written among the submissions in {source}. Change --out.")
    if place.is_relative_to(top):
        is_ours = any((out / name).exists() for name in (".lock", "overrides.csv", "policy.toml"))
        is_taken = out.exists() and any(out.iterdir()) and not is_ours
        if is_taken or any(part in entries for part in place.relative_to(top).parts[:-1]):
            raise InputError(f"{out} seems to be part of a submission. Give --out a new folder.")


@contextlib.contextmanager
def locked(out: Path) -> Iterator[None]:
    """Hold the folder. The lock ends with its process, however that ends."""
    out.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another grader is writing to {out}. Try again when it has finished.") from None
    try:
        for partial in out.rglob(PARTIAL):
            partial.unlink()
        yield
    finally:
        lock.release()
