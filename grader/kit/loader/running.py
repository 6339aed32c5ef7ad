"""Running top-level statements one at a time, so that a leftover costs nothing."""

import __future__

import ast
import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from . import annotations, kernel
from .methods import definition_in, member_of
from .notes import Hindrance, Note, Stray, hindrance_of, is_out_of_memory
from .outline import PACKAGE, TaskOutline
from .stand_ins import StandIns
from .statements import Statement, is_stub, is_unchanged
from .text import shorten
from .time_limit import OutOfTime, cpu_budget
from .torch_state import changed_setting, restore_settings

_SLOW_STATEMENTS = 3
_POSTPONED = __future__.annotations.compiler_flag


@dataclass
class Options:
    # Source that runs before a notebook's cells, in case the cell with the imports was deleted.
    prelude: str = ""
    statement_seconds: float = 1
    import_seconds: float = 10
    # Statements that ended an earlier attempt to load, by place, with what happened.
    skip: dict[str, str] = field(default_factory=dict)
    # Run definitions and imports only: the rest has used up its time.
    definitions_only: bool = False
    announce: Callable[[str], None] | None = None
    stand_ins: dict[str, Any] = field(default_factory=dict)
    # Where the modules' own files lie, which gives them their `__file__`.
    folder: Path = Path(PACKAGE)
    # Load a notebook as it stood after the cell of this task.
    after: str = ""
    # Leave out a notebook's trials and experiments. For a check that runs inside that notebook.
    only_what_tasks_use: bool = False


def message_of(error: BaseException) -> str:
    """Return what an exception says, without the parts that differ from run to run."""
    try:
        text = str(error)[:2000]
    except Exception:
        text = ""
    if is_out_of_memory(error):
        return "It asked for more memory than the limit allows."
    if isinstance(error, PermissionError):
        text += (
            " (While it is graded, code can use its own folder only: no other files, processes or network.)"
        )
    return without_scratch(re.sub(r"0x[0-9a-fA-F]{6,}", "0x...", text))


def without_scratch(text: str) -> str:
    return text.replace(os.environ.get("GRADER_SCRATCH", "\0"), ".")


