"""Reading a submission's code files, and telling what each holds of the lesson."""

from ..kit.loader.cells import cell_pieces, code_cells, pieces_with_ids, written_file
from ..kit.loader.files import KIT_FILES, KIT_FOLDER
from ..kit.loader.findings import Finding
from . import limits, names, notebooks, source
from .limits import Unreadable
from .walk import Found, Walk
from .wanted import Wanted


class Code:
    """One Python file or notebook."""

    def __init__(self, found: Found, data: bytes, wanted: Wanted) -> None:
        self.path, self.name, self.shown, self.age = found.path, found.name, found.shown, found.age
        self.stem, self.copy = names.split_copy(found.name)
        self.module = wanted.module_of(found.path)
        self.folder = self.home = found.path[:-1]
        # The folder of the modules lies above a module's packages.
        if (packages := tuple((self.module or "").split(".")[:-1])) == self.folder[-len(packages) :]:
            self.home = self.folder[: -len(packages)]
        self.doubts: list[Finding] = []
        # The files that a notebook's cells make, by path.
        self.writes: dict[str, str] = {}
        # For a copy of one of the lesson's own notebooks: which, and the words in its hand-marked cells.
        self.notebook, self.written = "", dict[str, str]()
        self.definitions: dict[str, str] = {}
        self.pieces = self._cells(data, wanted) if names.is_notebook(self.name) else self._whole(data)
        self.text = "\n".join(text for _, text in self.pieces)
        self.definitions = self.definitions or wanted.definitions(text for _, text in self.pieces)
        # The tasks that it defines, if only as stubs.
        self.tasks = self.definitions.keys() & wanted.tasks.keys()
        self.started = {name for name in self.tasks if self.definitions[name]}

    def _whole(self, data: bytes) -> list[tuple[str, str]]:
        text = source.decode(data)
        if text.count("\ufffd") > data.count("\ufffd".encode()):
            line = text.count("\n", 0, text.index("\ufffd")) + 1
            self.doubts.append(Finding("stray_bytes", f"Line {line} of {self.shown}"))
        return [(names.printable(self.name), text)]

    def _cells(self, data: bytes, wanted: Wanted) -> list[tuple[str, str]]:
        cells = notebooks.notebook_cells(data)
        self.writes = dict(filter(None, (written_file(text) for _, text in code_cells(cells))))
        if not wanted.notebooks:
            self.doubts = notebooks.text_doubts(cells, self.shown, wanted)
            return cell_pieces(cells)
        self.notebook = notebooks.likeliest_notebook(self.name, cells, wanted)
        self.definitions, self.written = notebooks.answers_in(cells, self.notebook, wanted)
        return pieces_with_ids(cells)

    def beside(self, age: int) -> str:
        """Its name in a sentence about a file of that age."""
        return self.shown + " of an earlier attempt" * (self.age > age)

    def name_in_labels(self) -> None:
        """Tell a further notebook's cells from the first one's."""
        self.pieces = [(f"{label} of {names.printable(self.name)}", text) for label, text in self.pieces]


def read_code(files: list[Found], walk: Walk, wanted: Wanted) -> list[Code]:
    """Read the likeliest files first, so that a bundled library cannot use up the limits."""
    likely, rest = [], []
    for found in files:
        if names.is_notebook(found.name) or wanted.module_of(found.path):
            likely.append(found)
        elif found.name not in KIT_FILES and KIT_FOLDER not in found.path[:-1]:
            rest.append(found)
    files, codes, code_bytes, read_bytes = likely + rest, [], 0, 0
    for count, found in enumerate(files):
        if count >= limits.CODE_FILES or code_bytes > limits.CODE_BYTES or read_bytes > limits.READ_BYTES:
            walk.refuse(found.path, "the submission holds too much code", more=len(files) - count - 1)
            break
        limit = limits.NOTEBOOK_BYTES if names.is_notebook(found.name) else limits.SOURCE_BYTES
        try:
            # A member that proves to be damaged has cost its size all the same.
            read_bytes += found.file.size if found.file.size <= limit else 0
            data = found.file.read(limit)
            read_bytes += len(data) - found.file.size
            codes.append(Code(found, data, wanted))
            code_bytes += len(codes[-1].text)
        except Unreadable as error:
            walk.refuse(found.path, error)
    return codes
