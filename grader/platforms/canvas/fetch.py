"""Fetching submissions into a folder that `grader grade` reads: one subfolder each, with its time."""

import json
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...errors import InputError
from . import CANVAS_ID
from .site import FAULTS, Site, group_of, name_of

_ASSIGNMENT = ".canvas-assignment"
_ATTEMPT = ".canvas-attempt"
_PARTIAL = ".partial"


@dataclass
class Fetched:
    new: int = 0
    unchanged: int = 0
    missing: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)


def fetch(site: Site, folder: Path) -> Fetched:
    """Fetch what is new. A folder is replaced only once all its new files have arrived."""
    _claim(folder, f"{site.course.id}/{site.assignment.id}")
    # A student who changes their name keeps their folder, and so their result.
    known = {int(found[1]): path for path in folder.iterdir() if (found := CANVAS_ID.search(path.name))}
    fetched, groups = Fetched(), set()
    for row in sorted(site.submissions(), key=lambda row: row.user_id not in known):
        group = group_of(row)
        if not row.submitted_at:
            fetched.missing += [name_of(row)] * getattr(row, "assignment_visible", True)
        elif not group or group["id"] not in groups:
            groups.add(group.get("id"))
            words = "-".join(re.findall(r"[^\W_]+", (group.get("name") or name_of(row)).lower()))[:40]
            place = known.get(row.user_id) or folder / f"{words or 'student'}-canvas{row.user_id}"
            attempt = json.dumps([row.submitted_at, [file.id for file in row.attachments]])
            if (place / _ATTEMPT).is_file() and (place / _ATTEMPT).read_text() == attempt:
                fetched.unchanged += 1
                continue
            try:
                _download(site, row, folder / _PARTIAL)
                (folder / _PARTIAL / _ATTEMPT).write_text(attempt)
                shutil.rmtree(place, ignore_errors=True)
                (folder / _PARTIAL).rename(place)
                fetched.new += 1
            except FAULTS as error:
                fetched.failed.append(f"{name_of(row)}: {site.cause(error)}")
    shutil.rmtree(folder / _PARTIAL, ignore_errors=True)
    return fetched


def _claim(folder: Path, assignment: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    claim = folder / _ASSIGNMENT
    if any(folder.iterdir()) and not (claim.is_file() and claim.read_text() == assignment):
        raise InputError(f"{folder} holds something other than this assignment. Give --out a new folder.")
    claim.write_text(assignment)


def _download(site: Site, row: Any, place: Path) -> None:
    shutil.rmtree(place, ignore_errors=True)
    # One level down, so that no file of the student's can take the place of the time.
    (files := place / "files").mkdir(parents=True)
    (place / "timestamp.txt").write_text(row.submitted_at)
    for attachment in row.attachments:
        path = files / re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.+$', "_", attachment.display_name or "file")[-60:]
        if path.exists():
            path = path.with_stem(f"{path.stem}-{attachment.id}")
        with site.session.get(attachment.url, stream=True) as response, path.open("wb") as file:
            response.raise_for_status()
            file.writelines(response.iter_content(2**16))
    if not row.attachments and (typed := getattr(row, "body", None) or getattr(row, "url", None)):
        (files / "typed-in-canvas.txt").write_text(typed, encoding="utf-8")
