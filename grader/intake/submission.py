"""A submission as plain data: what intake makes, and all that grading needs of it."""

import hashlib

import msgspec

from ..grades.results import Origin
from ..kit.loader.outline import NOTEBOOK as NOTEBOOK


class Submission(msgspec.Struct, kw_only=True):
    """One student's code.

    `modules` maps a module's dotted name within the package to its pieces, each a pair of a label
    for messages and Python source. A file is one piece, ("cells.py", text). A notebook is the module
    NOTEBOOK with a piece for each code cell, ("cell 7", text), its IPython lines made harmless.
    """

    student: str
    modules: dict[str, list[tuple[str, str]]] = {}
    # Small data files, by their path beside the modules.
    files: dict[str, bytes] = {}
    # Files for a person to open, such as a scanned proof, by name.
    attachments: dict[str, bytes] = {}
    origin: Origin = msgspec.field(default_factory=Origin)
    # Choices that intake made, for the feedback and the class report.
    notes: list[str] = []
    # Why nothing could be read. Such a submission needs review: it is never a silent zero.
    problem: str | None = None

    def digest(self) -> str:
        """Identify everything that can change the score."""
        return hashlib.sha256(msgspec.json.encode([self.modules, self.problem])).hexdigest()
