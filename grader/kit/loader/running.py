"""Running top-level statements one at a time, so that a leftover costs nothing."""

import __future__

import ast
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from ..state import changed_setting, restore_settings
from . import annotations, kernel
from .definitions import Definition, index
from .findings import Finding, hindrance_of, is_out_of_memory
from .methods import member_of
from .outline import PACKAGE, TaskOutline
from .stand_ins import StandIns
from .statements import Statement
from .text import shorten
from .time_limit import OutOfTime, cpu_budget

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
    # Goes before the name of each file in a traceback, to tell this code's lines from the student's.
    origin: str = ""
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


def _at(statement: Statement, kind: str, names: Iterable[str], detail: str = "") -> Finding:
    return Finding(kind, statement.label, sorted(names), detail, statement.node.lineno)


class Runner:
    """Runs the statements of one submission, and keeps what went wrong."""

    def __init__(self, tasks: dict[str, TaskOutline], options: Options) -> None:
        # The `names` of these are those that the statement would have made or changed.
        self.notes: list[Finding] = []
        self.hindrances: list[Finding] = []
        # Statements that overran, in the form of `Options.skip`.
        self.slow: dict[str, str] = {}
        self.lacking: dict[str, Finding] = {}
        self.strays: dict[str, Finding] = {}
        self.stubs: list[Any] = []
        # The tasks' definitions that look like starter code of another form than ours.
        self.blanks: list[Any] = []
        self._tasks = tasks
        self._options = options
        self._stand_ins = StandIns(options.stand_ins)
        self._answers: list[Any] = []
        self._postponing: set[str] = set()

    def is_stub(self, value: Any) -> bool:
        return any(value is stub for stub in self.stubs)

    def is_blank(self, value: Any) -> bool:
        return any(value is blank for blank in [*self.stubs, *self.blanks])

    def is_handed_out(self, statement: Statement) -> bool:
        """Tell whether a statement is a stub, or a task's definition just as students get it."""
        own = [each.is_handed_out(starter) for each, starter in self._tasks_in(statement)]
        return statement.is_stub or (bool(own) and all(own))

    def _tasks_in(self, statement: Statement) -> list[tuple[Definition, str]]:
        """Return the definitions of tasks in a statement, each with the task's starter."""
        found = {each.name: each for each in index([statement]) if each.name in self._tasks}
        return [(each, self._tasks[name].starter) for name, each in found.items()]

    def run(self, statement: Statement, namespace: dict[str, Any], *, is_cell: bool, may_wait: bool) -> bool:
        """Run a statement. Return False if it lacks a name that may yet be defined."""
        is_handed_out, own = self.is_handed_out(statement), self._tasks_in(statement)
        blank = [each for each, starter in own if is_handed_out or each.is_blank(starter)]
        if (is_handed_out or 0 < len(blank) == len(own)) and any(
            name in namespace and not self.is_blank(namespace[name]) for name in statement.binds
        ):
            # A spare copy of a stub does not undo the work above it.
            return True
        changed = statement.changes & self._tasks.keys() & namespace.keys()
        before = {name: namespace[name] for name in changed if not self._tasks[name].is_variable}
        cause, hindrance = self._options.skip.get(statement.place), None
        if self._options.definitions_only and not statement.binds:
            cause = "the top-level code before it had used up the time for loading"
        if cause:
            hindrance = Finding("limit")
        else:
            try:
                self._execute(statement, namespace)
            except OutOfTime:
                cause = self.slow[statement.place] = "it ran too long for top-level code"
                hindrance = Finding("limit")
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
            for each, starter in own:
                members = filter(None, (member_of(m, each.name) if "." in each.name else m for m in made))
                if each.is_handed_out(starter):
                    self.stubs += members
                elif each in blank:
                    self.blanks += members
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
                    self.strays[name] = _at(statement, "undeleted" if is_cell else "deleted", [name])
                if is_cell:
                    namespace[name] = task
            elif not callable(namespace[name]):
                # A leftover such as `area = area(2)` must not cost the task that it hides.
                namespace[name] = task
            elif is_answer and not is_cell and namespace[name] is not task and name not in statement.reads:
                self.strays[name] = _at(statement, "replaced", [name])

    def _hindrance(self, error: BaseException, statement: Statement) -> Finding | None:
        if hindrance := hindrance_of(error, self.lacking):
            if hindrance.kind == "permission" and isinstance(statement.node, ast.Import | ast.ImportFrom):
                # A module of the grader's own has the same name, and cannot be read.
                module = getattr(statement.node, "module", "") or statement.node.names[0].name
                return Finding("module", detail=module)
            return Finding(hindrance.kind, detail=without_scratch(hindrance.detail))
        imported = statement.mentions if statement.is_import else ()
        return next((self.lacking[name] for name in imported if name in self.lacking), None)

    def _skipped(
        self, statement: Statement, namespace: dict[str, Any], cause: str, hindrance: Finding | None
    ) -> None:
        if (
            hindrance
            and hindrance.detail.partition(".")[0] in kernel.DISPLAY_LIBRARIES
            and statement.is_import
        ):
            namespace.update(dict.fromkeys(statement.binds, kernel.Inert()))
            return
        if hindrance:
            self.lacking |= dict.fromkeys(statement.binds, hindrance)
        changed = {name for name in statement.changes if not isinstance(namespace.get(name), ModuleType)}
        self.notes.append(note := _at(statement, "skipped", statement.binds | changed, cause))
        # A task may name a library and never reach it, so a failed import counts only through `lacking`.
        if hindrance and not statement.is_import:
            self.hindrances.append(replace(hindrance, names=note.names))

    def _put_settings_back(self, statement: Statement) -> None:
        if setting := changed_setting():
            self.notes.append(_at(statement, "setting", (), setting))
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
