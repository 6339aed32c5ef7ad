"""Reading a submission's code files, and telling what each holds of the lesson."""

import re
from dataclasses import dataclass
from functools import cached_property

from ..lesson import Lesson
from . import limits, names, source
from .limits import Unreadable
from .notebooks import notebook_pieces
from .walk import Found, Walk


class Wanted:
    """What intake needs to know of a lesson, worked out once for a class."""

    def __init__(self, lesson: Lesson) -> None:
        self.modules = {module.casefold(): module for module in lesson.modules}
        self.tasks = {task.name for task in lesson.tasks}
        self.mention = re.compile("|".join(sorted(self.tasks)))
        self.given = {
            ".".join(path.relative_to(lesson.root / "solutions").with_suffix("").parts): text.strip()
            for path in lesson.given_files()
            if path.suffix == ".py"
            for text in [source.decode(path.read_bytes())]
        }

    def module_of(self, name: str) -> str | None:
        """The lesson's module that a file of this name is a copy of."""
        if not names.is_python(name):
            return None
        return self.modules.get(names.identifier(names.split_copy(name)[0]).casefold())


@dataclass(eq=False)
class Code:
    found: Found
    pieces: list[tuple[str, str]]
    wanted: Wanted

    @property
    def name(self) -> str:
        return self.found.path[-1]

    @property
    def folder(self) -> tuple[str, ...]:
        return self.found.path[:-1]

    @property
    def texts(self) -> list[str]:
        return [text for _, text in self.pieces]

    @cached_property
    def module(self) -> str | None:
        return self.wanted.module_of(self.name)

    @cached_property
    def tasks(self) -> dict[str, bool]:
        """The tasks that it defines, each with whether it is started."""
        texts = [text for text in self.texts if self.wanted.mention.search(text)]
        found = {name: code for name, code in source.definitions(texts) if name in self.wanted.tasks}
        return {name: source.is_started(code) for name, code in found.items()}

    @cached_property
    def started(self) -> set[str]:
        return {name for name, begun in self.tasks.items() if begun}


def read_code(walk: Walk, wanted: Wanted) -> list[Code]:
    """Read the likeliest files first, so that a bundled library cannot use up the limits."""

    def is_likely(found: Found) -> bool:
        return names.is_notebook(found.path[-1]) or wanted.module_of(found.path[-1]) is not None

    likely, rest = [], []
    for found in walk.code:
        if is_likely(found):
            likely.append(found)
        elif found.path[-1] != "conftest.py" and "tests" not in found.path[:-1]:
            rest.append(found)
    files, codes, code_bytes, read_bytes = likely + rest, [], 0, 0
    for count, found in enumerate(files):
        if count >= limits.CODE_FILES or code_bytes > limits.CODE_BYTES or read_bytes > limits.READ_BYTES:
            more = f" and {len(files) - count - 1:,} more files were" if count + 1 < len(files) else " was"
            walk.faults.append(f"{found.shown}{more} not read: the submission holds too much code.")
            break
        is_notebook = names.is_notebook(found.path[-1])
        limit = limits.NOTEBOOK_BYTES if is_notebook else limits.SOURCE_BYTES
        try:
            # A member that proves to be damaged has cost its size all the same.
            read_bytes += found.file.size if found.file.size <= limit else 0
            data = found.file.read(limit)
            read_bytes += len(data) - found.file.size
            label = names.printable(found.path[-1])
            pieces = notebook_pieces(data) if is_notebook else [(label, source.decode(data))]
        except Unreadable as error:
            walk.refuse(found.path, error)
            continue
        code_bytes += sum(len(text) for _, text in pieces)
        codes.append(Code(found, pieces, wanted))
    return codes
