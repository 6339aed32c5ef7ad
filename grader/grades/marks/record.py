"""history/marks.jsonl: every mark and rubric item that was ever taken in. Lines are only added."""

from collections import defaultdict
from pathlib import Path

import msgspec

from ..results import add_to_log, read_log
from .rubric import Points

FILE = Path("history", "marks.jsonl")
FORMGRADER = "the formgrader"
# A comment on code has this for its question, and then the line's number in its block, counted from 0.
LINE = "line "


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
