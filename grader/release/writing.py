"""Putting a release on disk, without overwriting anybody's work or leaving the answers open to others."""

import contextlib
import io
import os
import stat
import zipfile
from pathlib import Path

from ..errors import InputError
from ..lesson import DEFAULT_LESSON, Lesson

# A clone's history holds them too.
_ANSWERS = ("solutions", "tests/hidden", "rubrics.toml", ".git")


def require_empty(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(
            f"{out} already exists and is not an empty folder. Choose another, so that nothing is lost."
        )


def write_files(out: Path, files: dict[str, bytes], private: bool = False) -> None:
    if private:
        out.mkdir(parents=True, exist_ok=True)
        out.chmod(0o700)
    for name, content in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(content)


def zipped(files: dict[str, bytes]) -> bytes:
    """The same content gives the same bytes. Scripts are made executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, so that the mode counts
            member.external_attr = (stat.S_IFREG | (0o755 if content.startswith(b"#!") else 0o644)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()


def close_answers(lesson: Lesson) -> list[Path]:
    """Return what had to be closed. The kit's own lesson counts too: an edited copy shares its answers."""
    roots = dict.fromkeys([lesson.root, DEFAULT_LESSON] if os.name == "posix" else [])
    places = [root / name for root in roots for name in _ANSWERS if _is_open(root / name)]
    for place in places:
        with contextlib.suppress(OSError):
            place.chmod(place.stat().st_mode & ~0o077)
        if _is_open(place):
            raise InputError(
                f"Other users of this machine can read the answers in {place}, so nothing was released. "
                f"Have its owner close it to them, or install the kit where only you can read it."
            )
    return places


def _is_open(place: Path) -> bool:
    # On a shared hub, students are often in the instructor's own group.
    is_reachable = place.exists() and all(folder.stat().st_mode & 0o011 for folder in place.resolve().parents)
    return is_reachable and bool(place.stat().st_mode & 0o055)