class Runner:
    """Runs the statements of one submission, and keeps what went wrong."""

    def __init__(self, tasks: dict[str, TaskOutline], options: Options) -> None:
        # Each note, with the names that its statement would have made or changed.
        self.notes: list[tuple[Note, Collection[str]]] = []
        # Statements that overran, in the form of `Options.skip`.
        self.slow: dict[str, str] = {}
        self.lacking: dict[str, Hindrance] = {}
        self.strays: dict[str, Stray] = {}
        self.stubs: list[Any] = []
        self._tasks = tasks
        self._options = options
        self._stand_ins = StandIns(options.stand_ins)
        self._answers: list[Any] = []
        self._postponing: set[str] = set()

    def is_stub(self, value: Any) -> bool:
        return any(value is stub for stub in self.stubs)

    def is_handed_out(self, statement: Statement) -> bool:
        """Tell whether a statement is a stub, or a task's definition just as students get it."""
        own = self._tasks_in(statement)
        return statement.is_stub or (bool(own) and not any(own.values()))

    def _tasks_in(self, statement: Statement) -> dict[str, bool]:
        """Return the tasks that a statement defines, and for each whether it holds work."""
        name = getattr(statement.node, "name", "")
        nodes = (
            (task, definition_in(statement.node, task.name))
            for task in self._tasks.values()
            if name and task.owner == name
        )
        return {
            task.name: not (is_stub(node) or bool(task.starter and is_unchanged(node, task.starter)))
            for task, node in nodes
            if node
        }

    def run(self, statement: Statement, namespace: dict[str, Any], *, is_cell: bool, may_wait: bool) -> bool:
        """Run a statement. Return False if it lacks a name that may yet be defined."""
        is_handed_out = self.is_handed_out(statement)
        if is_handed_out and any(
            name in namespace and not self.is_stub(namespace[name]) for name in statement.binds
        ):
            # A spare copy of a stub does not undo the work above it.
            return True
        before = {name: namespace[name] for name in statement.changes & self._tasks.keys() & namespace.keys()}
        cause, hindrance = self._options.skip.get(statement.place), None
        if self._options.definitions_only and not statement.binds:
            cause = "the top-level code before it had used up the time for loading"
        if cause:
            hindrance = Hindrance("limit")
        else:
            try:
                self._execute(statement, namespace)
            except OutOfTime:
                cause = self.slow[statement.place] = "it ran too long for top-level code"
                hindrance = Hindrance("limit")
            except (Exception, SystemExit) as error:
                if may_wait and isinstance(error, NameError) and statement.binds:
                    return False
                cause = f"it raised {type(error).__name__}: {shorten(message_of(error), 200)}".rstrip(": ")
                hindrance = self._hindrance(error, statement)
            # Before the next statement, which might make a constant of the wrong dtype.
            self._put_settings_back(statement)
        if cause:
            self._skipped(statement, namespace, cause, hindrance)
        elif statement.is_definition:
            made = [namespace[name] for name in statement.binds if name in namespace]
            (self.stubs if is_handed_out else self._answers).extend(made)
            methods = (
                name for name, has_work in self._tasks_in(statement).items() if "." in name and not has_work
            )
            self.stubs += filter(None, (member_of(owner, name) for name in methods for owner in made))
            self.strays = {name: stray for name, stray in self.strays.items() if name not in statement.binds}
        if not statement.is_definition:
            self._guard_tasks(statement, namespace, before, is_cell)
        self._stand_ins.put_in(namespace, statement)
        return True

    def _guard_tasks(
        self, statement: Statement, namespace: dict[str, Any], before: dict[str, Any], is_cell: bool
    ) -> None:
        for name, task in before.items():
            is_answer = any(task is answer for answer in self._answers)
            if name not in namespace:
                if is_answer:
                    self.strays[name] = Stray("deleted", statement.place)
                if is_cell:
                    namespace[name] = task
            elif not callable(namespace[name]):
                # A leftover such as `area = area(2)` must not cost the task that it hides.
                namespace[name] = task
            elif is_answer and not is_cell and namespace[name] is not task and name not in statement.reads:
                self.strays[name] = Stray("replaced", statement.place)

    def _hindrance(self, error: BaseException, statement: Statement) -> Hindrance | None:
        if hindrance := hindrance_of(error, self.lacking):
            if hindrance.kind == "permission" and isinstance(statement.node, ast.Import | ast.ImportFrom):
                # A module of the grader's own has the same name, and cannot be read.
                return Hindrance(
                    "module", getattr(statement.node, "module", "") or statement.node.names[0].name
                )
            return Hindrance(hindrance.kind, without_scratch(hindrance.subject))
        imported = statement.mentions if statement.is_import else ()
        return next((self.lacking[name] for name in imported if name in self.lacking), None)

    def _skipped(
        self, statement: Statement, namespace: dict[str, Any], cause: str, hindrance: Hindrance | None
    ) -> None:
        if (
            hindrance
            and hindrance.subject.partition(".")[0] in kernel.DISPLAY_LIBRARIES
            and statement.is_import
        ):
            namespace.update(dict.fromkeys(statement.binds, kernel.Inert()))
            return
        if hindrance:
            self.lacking |= dict.fromkeys(statement.binds, hindrance)
        # A task may name a library and never reach it, so a failed import counts only through `lacking`.
        note = Note("skipped", f"{statement.place}: {cause}", [], None if statement.is_import else hindrance)
        changed = {name for name in statement.changes if not isinstance(namespace.get(name), ModuleType)}
        self.notes.append((note, statement.binds | changed))

    def _put_settings_back(self, statement: Statement) -> None:
        if setting := changed_setting():
            text = f"{statement.place} sets {setting}. That was undone: tasks run with torch's defaults."
            self.notes.append((Note("setting", text), ()))
        restore_settings()

    def _execute(self, statement: Statement, namespace: dict[str, Any]) -> None:
        node, module = statement.node, namespace["__name__"]
        if self._options.announce:
            self._options.announce(statement.place)
        if (
            isinstance(node, ast.ImportFrom)
            and node.module == "__future__"
            and "annotations" in statement.binds
        ):
            self._postponing.add(module)
        if module in self._postponing:
            self._exec(node, statement.file, namespace, _POSTPONED)
        elif not annotations.can_be_tried_plainly(node):
            self._exec(annotations.forgiving(node) or node, statement.file, namespace)
        else:
            try:
                self._exec(node, statement.file, namespace)
            except Exception:
                if not (forgiving := annotations.forgiving(node)):
                    raise
            else:
                return
            self._exec(forgiving, statement.file, namespace)

    def _exec(self, node: ast.stmt, file: str, namespace: dict[str, Any], flags: int = 0) -> None:
        code = compile(ast.Module([node], []), file, "exec", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
        seconds = self._options.statement_seconds / (10 if len(self.slow) >= _SLOW_STATEMENTS else 1)
        with cpu_budget(seconds, self._options.import_seconds, barrier=code):
            # It has a value only if it awaits something, which a notebook's cell may do.
            if awaiting := eval(code, namespace):
                import asyncio

                asyncio.run(awaiting)
