"""Finding the code files of one submission, at any depth and inside zips."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from ..kit.loader.files import is_litter
from ..kit.loader.findings import Finding
from . import limits, names
from .handin import Layouts, holds_several_students, undecorated
from .limits import Unreadable
from .tree import Archive, File, Folder, Item, Refused, inside, is_zip

# With its secret, which `nbgrader submit` adds, anyone could fetch the student's feedback.
_NOT_WORK = {"site-packages", "dist-packages", "node_modules", "submission_secret.txt"}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
# Only these go, since `python -m venv .` puts an environment right beside the work.
_ENVIRONMENT_PARTS = {
    *("bin", "conda-meta", "dlls", "etc", "include", "lib", "lib64", "library", "libs"),
    *("man", "pkgs", "scripts", "share", "tools"),
}
_CHECKPOINTS = ".ipynb_checkpoints"


@dataclass(frozen=True)
class Found:
    # From the top of the entry; a zip counts as a folder.
    path: tuple[str, ...]
    file: File
    # 0 for the newest attempt.
    age: int

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def shown(self) -> str:
        return names.printable("/".join(self.path))


class Walk:
    """The files of some attempts, the newest first, sorted by kind."""

    def __init__(self, attempts: Sequence[Sequence[Item]] = (), layouts: Layouts = ()) -> None:
        self.code: list[Found] = []
        self.timestamps: list[Found] = []
        # The copies that Jupyter saves by itself. They are never graded.
        self.saved: list[Found] = []
        self.others: list[Found] = []
        # What might have held code, and was not read.
        self.faults: list[Finding] = []
        self._layouts = layouts
        self._items = self._zips = self._members = self._memory = 0
        for age, items in enumerate(attempts):
            self._add(items, age)

    def refuse(self, path: Sequence[str], cause: object, more: int = 0) -> None:
        """`more` counts the further files that were not read for the same cause."""
        where = (names.printable("/".join(path)) or "The entry") + f" and {more:,} more files" * bool(more)
        self.faults.append(Finding("refused_many" if more else "refused", where, detail=str(cause)))

    def _add(self, items: Sequence[Item], age: int) -> None:
        """Go breadth first, so that a limit cuts off what lies deepest."""
        queue: deque[tuple[tuple[str, ...], Item, int]] = deque(((), item, 0) for item in items)
        while queue:
            above, item, zips = queue.popleft()
            # The folder or zip that is the entry is no part of any path.
            is_entry = not item.name or (len(items) == 1 and item is items[0] and is_zip(item))
            path = above if is_entry else (*above, undecorated(item, self._layouts))
            try:
                children = self._visit(path, item, zips, age)
            except Unreadable as error:
                self.refuse(path or [item.name], error)
                continue
            for folder in (child for child in children if child.name == _CHECKPOINTS):
                for name, copy in inside(folder).items():
                    if isinstance(copy, File) and names.is_code(name):
                        self.saved.append(Found((*path, _CHECKPOINTS, name), copy, age))
            queue.extend((path, child, zips + is_zip(item)) for child in _worth_a_look(children))

    def _visit(self, path: tuple[str, ...], item: Item, zips: int, age: int) -> list[Item]:
        if isinstance(item, Refused):
            raise Unreadable(item.cause)
        if isinstance(item, File) and path and not names.is_code(path[-1]) and path[-1] != "timestamp.txt":
            self.others.append(Found(path, item, age))
        if isinstance(item, Folder) or is_zip(item):
            if len(path) > limits.FOLDER_DEPTH:
                raise Unreadable(f"it lies more than {limits.FOLDER_DEPTH} folders deep")
            if self._items > limits.MEMBERS:
                raise Unreadable(f"the submission holds more than {limits.MEMBERS:,} files")
            children = item.children() if isinstance(item, Folder) else self._unzip(item, zips)
            self._items += len(children)
            if len(path) <= 1 and holds_several_students(children, self._layouts):
                raise Unreadable("it is the download of a whole class; give it to `grader grade` by itself")
            return children
        name = path[-1]
        if names.is_code(name):
            self.code.append(Found(path, item, age))
        elif name == "timestamp.txt":
            self.timestamps.append(Found(path, item, age))
        elif name.lower().endswith(names.OTHER_ARCHIVES):
            raise Unreadable("zip is the only kind of archive that is opened")
        return []

    def _unzip(self, file: File, depth: int) -> list[Item]:
        if depth >= limits.ZIP_DEPTH:
            raise Unreadable(f"zips are nested more than {limits.ZIP_DEPTH} deep")
        self._zips += 1
        if self._zips > limits.ZIPS:
            raise Unreadable(f"the submission holds more than {limits.ZIPS} zips")
        memory = limits.INNER_ZIP_BYTES - self._memory
        if not file.path and file.size <= memory:
            self._memory += file.size
        archive = Archive(file, limits.MEMBERS - self._members, memory)
        self._members += len(archive)
        return archive.children()


def _worth_a_look(items: list[Item]) -> list[Item]:
    is_environment = any(item.name in _ENVIRONMENT_MARKS for item in items)
    skipped = _NOT_WORK | _ENVIRONMENT_PARTS if is_environment else _NOT_WORK
    return [item for item in items if not is_litter(item.name) and item.name.lower() not in skipped]
