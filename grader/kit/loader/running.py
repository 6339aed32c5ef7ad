"""Running top-level statements one at a time, so that a leftover costs nothing."""

import __future__

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from ..state import changed_setting, restore_settings
from . import annotations, kernel
from .definitions import index
from .findings import Finding, hindrance_of, message_of
from .methods import fitted, graft, member_of
from .outline import PACKAGE, TaskOutline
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
    announce: Callable[[str], object] = lambda place: None
    stand_ins: dict[str, Any] = field(default_factory=dict)
    # Where the modules' own files lie, which gives them their `__file__`.
    folder: Path = Path(PACKAGE)
    # Goes before the name of each file in a traceback, to tell this code's lines from the student's.
    origin: str = ""
    # Load a notebook as it stood after the cell of this task.
    after: str = ""
    # Leave out a notebook's trials and experiments. For a check that runs inside that notebook.
    only_what_tasks_use: bool = False


def _at(statement: Statement, kind: str, names: Iterable[str], detail: str = "") -> Finding:
    return Finding(kind, statement.label, sorted(names), detail, statement.node.lineno)


class TopLevel:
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
        self._stand_ins = dict(options.stand_ins)
        self._answers: list[Any] = []
        self._postponing: set[str] = set()

    def is_stub(self, value: Any) -> bool:
        return any(value is stub for stub in self.stubs)

    def is_blank(self, value: Any) -> bool:
        return any(value is blank for blank in [*self.stubs, *self.blanks])

    def is_handed_out(self, statement: Statement) -> bool:
        """Tell whether a statement is a stub, or a task's definition just as students get it."""
        return statement.is_stub or set(self._tasks_in(statement).values()) == {"handed out"}

    def _tasks_in(self, statement: Statement) -> dict[str, str]:
        """Return the tasks that a statement defines, each with how far it has got."""
        found = {each.name: each for each in index([statement]) if each.name in self._tasks}
        return {name: each.progress(self._tasks[name].starter) for name, each in found.items()}

    def run(self, statement: Statement, namespace: dict[str, Any], *, is_cell: bool, may_wait: bool) -> bool:
        """Run a statement. Return False if it lacks a name that may yet be defined."""
        own = self._tasks_in(statement)
        if (statement.is_stub or (own and "begun" not in own.values())) and any(
            name in namespace and not self.is_blank(namespace[name]) for name in statement.binds
        ):
            # A spare copy of a stub does not undo the work above it.
            return True
        changed = statement.changes & self._tasks.keys() & namespace.keys()
        before = {name: namespace[name] for name in changed if not self._tasks[name].is_variable}
        cause = self._options.skip.get(statement.place)
        hindrance: Finding | None = Finding("limit")
        if self._options.definitions_only and not statement.binds:
            cause = "the top-level code before it had used up the time for loading"
        if not cause:
            try:
                self._execute(statement, namespace)
            except OutOfTime:
                cause = self.slow[statement.place] = "it ran too long for top-level code"
            except (Exception, SystemExit) as error:
                if may_wait and isinstance(error, NameError) and statement.binds:
                    return False
                cause = f"it raised {type(error).__name__}: {shorten(message_of(error), 200)}".rstrip(": ")
                hindrance = self._hindrance(error, statement)
            # Before the next statement, which might make a constant of the wrong dtype.
            if setting := changed_setting():
                self.notes.append(_at(statement, "setting", (), setting))
            restore_settings()
        if cause:
            self._skipped(statement, namespace, cause, hindrance)
        elif statement.is_definition:
            self._defined(statement, namespace, own)
        if not statement.is_definition:
            self._guard_tasks(statement, namespace, before, is_cell)
        self._put_in_stand_ins(statement, namespace)
        return True

    def _defined(self, statement: Statement, namespace: dict[str, Any], own: dict[str, str]) -> None:
        (name,) = statement.binds
        self.strays.pop(name, None)
        if name in namespace:
            is_handed_out = statement.is_stub or set(own.values()) == {"handed out"}
            (self.stubs if is_handed_out else self._answers).append(namespace[name])
            for task, progress in own.items():
                made = member_of(namespace[name], task) if "." in task else namespace[name]
                if made is not None and progress != "begun":
                    (self.stubs if progress == "handed out" else self.blanks).append(made)

    def _put_in_stand_ins(self, statement: Statement, namespace: dict[str, Any]) -> None:
        """Working code takes the place of whatever a statement has just bound to a failed task's name."""
        for name, stand_in in self._options.stand_ins.items():
            owner = name.partition(".")[0]
            if name in statement.binds:
                if statement.is_definition:
                    self._stand_ins[name] = fitted(stand_in, statement.node)
                namespace[name] = self._stand_ins[name]
            elif owner != name and owner in statement.changes and isinstance(namespace.get(owner), type):
                graft(stand_in, name, namespace[owner])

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
            return hindrance
        imported = statement.mentions if statement.is_import else ()
        return next((self.lacking[name] for name in imported if name in self.lacking), None)

    def _skipped(
        self, statement: Statement, namespace: dict[str, Any], cause: str, hindrance: Finding | None
    ) -> None:
        library = hindrance.detail.partition(".")[0] if hindrance and statement.is_import else ""
        if library in kernel.DISPLAY_LIBRARIES:
            namespace.update(dict.fromkeys(statement.binds, kernel.Inert()))
            return
        if hindrance:
            self.lacking |= dict.fromkeys(statement.binds, hindrance)
        changed = {name for name in statement.changes if not isinstance(namespace.get(name), ModuleType)}
        self.notes.append(note := _at(statement, "skipped", statement.binds | changed, cause))
        # A task may name a library and never reach it, so a failed import counts only through `lacking`.
        if hindrance and not statement.is_import:
            self.hindrances.append(replace(hindrance, names=note.names))

    def _execute(self, statement: Statement, namespace: dict[str, Any]) -> None:
        node, module = statement.node, namespace["__name__"]
        self._options.announce(statement.place)
        if getattr(node, "module", "") == "__future__" and "annotations" in statement.binds:
            self._postponing.add(module)
        if module in self._postponing:
            return self._exec(node, statement.file, namespace, _POSTPONED)
        if annotations.can_be_tried_plainly(node):
            try:
                return self._exec(node, statement.file, namespace)
            except Exception:
                if not annotations.has_any(node):
                    raise
        return self._exec(annotations.forgiving(node), statement.file, namespace)

    def _exec(self, node: ast.stmt, file: str, namespace: dict[str, Any], flags: int = 0) -> None:
        code = compile(ast.Module([node], []), file, "exec", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
        seconds = self._options.statement_seconds / (10 if len(self.slow) >= _SLOW_STATEMENTS else 1)
        with cpu_budget(seconds, self._options.import_seconds, barrier=code):
            # It has a value only if it awaits something, which a notebook's cell may do.
            if awaiting := eval(code, namespace):
                import asyncio

                asyncio.run(awaiting)
