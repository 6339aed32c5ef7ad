"""What earlier releases stored, read as today's. They kept results and times.json, and no attempts."""

import contextlib
import re
from datetime import datetime
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from ..errors import InputError
from .results import Heading, Origin, read_fields, read_json


class Grading(Protocol):
    submission_digest: str
    suite_digest: str


def is_same_work(old: Grading, new: Grading) -> bool:
    # What follows the "+" covers files beside the code, which the first release did not record.
    is_upgrade = old.suite_digest != new.suite_digest and "+" not in old.submission_digest
    return old.submission_digest == (
        new.submission_digest.partition("+")[0] if is_upgrade else new.submission_digest
    )


def work_in(out: Path, student: str, results: list[Path]) -> tuple[Origin, dict[str, Origin]]:
    """Who a student is, and when each piece of their work came, by its digest. The latest come first."""
    headings, works = [], dict[str, Origin]()
    for path in results:
        with contextlib.suppress(InputError):  # a damaged result must not stop the run that rewrites it
            headings.append(read_fields(path, Heading))
    for heading in headings:
        origin = (headings[0] if is_same_work(heading, headings[0]) else heading).origin
        time = origin.submitted_at or _time_from_worksheet(out, student, heading.submission_digest)
        late = bool(origin.marked_late) if origin.system == "canvas" else origin.marked_late
        works.setdefault(heading.submission_digest, replace(origin, submitted_at=time, marked_late=late))
    origin = headings[0].origin if headings else Origin()
    if origin.system == "canvas" and not origin.name and re.match("(LATE_)?anon_", origin.entry):
        origin.ids = {"anonymous": origin.ids.get("id") or origin.ids["anonymous"]}
    if origin.system == "folder" and (fetched := re.fullmatch(r"(.*)-canvas(\d+)", student)):
        origin.system, origin.ids = "canvas", {"id": fetched[2], "label": fetched[1]}
    return origin, works


def _time_from_worksheet(out: Path, student: str, work: str) -> datetime | None:
    remedy = "Delete it, and give the worksheet again."
    rows = read_json(out / "times.json", list[tuple[str, str, datetime]], remedy) or []
    return next((time for name, digest, time in reversed(rows) if (name, digest) == (student, work)), None)
