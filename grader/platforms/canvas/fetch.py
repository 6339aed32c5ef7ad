"""Fetching submissions into a folder that `grader grade` reads: one subfolder each, with every attempt."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from ...errors import InputError
from ...files import write_atomically
from ...grades.store import make_private
from . import FETCHED, LIST
from .site import FAULTS, Site, as_listed, name_of

_ASSIGNMENT = ".canvas-assignment"
_PARTIAL = ".partial"


@dataclass
class Fetched:
    new: int = 0
    unchanged: int = 0
    missing: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)


def fetch(site: Site, folder: Path) -> Fetched:
    _claim(folder, f"{site.course.id}/{site.assignment.id}")
    # A student who changes their name keeps their folder, and so their result.
    known = {int(found[2]): path for path in folder.iterdir() if (found := FETCHED.fullmatch(path.name))}
    rows, fetched, teams = site.submissions("submission_history"), Fetched(), set()
    listed = as_listed(rows)
    for row, about in sorted(zip(rows, listed, strict=True), key=lambda pair: pair[0].user_id not in known):
        if not about.submitted:
            fetched.missing.append(name_of(row))
        elif not about.team or about.team not in teams:
            teams.add(about.team)
            words = "-".join(re.findall(r"[^\W_]+", (about.team or name_of(row)).lower()))[:40]
            place = known.get(row.user_id) or folder / f"{words or 'student'}-canvas{row.user_id}"
            try:
                is_new = _fetch_attempts(site, row, place)
                fetched.new, fetched.unchanged = fetched.new + is_new, fetched.unchanged + (not is_new)
            except FAULTS as error:
                fetched.failed.append(f"{name_of(row)}: {site.cause(error)}")
    shutil.rmtree(folder / _PARTIAL, ignore_errors=True)
    write_atomically(folder / LIST, msgspec.json.encode(listed))
    return fetched


def _claim(folder: Path, assignment: str) -> None:
    claim = folder / _ASSIGNMENT
    is_ours = claim.is_file() and claim.read_text() == assignment
    if folder.exists() and any(folder.iterdir()) and not is_ours:
        raise InputError(f"{folder} holds something other than this assignment. Give --out a new folder.")
    make_private(folder, is_new=not claim.exists())
    write_atomically(claim, assignment)


def _fetch_attempts(site: Site, row: Any, place: Path) -> bool:
    """Return whether any was new. An attempt appears only once all its files have arrived."""
    latest, is_new = vars(row) | {"attachments": list(map(vars, row.attachments))}, False
    # Canvas lists an attempt again each time that it is graded.
    attempts = {each.get("submitted_at"): each for each in (*getattr(row, "submission_history", []), latest)}
    for time, attempt in attempts.items():
        if time and not (path := place / re.sub(r"\W", "", time)).exists():
            _download(site, attempt, partial := place.with_name(_PARTIAL))
            place.mkdir(exist_ok=True)
            partial.rename(path)
            is_new = True
    return is_new


def _download(site: Site, attempt: dict[str, Any], place: Path) -> None:
    shutil.rmtree(place, ignore_errors=True)
    # One level down, so that no file of the student's can take the place of the time.
    (files := place / "files").mkdir(parents=True)
    (place / "timestamp.txt").write_text(attempt["submitted_at"])
    for attachment in attempt.get("attachments") or []:
        path = files / re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.+$', "_", attachment["display_name"] or "file")[-60:]
        if path.exists():
            path = path.with_stem(f"{path.stem}-{attachment['id']}")
        with site.session.get(attachment["url"], stream=True) as response, path.open("wb") as file:
            response.raise_for_status()
            file.writelines(response.iter_content(2**16))
    if not attempt.get("attachments") and (typed := attempt.get("body") or attempt.get("url")):
        (files / "typed-in-canvas.txt").write_text(typed, encoding="utf-8")
