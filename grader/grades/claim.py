"""Taking over an output folder: is it a safe place, is it free, and what does it hold already?"""

import contextlib
from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from ..errors import InputError
from .results import FORMAT, Result, result_files

_WRITTEN = ("results", "feedback")


class _Heading(msgspec.Struct):
    """What a result of any format is expected to keep."""

    format: int = FORMAT
    lesson: object = ""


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
        for folder in (out, *(out / name for name in _WRITTEN)):
            for partial in folder.glob(".*[0-9].partial"):
                partial.unlink()
        yield
    finally:
        lock.release()


def usable_results(out: Path, lesson: str, students: Collection[str]) -> dict[str, Path]:
    """List the results that can be read, and refuse a folder with any that must not be overwritten."""
    usable = {}
    for student, path in result_files(out).items():
        content = path.read_bytes()
        try:
            _check_heading(path, msgspec.json.decode(content, type=_Heading), lesson)
            msgspec.json.decode(content, type=Result)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            if student not in students:
                raise InputError(
                    f"{path} is not a result file ({error}), and the class has no {student} to grade. "
                    "Move it away."
                ) from None
        else:
            usable[student] = path
    return usable


def _check_heading(path: Path, heading: _Heading, lesson: str) -> None:
    if heading.format > FORMAT:
        raise InputError(
            f"{path} was written by a newer grader (format {heading.format}). "
            "Upgrade this one, or give --out another folder."
        )
    if heading.lesson and heading.lesson != lesson:
        raise InputError(
            f"{path} is a result of the lesson {heading.lesson!r}, not {lesson!r}. "
            "Give --out another folder, or name that lesson with --lesson."
        )
