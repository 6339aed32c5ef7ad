"""A submission as plain data: what intake makes, and all that grading needs of it."""

import hashlib
from datetime import datetime

import msgspec

from .kit.outline import NOTEBOOK as NOTEBOOK


class Origin(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Who handed a submission in and when, as far as the download says."""

    system: str = "folder"
    entry: str = ""
    name: str = ""
    # Identifiers to match against a roster, by kind: "id", "username", "email", "sid".
    ids: dict[str, str] = {}
    # Further members of a group, each with a "name" and identifiers.
    partners: list[dict[str, str]] = []
    # Without a zone where the download gives none.
    submitted_at: datetime | None = None
    marked_late: bool | None = None


class Submission(msgspec.Struct, kw_only=True):
    """One student's code.

    `modules` maps a module's dotted name within the package to its pieces, each a pair of a label
    for messages and Python source. A file is one piece, ("cells.py", text). A notebook is the module
    NOTEBOOK with a piece for each code cell, ("cell 7", text), its IPython lines made harmless.
    """

    student: str
    modules: dict[str, list[tuple[str, str]]] = {}
    origin: Origin = msgspec.field(default_factory=Origin)
    # Choices that intake made, for the feedback and the class report.
    notes: list[str] = []
    # Why nothing could be read. Such a submission needs review: it is never a silent zero.
    problem: str | None = None

    def digest(self) -> str:
        """Identify everything that can change the score."""
        return hashlib.sha256(msgspec.json.encode([self.modules, self.problem])).hexdigest()
