"""The files that the marking pages save. Each holds all of one marker's work up to then."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ...errors import InputError
from . import key
from .rubric import Points

FORMAT = 1
_SIGNATURE = re.compile(rb'"kind"\s*:\s*"grader marks"')
_LARGEST = 64 * 2**20


class Mark(msgspec.Struct, kw_only=True):
    question: str
    # The student's alias, and the digest of the answer that was marked.
    student: str
    answer: str
    items: list[str] = []
    # Points beside those of the items, given when the question was worth `out_of`.
    points: Points | None = None
    out_of: Points = 0
    comment: str = ""
    # For each browser, the latest of its changes to this mark that this version has seen.
    seen: dict[str, int] = {}

    @property
    def gives_points(self) -> bool:
        return bool(self.items) or self.points is not None

    @property
    def is_blank(self) -> bool:
        """A mark that was taken back. It is kept, so that an earlier file cannot revive it."""
        return not self.gives_points and not self.comment.strip()

    def replaces(self, other: "Mark") -> bool:
        has_seen = all(self.seen.get(browser, 0) >= at for browser, at in other.seen.items())
        return self == other or (has_seen and self.seen != other.seen)


class OwnItem(msgspec.Struct, kw_only=True):
    """A rubric item that a marker added on the page."""

    id: str
    question: str
    says: str
    points: Points
    out_of: Points = 0
    changed: int = 0


class Saved(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    folder: str
    marker: str
    items: list[OwnItem] = []
    marks: list[Mark] = []


def saved_files(out: Path) -> Iterator[tuple[Path, Saved]]:
    """Files are known by their content, as browsers and mail programs rename them."""
    for path in sorted([*out.glob("*"), *out.glob("marking/*"), *out.glob("marks/**/*")]):
        if not path.is_file() or path.name.startswith(".") or path == out / key.FILE:
            continue
        expected = path.is_relative_to(out / "marks") or path.match("marks*.json")
        with path.open("rb") as file:
            content = file.read(64).removeprefix(b"\xef\xbb\xbf").lstrip()
            content += file.read(_LARGEST) if content.startswith(b"{") else b""
        if _SIGNATURE.search(content):
            if path.stat().st_size > _LARGEST:
                raise InputError(
                    f"{path} is larger than the limit of {_LARGEST >> 20} MB for a file of marks."
                )
            yield path, _decode(path, content)
        elif expected and path.suffix.lower() in (".json", ".html", ".zip"):
            raise InputError(
                f"{path} is not a file of marks. It takes the one that the marking page's Save button "
                "writes, as it is. Put that in its place, or move this one away."
            )


def _decode(path: Path, content: bytes) -> Saved:
    try:
        saved = msgspec.json.decode(content, type=Saved)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged ({error}). Have the marker save again, and replace it."
        ) from None
    if saved.format > FORMAT:
        raise InputError(f"{path} was written by a newer grader (format {saved.format}). Upgrade this one.")
    return saved
