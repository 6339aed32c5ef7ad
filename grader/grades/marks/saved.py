"""The files that the marking pages save, and marks/key.json, which ties them to the students."""

import hashlib
import hmac
import json
import re
import secrets
from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...errors import InputError
from ...files import write_atomically
from ..results import decoding, read_json
from .record import Mark, OwnItem, Record

FORMAT = 2
KEY = Path("marks", "key.json")
_SIGNATURE = re.compile(r'"kind"\s*:\s*"grader marks"')
_LARGEST = 64 * 2**20


class Key(msgspec.Struct, kw_only=True):
    """It never goes to a marker."""

    secret: str = msgspec.field(default_factory=lambda: secrets.token_hex(16))
    # How the answers were last dealt out, so that new work moves nobody's pile.
    markers: list[str] = []
    by: str = ""
    dealt: dict[str, str] = {}

    @property
    def folder(self) -> str:
        return self.alias("")

    def alias(self, student: str) -> str:
        """Stands for a student in the pages and the saved files. A class list does not help to undo it."""
        signed = hmac.new(self.secret.encode(), student.encode(errors="replace"), hashlib.sha256)
        return signed.hexdigest()[:12]

    def write(self, out: Path) -> None:
        write_atomically(out / KEY, msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n")


def read_key(out: Path) -> Key:
    """The folder's key, or a new one that no saved file fits."""
    return read_json(out / KEY, Key, "Restore it: the saved marks need it.") or Key()


class Saved(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    folder: str
    marker: str
    items: list[OwnItem] = []
    marks: list[Mark] = []


def take_in(out: Path, key: Key, students: Collection[str], record: Record) -> Iterator[str]:
    """Add the saved files to the record, and yield a sentence on each that is of no use."""
    names: dict[str, str] = {}
    for path in sorted([*out.glob("*"), *out.glob("marking/*"), *out.glob("marks/**/*")]):
        if not path.is_file() or path.name.startswith(".") or path == out / KEY:
            continue
        saved = _read(path, path.is_relative_to(out / "marks") or path.match("marks*.json"))
        if isinstance(saved, Saved) and saved.folder != key.folder:
            saved = f"it is from the marking pages of another output folder, or {KEY} was replaced"
        if isinstance(saved, str):
            yield f"{path.relative_to(out)} was not used: {saved}."
        elif saved:
            names = names or {key.alias(student): student for student in students}
            for item in saved.items:
                record.add(replace(item, marker=saved.marker))
            for mark in (mark for mark in saved.marks if mark.student in names):
                record.add(replace(mark, student=names[mark.student], marker=saved.marker, extra=None))


def _read(path: Path, is_expected: bool) -> Saved | str | None:
    """Files are known by their content, as browsers and mail programs rename them.

    Returns why not, for a file that may have been meant to hold marks.
    """
    with path.open("rb") as file:
        start = file.read(64)
        encoding = json.detect_encoding(start)
        is_json = start.decode(encoding, "ignore").lstrip().startswith("{")
        text = (start + file.read(_LARGEST)).decode(encoding, "replace") if is_json else ""
    if _SIGNATURE.search(text):
        if path.stat().st_size > _LARGEST:
            raise InputError(f"{path} is larger than the limit of {_LARGEST >> 20} MB for a file of marks.")
        return _decode(path, text)
    suffix = path.suffix.lower()
    if is_expected and suffix in (".json", ".html", ".zip"):
        raise InputError(
            f"{path} is not a file of marks. It takes the one that the marking page's Save button "
            "writes, as it is. Put that in its place, or move this one away."
        )
    if not start and suffix not in (".csv", ".toml"):
        return "it is empty"
    is_whole = text.rstrip().endswith("}") or start.startswith(b"[")
    is_named_so = path.match("[Mm]arks*") and suffix not in (".csv", ".xlsx")
    return "it is not a file of marks" if is_named_so or (suffix == ".json" and not is_whole) else None


def _decode(path: Path, text: str) -> Saved:
    with decoding(path, "Have the marker save again, and replace it."):
        saved = msgspec.json.decode(text, type=Saved)
    if saved.format > FORMAT:
        raise InputError(f"{path} was written by a newer grader (format {saved.format}). Upgrade this one.")
    return saved
