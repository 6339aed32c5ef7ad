"""Judging a notebook as it stands: the saved file, and the cells that were run since it was saved.

Their text goes through grading's own loader. The kernel's variables are never used, so nothing can pass
because of a cell that is changed or gone.
"""

import ast
import contextlib
import filecmp
import functools
import json
import re
import sys
import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from ..checks.account import row
from ..loader import files
from ..loader.cells import cell_source, code_cells, named_pieces, plain_python
from ..loader.outline import NOTEBOOK, TaskOutline
from ..loader.statements import Statement, closure, parse
from ..loader.work import Options
from .local import EXERCISES, LocalRunner, Refusal, Verdict, recorded

SAVE = "Save it (Ctrl+S, or Cmd+S on a Mac), and run this cell again."
# A file's identity and the time of its last change. Renaming keeps both, and saving keeps the first.
Stamp = tuple[int, int]
# It takes in a misspelt `def`, but not a call such as `assert name(`.
_DEFINED = re.compile(r"(?m)^(?:class +(\w+)|(?!(?:assert|if|elif|while|with|not|return) )\w+ +(\w+) *\()")


@dataclass
class Run:
    """The last time that a cell was run."""

    source: str
    # The kind of error that stopped it, and the names that it gave a new value before that.
    error: str
    made: set[str]
    # Those of the notebooks in the folder at the time. No clock is asked, since a file server has its own.
    stamps: set[Stamp]


class KernelLog:
    """Which cells a kernel has run, and which file it belongs to."""

    def __init__(self, shell: Any) -> None:
        self.folder = Path.cwd()
        # The set-up cell shows it unseen, so that it is saved in this kernel's notebook and in no other.
        self.mark = uuid.uuid4().hex
        self._shell = shell
        self.runs: dict[str, Run] = {}
        self._before: dict[str, Any] = {}
        self.identity = 0
        self.file()
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)

    def file(self) -> Path | None:
        """Find the open notebook. The name that the kernel was told is out of date after a rename."""
        if "google.colab" in sys.modules:
            return None  # Any notebook here is a copy that was uploaded.
        stamps, names = self._stamps(), self._shell.user_ns
        told = (Path(str(names.get(key, ""))) for key in ("__vsc_ipynb_file__", "__session__"))
        known = [path for path in stamps if stamps[path][0] == self.identity]
        newest = sorted(stamps, key=lambda path: -stamps[path][1])
        marked = next((path for path in newest if self.mark.encode() in path.read_bytes()), None)
        # "Save As" moves the work to a newer file. "Duplicate" makes one too, but with the same bytes.
        has_moved = marked and not any(filecmp.cmp(marked, path, shallow=False) for path in known)
        found = chain(
            [marked] if marked and has_moved else known,
            (path for name in told for path in (name, self.folder / name.name) if path.is_file()),
            stamps if len(stamps) == 1 else (),
        )
        if path := next(found, None):
            self.folder, self.identity = path.resolve().parent, path.stat().st_ino
        return path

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
                self.runs.pop(key, None)

    def _after_cell(self, result: Any) -> None:
        if self._before and result and result.info.store_history:
            source, error = cell_source({"source": result.info.raw_cell}), result.error_before_exec
            kind = type(error).__name__ if (error := error or result.error_in_exec) else ""
            after = self._shell.user_ns
            made = {name for name in after if self._before.get(name) is not after[name]}
            # Where cells have no ids, one is known by the names that it binds, and stands at the end.
            binds = sorted(name for item in _statements(source).values() for name in item.binds)
            key = getattr(result.info, "cell_id", None) or str(binds or source)
            self.runs.pop(key, None)
            self.runs[key], self._before = Run(source, kind, made, {*self._stamps().values()}), {}


@functools.cache
def log_of(shell: Any) -> KernelLog:
    """One for each kernel, however often the set-up cell is run."""
    return KernelLog(shell)


