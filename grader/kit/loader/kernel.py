"""What makes a notebook's cells differ from a module: IPython's names, and later cells that rebind."""

import ast
import builtins
from collections.abc import Collection, Iterator
from dataclasses import replace
from types import ModuleType
from typing import Any

from .statements import Statement, but, closure, is_main_guard

# Libraries that only show things in a notebook. Grading does without them.
DISPLAY_LIBRARIES = {"IPython", "ipywidgets"}
_ABSENT = object()
_OUTPUTS, _SHOW = ("_", "__", "___"), "__output__"


class Inert:
    """Takes any call and does nothing, in place of what only a front end could show."""

    def __call__(self, *args: Any, **kwargs: Any) -> "Inert":
        return self

    def __getattr__(self, name: str) -> "Inert":
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    __enter__ = __call__

    def __exit__(self, *error: object) -> None:
        return None


class Shell(Inert):
    """What `get_ipython()` returns. Making one gives a notebook's namespace IPython's own names."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._outputs: list[Any] = ["", "", ""]
        self._cleared: dict[str, Any] = {}
        namespace |= {"get_ipython": lambda: self, "__IPYTHON__": True, "In": [""], "Out": {}}
        namespace |= dict.fromkeys(_OUTPUTS, "") | {_SHOW: self._show}
        self._own = set(namespace)

    def reset(self) -> None:
        """Clear the variables, as `%reset` does, but only until `undo_resets`."""
        for name, value in list(self._namespace.items()):
            if name not in self._own and not callable(value) and not isinstance(value, ModuleType):
                self._cleared[name] = self._namespace.pop(name)

    def undo_resets(self) -> None:
        """The cell may have been run before those above it."""
        for name, value in self._cleared.items():
            self._namespace.setdefault(name, value)

    def _show(self, value: Any) -> None:
        # IPython leaves these names alone once the student has assigned to one.
        if value is not None and self._namespace.get("_") is self._outputs[0]:
            self._outputs = [value, *self._outputs[:2]]
            self._namespace.update(zip(_OUTPUTS, self._outputs, strict=True))


def keeping_outputs(statements: list[Statement]) -> list[Statement]:
    """Make each cell's last value the next `_`, if the notebook reads that name."""

    def shown(item: Statement) -> Statement:
        if item is not last[item.label] or not isinstance(item.node, ast.Expr) or item.changes:
            return item
        call = ast.Call(ast.Name(_SHOW, ast.Load()), [item.node.value], [])
        return replace(item, node=ast.fix_missing_locations(but(item.node, value=call)))

    last = {item.label: item for item in statements}
    is_read = any(item.reads.intersection(_OUTPUTS) for item in statements)
    return list(map(shown, statements)) if is_read else statements


def unguarded(statements: list[Statement], tasks: Collection[str], no_trials: bool) -> list[Statement]:
    """Lift out of each main guard what the tasks use. A kernel runs it all, but the rest is demos.

    With `no_trials`, all but definitions is treated as if it stood under a guard.
    """
    pairs = ((inner, item) for item in statements for inner in _lifted(item))
    lifted = [(inner, inner is not item or (no_trials and not item.is_definition)) for inner, item in pairs]
    if not any(was_guarded for _, was_guarded in lifted):
        return statements
    libraries = {name for item, _ in lifted if item.is_import for name in item.binds}
    changers: dict[str, list[Statement]] = {}
    for item, _ in lifted:
        for name in item.binds | (item.changes - libraries):
            changers.setdefault(name, []).append(item)
    used = closure(tasks, lambda name: (read for item in changers.get(name, []) for read in item.reads))
    wanted = {id(item) for name in [*used, "*"] for item in changers.get(name, [])}
    return [item for item, was_guarded in lifted if not was_guarded or id(item) in wanted]


def _lifted(statement: Statement) -> Iterator[Statement]:
    if isinstance(statement.node, ast.If) and is_main_guard(statement.node):
        for node in statement.node.body:
            yield from _lifted(replace(statement, node=node))
    else:
        yield statement


class History:
    """How a notebook stood after each answer's cell, and what later cells did to it."""

    def __init__(
        self, statements: list[Statement], namespace: dict[str, Any], answers: dict[str, Statement]
    ) -> None:
        """`answers` has each task's last definition that is not a stub."""
        self._statements = statements
        self._namespace = namespace
        self._answers = answers
        self._ends = {statement.label: at for at, statement in enumerate(statements)}
        self._defined: dict[str, Any] = {}
        self._states: dict[str, dict[str, Any]] = {}

    def record(self, at: int) -> None:
        """Call this after each statement."""
        statement = self._statements[at]
        for task, answer in self._answers.items():
            if answer is statement or self._is_wrapping(statement, task):
                self._defined[task] = self._namespace.get(task)
            if self._ends[answer.label] == at:
                self._states[task] = self._namespace | {task: self._defined[task]}

    def rebound(self, task: str) -> dict[str, str]:
        """Return the names that a task uses and that changed after its cell, each with the place."""
        if task not in self._states:
            return {}
        then, end = self._states[task], self._ends[self._answers[task].label]
        changed = {}
        for name in sorted(closure([task], self._read_by)):
            before, now = (
                state.get(name, vars(builtins).get(name, _ABSENT)) for state in (then, self._namespace)
            )
            places = [item.place for item in self._statements[end + 1 :] if {name, "*"} & item.changes]
            is_in_place = any(name in item.changes - item.binds for item in self._statements[end + 1 :])
            is_later_answer = name != task and name in self._answers and now is self._defined.get(name)
            is_changed = before is not now or (is_in_place and not isinstance(before, ModuleType))
            if before is not _ABSENT and is_changed and not is_later_answer:
                changed[name] = places[-1] if places else self._answers[task].label
        return changed

    def would_disturb(self, statement: Statement, task: str) -> bool:
        """Tell whether to leave a statement out, to keep the notebook as it stood after a task's cell.

        What comes later still runs if it is an answer, or makes only names that are new.
        """
        if any(statement is answer for answer in self._answers.values()):
            return False
        if task in self._states:
            taken = {"*", *self._states[task], *vars(builtins)}
            return not statement.changes or not taken.isdisjoint(statement.changes)
        return task in self._defined and task in statement.changes and not self._is_wrapping(statement, task)

    def _is_wrapping(self, statement: Statement, task: str) -> bool:
        """As in `f = decorate(f)`, right under the definition."""
        is_beside = statement.label == self._answers[task].label
        return is_beside and task in statement.binds and task in statement.reads

    def _read_by(self, name: str) -> Iterator[str]:
        return (read for item in self._statements if name in item.binds for read in item.reads)
