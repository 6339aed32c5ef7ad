"""history/marks.jsonl, which keeps every mark and rubric item, and the saved files that they come from."""

import hashlib
import hmac
import json
import re
import secrets
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...errors import InputError
from ...files import write_atomically
from ..results import add_to_log, decoding, read_json, read_log, refuse_newer
from .rubric import Points

FILE = Path("history", "marks.jsonl")
FORMGRADER = "the formgrader"
# A comment on code has this for its question, and then the line's number in its block, counted from 0.
LINE = "line "
# Of the files that the pages save.
FORMAT = 2
KEY = Path("marks", "key.json")
_SIGNATURE = re.compile(r'"kind"\s*:\s*"grader marks"')
_LARGEST = 64 * 2**20


class Mark(msgspec.Struct, kw_only=True, tag="mark"):
    question: str
    # In a page and in its file this is the student's alias, and the file names the marker.
    student: str
    marker: str = ""
    # The digest of the words that were marked.
    answer: str
    items: list[str] = []
    # Points beside those of the items, given when the question was worth `out_of`.
    points: Points | None = None
    out_of: Points = 0
    # The formgrader's extra credit.
    extra: Points | None = None
    comment: str = ""
    # For each browser, the latest of its changes to this mark that this version has seen.
    seen: dict[str, int] = {}
    # The `version` of each mark of another's that this marker has read, and overrules.
    overrules: list[str] = []

    @property
    def is_blank(self) -> bool:
        """A mark that was taken back. It is kept, so that an earlier file cannot revive it."""
        return not (self.items or self.points is not None or self.extra or self.comment.strip())

    @property
    def time(self) -> int:
        return max(self.seen.values(), default=0)

    @property
    def version(self) -> str:
        return f"{self.marker} {self.time}"

    def replaces(self, other: "Mark") -> bool:
        """Only a later version of one marker's mark on the same words does."""
        has_seen = all(self.seen.get(browser, 0) >= at for browser, at in other.seen.items())
        is_same = (self.marker, self.answer) == (other.marker, other.answer)
        return self == other or (is_same and has_seen and self.seen != other.seen)


class OwnItem(msgspec.Struct, kw_only=True, tag="item"):
    """A rubric item that a marker added on the page."""

    id: str
    marker: str = ""
    question: str
    says: str
    points: Points
    out_of: Points = 0
    changed: int = 0


class Record:
    """Lines are only added."""

    def __init__(self, out: Path) -> None:
        self._path = out / FILE
        # By student and question: the versions that no other replaces.
        self.marks: dict[str, dict[str, list[Mark]]] = defaultdict(dict)
        self.items: dict[str, OwnItem] = {}
        self._new: list[Mark | OwnItem] = []
        loss = "If you move it away, only those marks count whose saved files are still in the folder."
        for entry in read_log(self._path, Mark | OwnItem, f"Restore it. {loss}"):
            self.add(entry)
        self._new.clear()

    def add(self, entry: Mark | OwnItem) -> None:
        if isinstance(entry, OwnItem):
            if entry.id not in self.items or entry.changed > self.items[entry.id].changed:
                self.items[entry.id] = entry
                self._new.append(entry)
            return
        kept = self.marks[entry.student].setdefault(entry.question, [])
        if not any(other.replaces(entry) for other in kept):
            kept[:] = [*(other for other in kept if not entry.replaces(other)), entry]
            kept.sort(key=lambda mark: (mark.marker, mark.time))
            self._new.append(entry)

    def keep(self) -> None:
        """Store what was added. The caller holds the folder's lock."""
        if self._new:
            add_to_log(self._path, self._new)
            self._new.clear()


class Key(msgspec.Struct, kw_only=True):
    """Ties the saved files to the students. It never goes to a marker."""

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
        with decoding(path, "Have the marker save again, and replace it."):
            saved = msgspec.json.decode(text, type=Saved)
        refuse_newer(path, saved.format, FORMAT)
        return saved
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
