"""What a file's name stands for, and what a student's files may be called."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath

from ..kit.loader.files import DOCUMENTS, PHOTOS

# Longer names are cut before any pattern sees them: a zip allows 65,535 bytes.
LONGEST = 400

# The folders in which a lesson's modules are handed out and kept.
PACKAGES = ("exercises", "solutions")

OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")

_PYTHON = re.compile(r"(.+?)(?:\.py)+(?:\.txt)?", re.I | re.S)
_NOTEBOOK = re.compile(r"(.+?)(?:\.ipynb)+(?:\.txt|\.json)?", re.I | re.S)
# What browsers, file managers and Canvas add to a name that is taken.
_COPY_MARK = re.compile(r"(?:[ _+]?\((\d{1,6})\)|[- ](\d{1,6})|(?: -)? copy|-checkpoint)$|^copy of ", re.I)
_BACKUP = re.compile(r"(?<![a-z])(?:backups?|bak|old|copy|draft|orig|original|checkpoint)(?![a-z])", re.I)
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$)", re.I)
_STUDENT_BYTES = 120


def is_python(name: str) -> bool:
    return len(name) <= LONGEST and bool(_PYTHON.fullmatch(name))


def is_notebook(name: str) -> bool:
    return len(name) <= LONGEST and bool(_NOTEBOOK.fullmatch(name))


def is_code(name: str) -> bool:
    return is_python(name) or is_notebook(name)


def is_document(name: str) -> bool:
    """Tell whether somebody took the trouble to write or photograph it."""
    return name.lower().endswith(DOCUMENTS + PHOTOS)


def is_named_for(file: str, name: str) -> bool:
    """Tell whether a file is named after a task or an explanation."""
    texts = (PurePosixPath(file).stem.casefold(), name.casefold())
    stem, wanted = (" " + " ".join(re.findall(r"[^\W\d_]+", text)) + " " for text in texts)
    return wanted in stem or (name.isupper() and " explanation" in stem)


def is_backup(path: Sequence[str]) -> bool:
    return any(_BACKUP.search(part) for part in path)


def split_copy(name: str) -> tuple[str, int]:
    """Return a code file's plain stem, and which copy it is (0 for the original).

    >>> split_copy("cells (2).py"), split_copy("cells.py"), split_copy("Copy of lab.ipynb")
    (('cells', 2), ('cells', 0), ('lab', 1))
    """
    match = _PYTHON.fullmatch(name) or _NOTEBOOK.fullmatch(name)
    stem, number = (match[1] if match else name).strip(), 0
    while (mark := _COPY_MARK.search(stem)) and mark[0] != stem:
        number = max(number, int(mark[1] or mark[2] or 0), 1)
        stem = stem[: mark.start()] + stem[mark.end() :]
    return stem, number


def identifier(stem: str) -> str:
    """Make a module's name of any text, the way Python would normalise it in an import."""
    name = "".join(c if f"_{c}".isidentifier() else "_" for c in unicodedata.normalize("NFKC", stem))
    return name if name.isidentifier() else f"_{name}"


def printable(text: str, longest: int = 200) -> str:
    shown = "".join(c if c.isprintable() else "?" for c in text[:longest])
    return shown if len(text) <= longest else f"{shown}..."


def safe_student(name: str) -> str:
    """Make a name that every file system takes, with room for a suffix."""
    name = re.sub(r'[<>:"/\\|?*]', "_", printable(name, LONGEST))
    name = name.encode()[:_STUDENT_BYTES].decode(errors="ignore").strip().rstrip(". ")
    return f"_{name}" if not name or name.startswith(".") or _WINDOWS_DEVICE.match(name) else name


def unique_students(wanted: Sequence[str]) -> list[str]:
    """Number the later of names that a case-insensitive file system takes for one."""

    def key(name: str) -> str:
        return unicodedata.normalize("NFKD", name.upper().casefold())

    reserved, taken, students = {key(name) for name in wanted}, set(), []
    for name in wanted:
        student, number = name, 1
        while key(student) in taken or (number > 1 and key(student) in reserved):
            number += 1
            student = f"{name}~{number}"
        taken.add(key(student))
        students.append(student)
    return students
