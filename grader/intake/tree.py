"""One read-only view of folders on disk and of the inside of zips."""

import io
import os
import re
import stat
import struct
import threading
import unicodedata
import weakref
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from . import limits
from .limits import Unreadable
from .names import is_notebook

LINK = "it is a link, and links are not followed"
_ZIP_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    RuntimeError,
    ValueError,
    OverflowError,
)
_PAPERWORK = re.compile(
    r"readme(?:\.txt|\.rst)?|index\.html?|.*\.(?:csv|tsv|xlsx?|json|ya?ml|toml|md|log)", re.I | re.S
)
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_INDEX_RECORD, _INDEX_BYTES_A_MEMBER = b"PK\x01\x02", 256


@dataclass(frozen=True)
class Folder:
    name: str
    children: Callable[[], list["Item"]]


@dataclass(frozen=True)
class File:
    name: str
    # Takes the most bytes that the caller will accept.
    read: Callable[[int], bytes]
    # Set for a file on disk, which can be opened as a zip without being held in memory.
    path: Path | None = None
    size: int = 0
    packed_size: int = 0


@dataclass(frozen=True)
class Refused:
    name: str
    cause: str


Item = Folder | File | Refused


def is_zip(item: Item) -> bool:
    return isinstance(item, File) and item.name.lower().endswith(".zip")


def inside(item: Item) -> dict[str, Item]:
    """A folder's items by name. Nothing for one that cannot be read, or for a file."""
    with suppress(Unreadable):
        return {child.name: child for child in item.children()} if isinstance(item, Folder) else {}
    return {}


def text_of(item: Item | None, limit: int) -> str:
    """Empty for anything but a file that can be read."""
    with suppress(Unreadable):
        return item.read(limit).decode("utf-8-sig", "replace") if isinstance(item, File) else ""
    return ""


def is_paperwork(item: Item) -> bool:
    """What lies about in a class's folder and is nobody's work: rosters, scores, an LMS's index."""
    return (
        not isinstance(item, Folder) and bool(_PAPERWORK.fullmatch(item.name)) and not is_notebook(item.name)
    )


def _shown(name: bytes) -> str:
    return unicodedata.normalize("NFC", name.decode("utf-8", "backslashreplace"))


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unreadable(f"it cannot be read ({error.strerror or error})") from None
    except _ZIP_FAULTS as error:
        raise Unreadable(f"the zip is damaged ({ascii(str(error))[1:-1][:100] or 'it ends early'})") from None


def on_disk(path: Path, ignore: frozenset[Path] = frozenset()) -> Item:
    name = _shown(os.fsencode(path.name))
    try:
        with _faults():
            status = path.lstat()
    except Unreadable as error:
        return Refused(name, str(error))
    is_junction = getattr(status, "st_reparse_tag", 0) == getattr(stat, "IO_REPARSE_TAG_MOUNT_POINT", None)
    if stat.S_ISLNK(status.st_mode) or is_junction:
        return Refused(name, LINK)
    if stat.S_ISDIR(status.st_mode):
        return Folder(name, lambda: _list(path, ignore))
    if stat.S_ISREG(status.st_mode):
        return File(name, lambda limit: _read(path, limit), path, status.st_size)
    return Refused(name, "it is not a regular file")


def _list(folder: Path, ignore: frozenset[Path]) -> list[Item]:
    with _faults():
        paths = [folder / name for name in sorted(path.name for path in folder.iterdir())]
        return [on_disk(path, ignore) for path in paths if not (ignore and _is_ignored(path, ignore))]


def _is_ignored(path: Path, ignore: frozenset[Path]) -> bool:
    """A folder that was made only to hold an ignored one is ignored with it."""
    if path in ignore:
        return True
    leads_there = any(other.is_relative_to(path) for other in ignore)
    return leads_there and path.is_dir() and all(_is_ignored(child, ignore) for child in path.iterdir())


def _open(path: Path) -> IO[bytes]:
    # The file may have been swapped for a link or a pipe since it was listed.
    extra = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    file = open(path, "rb", opener=lambda name, flags: os.open(name, flags | extra))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise Unreadable("it is not a regular file")
    return file


