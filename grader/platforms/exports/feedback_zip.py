"""The feedback pages in the zip that Moodle or Brightspace takes back."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from ...errors import InputError
from ...files import replacing
from ...grades.folder import Folder
from ...grades.results import Origin
from ...report.feedback import feedback_page
from ...report.stamps import Stamps
from .rosters import Person

_BRIGHTSPACE = re.compile(r"(\d+-\d+ ?- .+? ?- [^-]{0,24}\b\d{4}\b[^-]{0,16}?)(?: - .+|\.zip)?", re.S)
_NO_ZIP = {
    "canvas": "Canvas takes no new files in a zip. `grader canvas post` attaches each feedback page.",
    "blackboard": "Blackboard has no upload of feedback files in bulk. Send the pages in feedback/.",
}


def check_zip(system: str, path: Path, roster: Path) -> None:
    if system in _NO_ZIP:
        raise InputError(_NO_ZIP[system])
    if path.is_dir() or path.resolve() == roster.resolve():
        raise InputError(f"{path} is {'a folder' if path.is_dir() else 'the roster'}. Name a new .zip file.")
    if path.exists() and not _holds_only_feedback(path):
        raise InputError(f"{path} holds something other than feedback pages. Name a new .zip file.")


def _holds_only_feedback(path: Path) -> bool:
    """The download of submissions has a similar name, and must never be overwritten."""
    if not zipfile.is_zipfile(path):
        return not path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return all(name.endswith("/feedback.html") for name in archive.namelist())


def moodle_folders(
    students: dict[Person, str], origins: dict[str, Origin], by_group: set[str]
) -> Iterator[tuple[str, str]]:
    """Each folder with its student. Those in `by_group` get one folder for all members."""
    for person, student in students.items():
        origin = origins[student]
        is_groups = student in by_group and origin.system == "moodle"
        name = origin.name if is_groups else person.known_as.get("name", "")
        id = origin.ids["id"] if is_groups else person.known_as["id"]
        # The importer takes what follows the first `_` for the id, and skips hidden names.
        name = " ".join(re.sub(r"[^\w-]|_", " ", name).split())[:80] or "Participant"
        yield f"{name}_{id}_assignsubmission_file", student


def brightspace_folder(origin: Origin) -> str | None:
    found = _BRIGHTSPACE.fullmatch(origin.entry) if origin.system == "brightspace" else None
    return re.sub(r"[/\\]", " ", found[1]) if found else None


def write_zip(path: Path, folders: dict[str, str], folder: Folder) -> None:
    stamps = Stamps(folder.out)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, student in folders.items():
            grade, page = folder.grade(student), folder.page(student)
            content = page.read_bytes() if stamps.has_page(page, grade) else feedback_page(grade).encode()
            archive.writestr(zipfile.ZipInfo(f"{name}/feedback.html"), content, zipfile.ZIP_DEFLATED)
