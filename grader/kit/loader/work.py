"""A student's work: its modules and notebooks, and the tasks in them."""

import importlib
import re
from collections import ChainMap
from collections.abc import Callable, Collection, Iterator, MutableMapping
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any

from ..state import as_it_stands, keep_scripts_in_python, restore_settings, seed_everything
from . import annotations, kernel
from .definitions import index, stray_answer, words_after
from .files import Sources, file_name, is_notebook, remember
from .findings import Finding, hindrance_in, hindrance_of
from .importer import Importer
from .methods import class_of, member_of
from .outline import PACKAGE, TaskOutline
from .running import Options, TopLevel
from .statements import Statement, is_unchanged, needs, parse, reach


class Work:
    """A student's modules. Each is loaded when it is first needed."""

    def __init__(self, sources: Sources, tasks: list[TaskOutline], options: Options | None = None) -> None:
        self.sources = sources
        self._tasks = {task.name: task for task in tasks}
        self._options = options or Options()
        self._homes = {name for task in tasks for name in (task.home, task.home.partition(".")[0])}
        # The module of each class whose methods are tasks.
        self._classes = {task.owner: task.home for task in tasks if task.owner != task.name}
        is_stepped = any(task.notebook for task in tasks)
        self._notebooks = [module for module in sources if is_notebook(module) and not is_stepped]
        self._importer = Importer(sources.keys(), self._homes, self._fill, self._options.folder)
        self._top = TopLevel(self._tasks, self._options)
        # Statements that overran, in the form of `Options.skip`.
        self.slow = self._top.slow
        self._parsed: dict[str, list[Statement]] = {}
        self._found: dict[str, Any] = {}
        self._namespaces: list[dict[str, Any]] = []
        self._histories: dict[str, kernel.History] = {}
        # The module that each started task was found in.
        self._origins: dict[str, str] = {}
        # The names of each notebook that its tests run cell by cell.
        self._stepped: dict[str, dict[str, Any]] = {}

    def notes(self) -> list[Finding]:
        """Return the notes so far, each with the tasks that it bears on."""
        return self._for_tasks(self._top.notes)

    def hindrances(self) -> list[Finding]:
        """Return what this machine withheld from top-level code, each with the tasks that it bears on."""
        return [found for found in self._for_tasks(self._top.hindrances) if found.names]

    def _for_tasks(self, findings: list[Finding]) -> list[Finding]:
        needed = needs(self._statements(), self._tasks) if findings else {}
        return [
            replace(found, names=[task for task, used in needed.items() if not used.isdisjoint(found.names)])
            for found in findings
        ]

    def activate(self) -> None:
        self._importer.activate()

    def names(self, module: str) -> MutableMapping[str, Any]:
        """Return a module's names. Where the work is a notebook, that has those which the module lacks."""
        if is_notebook(module):
            return self._stepped[module]
        self.activate()
        resume = as_it_stands()
        seed_everything()
        is_here = module in self._homes or any(f"{name}.".startswith(f"{module}.") for name in self.sources)
        spaces = [vars(self._module(name)) for name in [*[module] * is_here, *self._notebooks]]
        resume()
        if len(spaces) < 2:
            return spaces[0] if spaces else {}
        return ChainMap(*(spaces if module in self.sources else reversed(spaces)))

    def restart(self, notebook: str) -> None:
        self.activate()
        self._stepped[notebook] = {"__name__": "__main__", "display": kernel.Inert()}
        kernel.Shell(self._stepped[notebook])
        for label, text in self.sources.get(notebook, []):
            remember(file_name(notebook, label), text)

    def is_own_file(self, file: str) -> bool:
        """Tell whether tracebacks know by this name a file or a cell in which students write."""
        own = (name for name in self.sources if name in self._homes or is_notebook(name))
        return any(file == file_name(name, label) for name in own for label, _ in self.sources[name])

    def find(self, name: str) -> Any:
        """Return a task's function or class: the student's, or one that raises NotImplementedError."""
        if name in self._tasks and (notebook := self._tasks[name].notebook):
            return self._stepped.get(notebook, {}).get(name)
        if name not in self._found:
            self.activate()
            seed_everything()
            keep_scripts_in_python()
            self._found[name] = self._search(name)
            restore_settings()
        return self._found[name]

    def is_started(self, name: str) -> bool:
        task = self._tasks.get(name)
        if task and task.notebook:
            # Only its tests can tell, since the answer may stand in any cell before them.
            return True
        if task and task.is_variable and (found := self.find(name)) is not None:
            binders = [item for item in self._statements() if name in item.changes]
            is_as_given = task.starter and all(is_unchanged(item.node, task.starter) for item in binders)
            return not (self._top.is_stub(found) or found is ... or is_as_given)
        return self.find(name) is not None and not self._top.is_stub(self.find(name))

    def is_blank(self, name: str) -> bool:
        """Tell whether a task looks untouched. Only its checks can show that it is not right as it is."""
        return self._top.is_blank(self.find(name))

    def obstacle(self, name: str) -> Finding | None:
        """Return the error that kept a task from being defined, if one did."""
        return None if self.is_started(name) else self._note_on(name) or self._note_on(name.partition(".")[0])

    def rebound(self, name: str) -> dict[str, str]:
        """Return the names that a notebook's task uses and that later cells changed, each with the place.

        If there are any and the task fails, it deserves another try on `as_it_stood(name)`.
        """
        owner = name.partition(".")[0]
        history = self._histories.get(self._origins.get(owner, "")) if self.is_started(name) else None
        return history.rebound(owner) if history else {}

    def as_it_stood(self, name: str) -> "Work":
        """Return the same work, with a task's notebook as it stood after that task's cell."""
        return Work(self.sources, list(self._tasks.values()), replace(self._options, after=name))

    def strays(self, names: Collection[str]) -> dict[str, Finding]:
        """Return those of these tasks whose answer was deleted or replaced, or lies out of reach."""
        missing = [self._tasks[name] for name in names if self.is_blank(name)]
        found = list(index(self._statements())) if missing else []
        astray = {task.name: stray_answer(task, found, self._tasks) for task in missing}
        return {name: stray for name in names if (stray := self._top.strays.get(name) or astray.get(name))}

    def hindrance(self, error: BaseException) -> Finding | None:
        """Return what an error shows that this machine withheld, if anything."""
        return hindrance_of(error, self._top.lacking)

    def text(self, module: str, name: str) -> str:
        """Return a top-level string, such as an explanation."""
        values = (vars(self._module(place)).get(name) for place in self._holders(module, name))
        return next((value for value in values if isinstance(value, str) and value.strip()), "")

    def garbled_text(self, module: str, name: str) -> tuple[str, str] | None:
        """Return the label and the words of an explanation that is not a string, as after a stray quote."""
        for place in self._holders(module, name):
            if self._note_on(name) or not isinstance(vars(self._module(place)).get(name, ""), str | None):
                for label, source in reversed(self.sources[place]):
                    if words := words_after(name, source):
                        return label, words
        return None

    def uses(self, *others: "Work") -> dict[str, list[str]]:
        """Return the other tasks that each task's code names, here or by way of code in `others`."""
        return reach((item for work in [self, *others] for item in work._statements()), self._tasks)

    def stubs(self) -> list[tuple[dict[str, Any], str, Any]]:
        """Return each stub that the loaded code can call, with its namespace and its name there."""
        entries = ((space, key, value) for space in self._namespaces for key, value in space.items())
        return [entry for entry in entries if self._top.is_stub(entry[2])]

    def _statements(self) -> list[Statement]:
        return [item for statements in self._parsed.values() for item in statements]

    def _note_on(self, name: str) -> Finding | None:
        return next((note for note in reversed(self._top.notes) if name in note.names), None)

    def _holders(self, home: str, name: str) -> Iterator[str]:
        """A name's home module, then the notebooks, then any module that defines it."""
        self.activate()
        yield from (first := [module for module in [home, *self._notebooks] if module in self.sources])
        defines = re.compile(rf"^(?:(?:def|class) +{name}\b|{name} *= *r?['\"])", re.MULTILINE)
        for module, pieces in self.sources.items():
            if module not in first and any(name in text and defines.search(text) for _, text in pieces):
                yield module

    def _search(self, name: str) -> Any:
        stand_ins, top = self._options.stand_ins, self._top
        if name in stand_ins:
            return stand_ins[name]
        if "." in name:
            member = member_of(self._search(name.partition(".")[0]), name)
            found = [] if member is None else [member]
        else:
            # A probe may ask for code that is handed out, and so is no task.
            home = self._tasks[name].home if name in self._tasks else self._classes.get(name, "")
            found = []
            for place in self._holders(home, name):
                if name in (namespace := vars(self._module(place))):
                    if not top.is_blank(namespace[name]):
                        self._origins.setdefault(name, place)
                        return namespace[name]
                    found.append(namespace[name])
        spare = [item for item in found if not top.is_stub(item)]
        if name in self._classes:
            # A class with no work in it still serves to hold stand-ins, or methods that are added later.
            spare += [item for item in found if isinstance(item, type)]
            spare += [class_of(item, task) for task, item in stand_ins.items() if task.startswith(f"{name}.")]
        if spare:
            return spare[0]

        def missing(*args: Any, **kwargs: Any) -> None:
            raise NotImplementedError(self._tasks[name].id if name in self._tasks else name)

        top.stubs.append(missing)
        return missing

    def _module(self, name: str) -> ModuleType:
        return importlib.import_module(f"{PACKAGE}.{name}".removesuffix(".__init__"))

    def _fill(self, name: str, module: ModuleType) -> None:
        namespace, top, is_cell = vars(module), self._top, is_notebook(name)
        self._namespaces.append(namespace)
        namespace[annotations.EVALUATE] = annotations.evaluate
        if self._notebooks or name not in self._homes:
            # A kernel gives this to every module, and a notebook that was saved as a script still uses it.
            namespace["display"] = kernel.Inert()
        statements = self._parse(name)
        run = partial(top.run, namespace=namespace, is_cell=is_cell)
        in_turn = self._as_in_a_kernel(name, statements, namespace) if is_cell else statements
        early = [statement for statement in in_turn if not run(statement, may_wait=True)]
        # A definition may come before what it needs, as in a notebook whose cells were moved.
        for statement in early:
            if all(bound not in namespace or top.is_stub(namespace[bound]) for bound in statement.binds):
                run(statement, may_wait=False)
        # Other modules import this one's tasks, wherever the student has put them.
        for task in self._tasks.values():
            if task.home == name and (task.owner not in namespace or top.is_blank(namespace[task.owner])):
                found = self._search(task.owner)
                if task.owner not in namespace or not top.is_blank(found):
                    namespace[task.owner] = found

    def _as_in_a_kernel(
        self, name: str, statements: list[Statement], namespace: dict[str, Any]
    ) -> Iterator[Statement]:
        """Yield the statements of a notebook to run, and keep its history meanwhile."""
        exec(self._options.prelude, namespace)
        namespace.update(self._options.stand_ins)
        shell = kernel.Shell(namespace)
        answers = {
            task: item
            for item in statements
            for task in item.binds & {*self._tasks, *self._classes}
            if item.is_definition and not self._top.is_handed_out(item)
        }
        history = self._histories[name] = kernel.History(statements, namespace, answers)
        for at, statement in enumerate(statements):
            if not history.would_disturb(statement, self._options.after.partition(".")[0]):
                yield statement
            history.record(at)
        shell.undo_resets()

    def _parse(self, module: str) -> list[Statement]:
        statements: list[Statement] = []
        for label, text in self.sources.get(module, []):
            file = self._options.origin + file_name(module, label)
            remember(file, text)
            readable, unreadable = parse(label, file, text, tuple(self._classes))
            statements += readable
            self._top.notes += unreadable
            lacks = ((hindrance_in(error.detail), error.names) for error in unreadable)
            self._top.hindrances += [replace(lack, names=names) for lack, names in lacks if lack]
        if is_notebook(module):
            explanations = (name for task in self._tasks.values() for name in task.explanations)
            names = [*self._tasks, *self._classes, *explanations]
            statements = kernel.unguarded(statements, names, self._options.only_what_tasks_use)
            statements = kernel.keeping_outputs(statements)
        self._parsed[module] = statements
        return statements


def load_with_stand_ins(
    load: Callable[[dict[str, Any]], Work],
    reference: Work,
    failed: Collection[str],
    handout: Work,
    supplied: Collection[str],
) -> Work:
    """Load work with the reference in place of its `failed` tasks, and the handout's `supplied` ones."""
    functions = {name: handout.find(name) for name in supplied}
    work = load(functions | {name: reference.find(name) for name in failed})
    # Supplied code may call a task that is the student's to write.
    uses = handout.uses()
    called = {used for name in supplied for used in uses[name]}
    for namespace, key, stub in handout.stubs():
        if stub.__name__ in called:
            namespace[key] = work.find(stub.__name__)
    return work