class NotebookRunner(LocalRunner):
    """Judges a task only if its cells have run as they stand, and passes it only if they are saved."""

    def __init__(self, log: KernelLog, path: Path | None, show_prints: bool) -> None:
        """Without a `path`, as on Colab, the cells that were run are all that is known."""
        listed = read_notebook(path)["cells"] if path else []
        saved = {listed[number - 1].get("id", number): source for number, source in code_cells(listed)}
        # For each function or class whose cell stopped before it was defined, the kind of error.
        self._failed: dict[str, str] = {}
        # Of any file but the open one, it cannot be told when it was saved.
        current, stamp = dict(saved), path and _stamp(path)[0] == log.identity and _stamp(path)
        for key, run in log.runs.items():
            if is_unsaved := not stamp or stamp in run.stamps:
                current[key] = run.source
            self._failed = {name: error for name, error in self._failed.items() if name not in run.made}
            if run.error and (is_unsaved or run.source in saved.values()):
                names = map("".join, _DEFINED.findall(f"{run.source}\n{saved.get(key, '')}"))
                self._failed |= {name: run.error for name in names if name not in run.made}
        self._written = {code: item for text in current.values() for code, item in _statements(text).items()}
        libraries = {name for item in self._written.values() if item.is_import for name in item.binds}
        self._current = _makers(current.values(), libraries)
        self._saved = _makers(saved.values(), libraries) if path else self._current
        self._ran = _makers((run.source for run in log.runs.values() if not run.error), libraries)
        self._saved_cells = saved.values()

        pieces, folder = named_pieces([{"source": source} for source in current.values()]), log.folder
        code = "\n".join(text for _, text in pieces)
        self.beside = files.named_in(code, folder)
        sources = files.read_sources(EXERCISES) | files.sources_among(folder, self.beside)
        # Code finds the lesson's data, or else the student's, beside its `__file__`.
        home = EXERCISES if recorded("data") else folder
        options = Options(recorded("prelude"), folder=home, only_what_tasks_use=True)
        # The debugger's prompt must not be hidden with the prints.
        super().__init__(sources | {NOTEBOOK: pieces}, options, show_prints or "breakpoint()" in code)

    def is_unsaved(self, name: str) -> bool:
        return any(self._current[used].keys() != self._saved[used].keys() for used in self._used_by(name))

    def _used_by(self, name: str) -> list[str]:
        used = closure([name, "*"], lambda user: (n for s in self._current[user].values() for n in s.reads))
        return sorted(used)

    def _judge(self, task: TaskOutline) -> Verdict:
        for name in self._used_by(task.owner):
            if error := self._failed.get(name):
                cause = f"The cell that defines {name} stopped with {error}. Mend it, and run it again."
                return Verdict("failed", row("What happened", cause))
            ran = [code for code, item in self._ran[name].items() if not item.is_import][-1:]
            if ran and ran[0] not in self._written and (self._current[name] or name == task.owner):
                return Verdict("not run", f"Since you ran {name}, this cell has changed. Run it again.")
        verdict = super()._judge(task)
        if verdict.holds and self.is_unsaved(task.owner):
            return Verdict("not saved", f"It meets every check, but the notebook is not saved. {SAVE}")
        return verdict

    def _what_to_do(self, task: TaskOutline) -> str:
        if not self._current[task.owner]:
            return f"No cell defines {task.owner}. Has its name changed, or is its cell gone?"
        return f"{super()._what_to_do(task)} If you have begun, run its cell first."

    def copies(self, task: TaskOutline) -> int:
        saved = (item for source in self._saved_cells for item in _statements(source).values())
        return sum(item.is_definition and task.owner in item.binds and not item.is_stub for item in saved)


@functools.cache
def _statements(source: str) -> dict[str, Statement]:
    """Return a cell's statements by their code, in a form that comments and spacing do not change."""
    return {ast.dump(item.node): item for item in parse("", "", plain_python(source))[0]}


def _makers(cells: Iterable[str], libraries: set[str]) -> defaultdict[str, dict[str, Statement]]:
    """Return, for each name, the statements that give it its value: those from its last definition on."""
    makers = defaultdict[str, dict[str, Statement]](dict)
    for code, item in (pair for source in cells for pair in _statements(source).items()):
        # A call such as `torch.randn(3)` looks like a change to torch.
        for name in item.binds | (item.changes - libraries):
            if not (item.is_stub and makers[name]):
                makers[name] = ({} if item.is_definition else makers[name]) | {code: item}
    return makers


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
