"""A submission as plain data: what intake makes, and all that grading needs of it."""

import hashlib

import msgspec

from ..grades.results import Origin
from ..kit.loader.findings import Finding


class Submission(msgspec.Struct, kw_only=True):
    """One student's code.

    `modules` maps a module's dotted name within the package to its pieces, each a pair of a label
    for messages and Python source. A file is one piece, ("cells.py", text). A notebook is the module
    NOTEBOOK with a piece for each code cell, ("cell 7", text), its IPython lines made harmless.
    Further notebooks are NOTEBOOK with a number, and their labels name the file: "cell 7 of b.ipynb".
    """

    student: str
    modules: dict[str, list[tuple[str, str]]] = {}
    # The file name of the module NOTEBOOK.
    notebook: str = ""
    # Small data files, by their path from the folder of the modules. "../" leads to the folder above.
    files: dict[str, bytes] = {}
    # The words in a notebook's cells that are marked by hand, by the id of their explanation.
    written: dict[str, str] = {}
    # Files for a person to open, such as a scanned proof, by name.
    attachments: dict[str, bytes] = {}
    # Why a helper or data file stayed behind, by its path.
    left_out: dict[str, str] = {}
    # What may hide work. Grading decides whether it matters.
    doubts: list[Finding] = []
    origin: Origin = msgspec.field(default_factory=Origin)
    # How many attempts back lies the latest one that supplied a graded file.
    age: int = 0
    # Choices that intake made, for the feedback and the class report.
    notes: list[str] = []
    # Why nothing could be read. Such a submission needs review: it is never a silent zero.
    problem: str | None = None

    def digest(self) -> str:
        """Identify everything that can change a result.

        The code's digest stands alone before a "+", since results of the first release hold only that.
        """
        # Stored digests hold these fields, so a new one would make old work look new.
        doubts = [{key: getattr(d, key) for key in ("kind", "where", "names", "detail")} for d in self.doubts]
        rest = [self.notebook, self.files, self.attachments, self.left_out, doubts]
        rest += [self.written] if self.written else []
        parts = [[self.modules, self.problem], rest][: 1 + any(rest)]
        return "+".join(hashlib.sha256(msgspec.json.encode(part)).hexdigest() for part in parts)