def _read(path: Path, limit: int) -> bytes:
    with _faults(), _open(path) as file:
        size = os.fstat(file.fileno()).st_size
        if size > limit:
            raise limits.too_large(limit)
        return file.read(size)


class _IndexGuard:
    """zipfile reads a zip's whole index at once, so an oversized one is refused as it is read."""

    def __init__(self, file: IO[bytes], members: int) -> None:
        self._file = file
        self.members: int | None = members
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if self.members is None:
            return self._file.read(size)
        if size <= max(self.members * _INDEX_BYTES_A_MEMBER, limits.MB):
            data = self._file.read(size)
            if data.count(_INDEX_RECORD) <= self.members:
                return data
        raise Unreadable(f"it lists too many files (the limit is {limits.MEMBERS:,} for a submission)")


class Archive:
    """An open zip. Threads may share it, and it closes when the last of its items is gone."""

    def __init__(self, file: File, members: int, memory: int) -> None:
        if file.size > max(limits.MB, file.packed_size * limits.INNER_ZIP_EXPANSION):
            raise Unreadable(f"it expands more than {limits.INNER_ZIP_EXPANSION} times")
        self._lock = threading.Lock()
        with _faults():
            stream = _open(file.path) if file.path else io.BytesIO(file.read(memory))
            weakref.finalize(self, stream.close)
            guard = _IndexGuard(stream, members)
            self._zip = zipfile.ZipFile(cast(IO[bytes], guard))
            guard.members = None

    def __len__(self) -> int:
        return len(self._zip.filelist)

    def children(self) -> list[Item]:
        return self._level([(_member_path(info), info) for info in self._zip.infolist()])

    def _level(self, members: list[tuple[str, zipfile.ZipInfo]]) -> list[Item]:
        """Split off one level at a time, so that the inside of a skipped folder costs nothing."""
        folders: dict[str, list[tuple[str, zipfile.ZipInfo]]] = defaultdict(list)
        # Of two members with one name the last counts, as it would after unpacking.
        files: dict[str, Item] = {}
        for path, info in members:
            name, slash, rest = path.partition("/")
            if name == ".." or (slash and not name):
                files[path] = Refused(path, "its path leads out of its folder")
            elif slash:
                folders[name].append((rest, info))
            elif name:
                files[name] = self._file(name, info)
        items = [*(self._folder(name, inside) for name, inside in folders.items()), *files.values()]
        return sorted(items, key=lambda item: item.name)

    def _folder(self, name: str, members: list[tuple[str, zipfile.ZipInfo]]) -> Item:
        return Folder(name, lambda: self._level(members))

    def _file(self, name: str, info: zipfile.ZipInfo) -> Item:
        if stat.S_ISLNK(info.external_attr >> 16):
            return Refused(name, LINK)
        return File(name, lambda limit: self._read(info, limit), None, info.file_size, info.compress_size)

    def _read(self, info: zipfile.ZipInfo, limit: int) -> bytes:
        if info.flag_bits & _ENCRYPTED:
            raise Unreadable("it is encrypted; zip it again without a password")
        # zipfile can bound the expansion of no other method.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable(
                "its compression method is not supported; zip it again with the usual one, deflate"
            )
        if info.file_size > limit:
            raise limits.too_large(limit)
        # A stream of empty blocks expands to nothing, and takes as long as it likes.
        if info.compress_size > 2 * info.file_size + 1024:
            raise Unreadable("the zip is damaged (its sizes do not agree)")
        with self._lock, _faults(), self._zip.open(info) as member:
            return member.read(info.file_size + 1)


def _member_path(info: zipfile.ZipInfo) -> str:
    path = info.filename.replace("\\", "/")
    if not path.isascii():
        # macOS writes UTF-8 names without saying so, and zipfile then takes them for cp437.
        path = _shown(path.encode("utf-8" if info.flag_bits & _UTF8_NAME else "cp437", "replace"))
    if "./" in path or "//" in path:
        *folders, name = path.split("/")
        path = "/".join([*(part for part in folders if part not in ("", ".")), name])
    return path
