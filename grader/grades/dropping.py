"""Taking a student out of the class, and back in. A dropped student's result waits in dropped/."""

from pathlib import Path

from ..errors import InputError
from .folder import Folder
from .groups import FILE as GROUPS


def drop(out: Path, typed: str) -> str:
    folder = Folder(out)
    student = folder.names.one(typed, out)
    if student in folder.dropped and student not in folder.own_files:
        return student
    if student not in folder.own_files:
        raise InputError(f"{student} handed nothing in. To drop them, delete their row of {out / GROUPS}.")
    path = folder.own_files[student]
    (out / "dropped").mkdir(exist_ok=True)
    folder.history.record(folder.grade(student), dropped=True)
    path.replace(out / "dropped" / path.name)
    return student


def take_back(out: Path, typed: str) -> str:
    folder = Folder(out)
    student = folder.names.one(typed, out)
    if student not in folder.dropped:
        raise InputError(f"{student} is not dropped from {out}.")
    path = folder.dropped[student]
    path.replace(out / "results" / path.name)
    return student
