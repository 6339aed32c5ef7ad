"""Reading a submission's code files, and telling what each holds of the lesson."""

from dataclasses import dataclass, field
from functools import cached_property

from ..kit.loader.cells import code_cells, pieces_with_ids, written_file
from ..kit.loader.definitions import words_after
from ..kit.loader.files import KIT_FILES, KIT_FOLDER
from ..kit.loader.findings import Finding
from . import limits, names, source
from .by_cells import answers_in, likeliest_notebook
from .limits import Unreadable
from .notebooks import notebook_cells, pieces_of
from .text_cells import text_doubts
from .walk import Found, Walk
from .wanted import Wanted as Wanted


@dataclass(eq=False)
class Code:
    found: Found
    pieces: list[tuple[str, str]]
    wanted: Wanted
    doubts: list[Finding] = field(default_factory=list)
    # The files that a notebook's cells make, by path.
    writes: dict[str, str] = field(default_factory=dict)
    # For a copy of one of the lesson's own notebooks: which, and the words in its hand-marked cells.
    notebook: str = ""
    written: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.found.path[-1]

    @property
    def folder(self) -> tuple[str, ...]:
        return self.found.path[:-1]

    @property
    def home(self) -> tuple[str, ...]:
        """The folder of the modules, which for a module in a package lies above that package."""
        packages = tuple((self.module or "").split(".")[:-1])
        return (
            self.folder[: -len(packages)]
            if packages and self.folder[-len(packages) :] == packages
            else self.folder
        )

    @property
    def texts(self) -> list[str]:
        return [text for _, text in self.pieces]

    @cached_property
    def module(self) -> str | None:
        return self.wanted.module_of(self.found.path)

    @cached_property
    def definitions(self) -> dict[str, str]:
        return self.wanted.definitions(self.texts)

    @cached_property
    def tasks(self) -> set[str]:
        """The tasks that it defines, if only as stubs."""
        return self.definitions.keys() & self.wanted.tasks.keys()

    @cached_property
    def started(self) -> set[str]:
        return {name for name in self.tasks if self.definitions[name]}

    @cached_property
    def explained(self) -> set[str]:
        """The explanations that seem to be written in it."""
        pairs = ((name, text) for name in self.wanted.explanations for text in self.texts if name in text)
        return {name for name, text in pairs if words_after(name, text)}


def read_code(files: list[Found], walk: Walk, wanted: Wanted) -> list[Code]:
    """Read the likeliest files first, so that a bundled library cannot use up the limits."""

    def is_likely(found: Found) -> bool:
        return names.is_notebook(found.path[-1]) or wanted.module_of(found.path) is not None

    likely, rest = [], []
    for found in files:
        if is_likely(found):
            likely.append(found)
        elif found.path[-1] not in KIT_FILES and KIT_FOLDER not in found.path[:-1]:
            rest.append(found)
    files, codes, code_bytes, read_bytes = likely + rest, [], 0, 0
    for count, found in enumerate(files):
        if count >= limits.CODE_FILES or code_bytes > limits.CODE_BYTES or read_bytes > limits.READ_BYTES:
            walk.refuse(found.path, "the submission holds too much code", more=len(files) - count - 1)
            break
        is_notebook = names.is_notebook(found.path[-1])
        limit = limits.NOTEBOOK_BYTES if is_notebook else limits.SOURCE_BYTES
        try:
            # A member that proves to be damaged has cost its size all the same.
            read_bytes += found.file.size if found.file.size <= limit else 0
            data = found.file.read(limit)
            read_bytes += len(data) - found.file.size
            codes.append((_notebook if is_notebook else _module)(found, data, wanted))
        except Unreadable as error:
            walk.refuse(found.path, error)
            continue
        code_bytes += sum(map(len, codes[-1].texts))
    return codes


def _module(found: Found, data: bytes, wanted: Wanted) -> Code:
    text = source.decode(data)
    code = Code(found, [(names.printable(found.path[-1]), text)], wanted)
    if text.count("\ufffd") > data.count("\ufffd".encode()):
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        code.doubts.append(Finding("stray_bytes", f"Line {line} of {found.shown}"))
    return code


def _notebook(found: Found, data: bytes, wanted: Wanted) -> Code:
    if not data.strip():
        raise Unreadable("it is empty")
    cells = notebook_cells(data)
    pieces = pieces_of(cells)
    writes = dict(filter(None, (written_file(text) for _, text in code_cells(cells))))
    if not wanted.notebooks:
        return Code(found, pieces, wanted, text_doubts(cells, found.shown, wanted), writes)
    notebook = likeliest_notebook(found.path[-1], cells, wanted)
    tasks, written = answers_in(cells, notebook, wanted)
    code = Code(found, pieces_with_ids(cells), wanted, [], writes, notebook, written)
    code.definitions = tasks or code.definitions
    return code
