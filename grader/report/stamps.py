"""Remembering what each report was made from, so that a rerun makes again only what has changed.

A stamp covers the inputs, the code that draws reports, and the file as it was written. Losing the stamps
costs time and nothing else.
"""

import contextlib
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from ..files import write_atomically

T = TypeVar("T")


class _Saved(msgspec.Struct):
    files: dict[str, str] = {}
    values: dict[str, tuple[str, msgspec.Raw]] = {}


class Stamps:
    def __init__(self, out: Path) -> None:
        self._out, self._path = out, out / ".stamps.json"
        self._saved = _Saved()
        with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
            self._saved = msgspec.json.decode(self._path.read_bytes(), type=_Saved)

    def has(self, path: Path, inputs: str) -> bool:
        known = self._saved.files.get(self._name(path))
        return known is not None and path.is_file() and known == _stamp(path, inputs)

    def note(self, path: Path, inputs: str) -> None:
        self._saved.files[self._name(path)] = _stamp(path, inputs)

    def remember(self, name: str, inputs: str, kind: type[T], compute: Callable[[], T]) -> T:
        if name not in self._saved.values or self._saved.values[name][0] != inputs:
            self._saved.values[name] = inputs, msgspec.Raw(msgspec.json.encode(compute()))
        return msgspec.json.decode(self._saved.values[name][1], type=kind)

    def remove_pages_except(self, wanted: list[Path]) -> None:
        """Delete the feedback of those who are gone, so that none of it is sent out."""
        names = set(map(self._name, wanted))
        for path in (self._out / "feedback").glob("*.html"):
            if (name := self._name(path)) in self._saved.files and name not in names:
                del self._saved.files[name]
                path.unlink()

    def save(self) -> None:
        write_atomically(self._path, msgspec.json.encode(self._saved).decode())

    def _name(self, path: Path) -> str:
        return ascii(path.relative_to(self._out).as_posix())[1:-1]


def digest(*inputs: object) -> str:
    return hashlib.sha256(_code() + msgspec.json.encode(inputs)).hexdigest()


def _stamp(path: Path, inputs: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha256(inputs.encode())).hexdigest()[:32]


@cache
def _code() -> bytes:
    top = Path(__file__).parents[1]
    paths = (path for name in ("report", "grades", "integrity/copies") for path in (top / name).rglob("*.*"))
    sources = (path.read_bytes() for path in sorted(paths) if path.is_file() and path.suffix != ".pyc")
    return hashlib.sha256(b"".join(sources)).digest()
