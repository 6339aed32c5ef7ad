"""Posting one student's grade and feedback page."""

import tempfile
from pathlib import Path
from typing import Any

from ...grades.folder import Folder
from .plan import Change, page_file
from .site import Site

from canvasapi.upload import Uploader  # isort: skip (site.py says how to install it)


def post(site: Site, folder: Folder, change: Change) -> None:
    """The grade and the comment go in one request, after the upload. A stop leaves both or neither."""
    row = change.row
    fields: dict[str, Any] = {}
    if change.score != change.before:
        fields["submission"] = (
            {"excuse": True} if change.score == "excused" else {"posted_grade": change.score}
        )
    if change.page_of:
        name, page = page_file(folder.grade(change.page_of))
        address = f"courses/{site.course.id}/assignments/{site.assignment.id}/submissions/{row.user_id}"
        with tempfile.TemporaryDirectory() as temporary:
            (path := Path(temporary, name)).write_bytes(page)
            is_uploaded, file = Uploader(row._requester, f"{address}/comments/files", path).start()
        if not is_uploaded:
            raise ValueError("Canvas did not take the feedback page.")
        fields["comment"] = {
            "text_comment": "Your feedback is attached. Download the page, and open it in a browser.",
            "file_ids": [file["id"]],
        }
        if attempt := getattr(row, "attempt", None):
            fields["comment"]["attempt"] = attempt
    row.edit(**fields)
