"""Loading a student's work one top-level statement at a time, so that a leftover costs nothing."""

import __future__

import ast
import importlib
import linecache
import os
import re
import traceback
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from .importer import Importer
from .outline import NOTEBOOK, PACKAGE, TaskOutline
from .stand_ins import fitted
from .statements import Statement, parse, reach
from .text import shorten
from .time_limit import OutOfTime, cpu_budget
from .torch_state import restore_settings, seed_everything

# For each module, its pieces: (label for messages, source).
Sources = Mapping[str, Sequence[Sequence[str]]]
_SLOW_STATEMENTS = 3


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


def message_of(error: BaseException) -> str:
    """Return what an exception says, without the parts that differ from run to run."""
    try:
        text = str(error)[:2000]
    except Exception:
        text = ""
    if isinstance(error, MemoryError) or "can't allocate memory" in text:
        return "It asked for more memory than the limit allows."
    if isinstance(error, PermissionError):
        text += (
            " (While it is graded, code can use its own folder only: no other files, processes or network.)"
        )
    return re.sub(r"0x[0-9a-fA-F]{6,}", "0x...", text).replace(os.environ.get("GRADER_SCRATCH", "\0"), ".")


class Work:
    """A student's modules. Each is loaded when it is first needed."""

    def __init__(self, sources: Sources, tasks: list[TaskOutline], options: Options | None = None) -> None:
        self.notes: list[str] = []
        # Statements that overran, in the form of `Options.skip`.
        self.slow: dict[str, str] = {}
        self._sources = sources
        self._tasks = {task.name: task for task in tasks}
        self._options = options or Options()
        self._homes = {task.module for task in tasks}
        self._importer = Importer(sources.keys(), self._homes, self._fill)
        self._parsed: dict[str, list[Statement]] = {}
        self._files: dict[str, str] = {}
        self._stubs: list[Any] = []
        self._broken: dict[str, str] = {}
        self._found: dict[str, Any] = {}
        self._fitted: dict[str, Any] = {}
        self._namespaces: list[dict[str, Any]] = []

    def activate(self) -> None:
        self._importer.activate()

    def find(self, name: str) -> Any:
        """Return a task's function or class: the student's, or one that raises NotImplementedError."""
        if name not in self._found:
            self.activate()
            seed_everything()
            self._found[name] = self._search(name, self._places(name))
            restore_settings()
        return self._found[name]

    def is_started(self, name: str) -> bool:
        return not self._is_stub(self.find(name))

    def obstacle(self, name: str) -> str:
        """Return the error that kept a task from being defined, if one did."""
        return "" if self.is_started(name) else self._broken.get(name, "")

    def text(self, module: str, name: str) -> str:
        """Return a top-level string, such as an explanation."""
        self.activate()
        values = (
            vars(self._module(place)).get(name) for place in [module, NOTEBOOK] if place in self._sources
        )
        return next((value for value in values if isinstance(value, str) and value.strip()), "")

    def uses(self, *others: "Work") -> dict[str, list[str]]:
        """Return the other tasks that each task's code names, here or by way of code in `others`."""
        modules = (statements for work in [self, *others] for statements in work._parsed.values())
        return reach((item for statements in modules for item in statements), self._tasks)

    def borrow(self, other: "Work", names: Collection[str]) -> None:
        """Make the code that is loaded call another's version of these tasks, in place of their stubs."""
        for namespace in self._namespaces:
            for key, value in list(namespace.items()):
                if self._is_stub(value) and value.__name__ in names:
                    namespace[key] = other.find(value.__name__)

    def where(self, error: BaseException) -> str:
        """Return the last line of the student's own that an error passed through."""
        for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
            if label := self._files.get(frame.f_code.co_filename):
                return (
                    f"{label}, line {number}: {linecache.getline(frame.f_code.co_filename, number).strip()}"
                )
        return ""

    def _places(self, name: str) -> list[str]:
        """Its home module, then the notebook, then any module that defines it."""
        defines = re.compile(rf"^(?:def|class) +{name}\b", re.MULTILINE)
        # A probe may ask for code that is handed out, and so is no task.
        home = self._tasks[name].module if name in self._tasks else ""
        others = [
            module
            for module, pieces in self._sources.items()
            if module not in (home, NOTEBOOK)
            and any(name in text and defines.search(text) for _, text in pieces)
        ]
        return [module for module in [home, NOTEBOOK, *others] if module in self._sources]

    def _search(self, name: str, places: list[str]) -> Any:
        if name in self._options.stand_ins:
            return self._options.stand_ins[name]
        for place in places:
            namespace = vars(self._module(place))
            if name in namespace and not self._is_stub(namespace[name]):
                return namespace[name]

        def missing(*args: Any, **kwargs: Any) -> None:
            raise NotImplementedError(self._tasks[name].id if name in self._tasks else name)

        self._stubs.append(missing)
        return missing

    def _is_stub(self, value: Any) -> bool:
        return any(value is stub for stub in self._stubs)

    def _module(self, name: str) -> ModuleType:
        return importlib.import_module(f"{PACKAGE}.{name}".removesuffix(".__init__"))

    def _fill(self, name: str, module: ModuleType) -> None:
        namespace = vars(module)
        self._namespaces.append(namespace)
        namespace["__file__"] = _file_name(name)
        if name == NOTEBOOK:
            exec(self._options.prelude, namespace)
            namespace.update(self._options.stand_ins)
        # A definition may come before what it needs, as in a notebook whose cells were moved.
        early = [item for item in self._parse(name) if not self._run(item, namespace, may_wait=True)]
        for statement in early:
            if all(bound not in namespace or self._is_stub(namespace[bound]) for bound in statement.binds):
                self._run(statement, namespace, may_wait=False)
        # Other modules import this one's tasks, wherever the student has put them.
        for task in self._tasks.values():
            if task.module == name and (task.name not in namespace or self._is_stub(namespace[task.name])):
                found = self._search(task.name, self._places(task.name))
                if task.name not in namespace or not self._is_stub(found):
                    namespace[task.name] = found

    def _parse(self, module: str) -> list[Statement]:
        statements = self._parsed[module] = []
        for label, text in self._sources.get(module, []):
            file = f"<{label}>" if module == NOTEBOOK else _file_name(module)
            self._files[file] = label
            linecache.cache[file] = (len(text), None, [f"{line}\n" for line in text.split("\n")], file)
            readable, unreadable = parse(label, file, text)
            statements += readable
            for block in unreadable:
                self._note(f"Syntax error in {block.message}", block.names)
        return statements

    def _run(self, statement: Statement, namespace: dict[str, Any], may_wait: bool) -> bool:
        """Run a statement. Return False if it lacks a name that may yet be defined."""
        options = self._options
        if statement.is_stub and any(
            name in namespace and not self._is_stub(namespace[name]) for name in statement.binds
        ):
            # A spare copy of a stub does not undo the work above it.
            return True
        defined = {name: namespace[name] for name in statement.binds & self._tasks.keys() & namespace.keys()}
        cause = options.skip.get(statement.place)
        if options.definitions_only and not (
            statement.is_definition or statement.is_import or statement.binds
        ):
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
            # Before the next statement, which might make a constant of the wrong dtype.
            restore_settings()
        if cause:
            self._note(f"Skipped {statement.place}: {cause}", statement.binds)
        elif statement.is_stub:
            self._stubs += [namespace[name] for name in statement.binds]
        # A leftover such as `area = area(2)` must not cost the task that it hides.
        namespace.update({name: task for name, task in defined.items() if not callable(namespace.get(name))})
        for name in statement.binds & options.stand_ins.keys():
            if statement.is_definition:
                self._fitted[name] = fitted(options.stand_ins[name], statement.node)
            namespace[name] = self._fitted.get(name, options.stand_ins[name])
        return True

    def _execute(self, statement: Statement, namespace: dict[str, Any]) -> None:
        options, node = self._options, statement.node
        # Annotations stay unevaluated, so a type that was never imported costs nothing.
        flags = __future__.annotations.compiler_flag
        if options.announce:
            options.announce(statement.place)
        code = compile(ast.Module([node], []), statement.file, "exec", flags, True)
        seconds = options.statement_seconds / (10 if len(self.slow) >= _SLOW_STATEMENTS else 1)
        with cpu_budget(seconds, options.import_seconds, barrier=code):
            exec(code, namespace)

    def _note(self, note: str, names: Collection[str]) -> None:
        self.notes.append(note)
        self._broken.update(dict.fromkeys(names, note))


def _file_name(module: str) -> str:
    return f"{PACKAGE}/{module.replace('.', '/')}.py"
