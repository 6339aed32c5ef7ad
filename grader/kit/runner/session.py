"""A notebook as it stands: the saved file, and the cells that the kernel has run since it was saved."""

import contextlib
import functools
import json
import re
import sys
import uuid
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from ..loader.cells import cell_source, code_cells
from .local import Refusal

# A file's identity and the time of its last change. Renaming keeps both, and saving keeps the first.
Stamp = tuple[int, int]
_DEFINED = re.compile(r"(?m)^(?:class +(\w+)|\w+ +(\w+) *\()")


@dataclass
class Run:
    """The last time that a cell was run."""

    source: str
    # The kind of error that stopped it, and the names that it gave a new value before that.
    error: str
    made: set[str]
    # Those of the notebooks in the folder at the time. No clock is asked, since a file server has its own.
    stamps: set[Stamp]


@dataclass
class Cells:
    """Sources, in the notebook's order."""

    # None where there is no file, as on Colab.
    saved: list[str] | None
    # What the file would hold if it were saved now, as far as the kernel can know.
    current: list[str]
    # What the kernel has run, in that order.
    ran: list[str]
    # For each function or class whose cell stopped before it was defined, the kind of error.
    failed: dict[str, str]


class Session:
    def __init__(self, shell: Any) -> None:
        self.folder = Path.cwd()
        # The set-up cell shows it unseen, so that it is saved in this kernel's notebook and in no other.
        self.mark = uuid.uuid4().hex
        self._shell = shell
        self._runs: dict[str, Run] = {}
        self._before: dict[str, Any] = {}
        self._identity = 0
        self.file()
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)

    def file(self) -> Path | None:
        """Find the open notebook. The name that the kernel was told is out of date after a rename."""
        stamps, names = self._stamps(), self._shell.user_ns
        told = (Path(str(names.get(key, ""))) for key in ("__vsc_ipynb_file__", "__session__"))
        newest = sorted(stamps, key=lambda path: -stamps[path][1])
        found = chain(
            (path for path in newest if self.mark.encode() in path.read_bytes()),
            (path for path in stamps if stamps[path][0] == self._identity),
            (path for name in told for path in (name, self.folder / name.name) if path.is_file()),
            stamps if len(stamps) == 1 and "google.colab" not in sys.modules else (),
        )
        if path := next(found, None):
            self.folder, self._identity = path.resolve().parent, path.stat().st_ino
        return path

    def cells(self, path: Path | None) -> Cells:
        listed = read_notebook(path)["cells"] if path else []
        saved = {listed[number - 1].get("id", number): source for number, source in code_cells(listed)}
        current, failed = dict(saved), dict[str, str]()
        for key, run in self._runs.items():
            is_unsaved = not path or _stamp(path) in run.stamps
            if is_unsaved:
                current[key] = run.source
            failed = {name: error for name, error in failed.items() if name not in run.made}
            if run.error and (is_unsaved or run.source in saved.values()):
                names = map("".join, _DEFINED.findall(f"{run.source}\n{saved.get(key, '')}"))
                failed |= {name: run.error for name in names if name not in run.made}
        ran = [run.source for run in self._runs.values() if not run.error]
        return Cells([*saved.values()] if path else None, [*current.values()], ran, failed)

    def _stamps(self) -> dict[Path, Stamp]:
        stamps = {}
        for path in self.folder.glob("[!.]*.ipynb"):
            with contextlib.suppress(OSError):
                stamps[path] = _stamp(path)
        return stamps

    def _before_cell(self, info: Any) -> None:
        # A magic such as %%capture runs its body as a cell of its own, which is kept out of the history.
        if info.store_history:
            self._before = dict(self._shell.user_ns)
            # JupyterLab names the cells that were deleted since its last request.
            for key in getattr(self._shell, "parent_header", {}).get("metadata", {}).get("deletedCells", []):
                self._runs.pop(key, None)

    def _after_cell(self, result: Any) -> None:
        if self._before and result and result.info.store_history:
            source, error = cell_source({"source": result.info.raw_cell}), result.error_before_exec
            kind = type(error).__name__ if (error := error or result.error_in_exec) else ""
            made = {
                name for name, value in self._shell.user_ns.items() if self._before.get(name) is not value
            }
            # Where cells have no ids, a changed cell is taken for a new one at the end.
            key = getattr(result.info, "cell_id", None) or source
            self._runs.pop(key, None)
            self._runs[key], self._before = Run(source, kind, made, {*self._stamps().values()}), {}


@functools.cache
def session_of(shell: Any) -> Session:
    """One for each kernel, however often the set-up cell is run."""
    return Session(shell)


def read_notebook(path: Path) -> dict[str, Any]:
    try:
        notebook = json.loads(path.read_bytes())
        if all(cell["cell_type"] and isinstance("".join(cell["source"]), str) for cell in notebook["cells"]):
            return notebook
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError):
        pass
    raise Refusal(f"{path} is not a notebook, or is damaged.")


def _stamp(path: Path) -> Stamp:
    status = path.stat()
    return status.st_ino, status.st_mtime_ns
