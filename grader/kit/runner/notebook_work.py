"""A running notebook's names, in the shape of `Work`."""

import inspect
import linecache
from types import FunctionType
from typing import Any

from ..loader.methods import definition_in, function_of, member_of
from ..loader.outline import TaskOutline
from ..loader.statements import Statement, closure, is_stub, is_unchanged, parse, reach


class CellErrors:
    """Notices the definitions that a failed cell did not replace, so that no check passes the old ones."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._before: dict[str, Any] = {}
        self._failed: dict[str, tuple[Any, str]] = {}
        if shell := namespace.get("get_ipython", lambda: None)():
            shell.events.register("pre_run_cell", self._before_cell)
            shell.events.register("post_run_cell", self._after_cell)

    def stale(self) -> dict[str, str]:
        """For each name that still has its value from before its cell failed, the kind of error."""
        return {name: kind for name, (old, kind) in self._failed.items() if self._namespace.get(name) is old}

    def _before_cell(self, info: Any) -> None:
        self._before = dict(self._namespace)

    def _after_cell(self, result: Any) -> None:
        if error := result and (result.error_before_exec or result.error_in_exec):
            readable, unreadable = parse("", "", result.info.raw_cell)
            names = [name for item in readable if item.is_definition for name in item.binds]
            names += [name for block in unreadable for name in block.names]
            for name in names:
                if callable(old := self._before.get(name)):
                    self._failed[name] = (old, type(error).__name__)
        self._before = {}


class LiveWork:
    """What a `LocalRunner` needs of `Work`."""

    def __init__(self, namespace: dict[str, Any], tasks: list[TaskOutline], stale: dict[str, str]) -> None:
        self.namespace = namespace
        self._tasks = {task.name: task for task in tasks}
        self._stale = stale
        found = {name: self._definition(value) for name, value in list(namespace.items())}
        self.definitions = {name: statement for name, statement in found.items() if statement}

    def activate(self) -> None:
        pass

    def find(self, name: str) -> Any:
        def missing(*args: Any, **kwargs: Any) -> None:
            raise NotImplementedError(name)

        return missing if (value := self._value(name)) is None else value

    def is_started(self, name: str) -> bool:
        statement = self._definition(function_of(self._value(name)))
        if not (node := statement and definition_in(statement.node, name)):
            return self._value(name) is not None
        starter = self._tasks[name].starter
        return not (is_stub(node) or (starter and is_unchanged(node, starter)))

    def obstacle(self, name: str) -> str:
        owner = self._tasks[name].owner
        used = closure([owner], lambda user: self.definitions[user].reads if user in self.definitions else ())
        if stale := sorted(used & self._stale.keys()):
            return (
                f"The cell that defines {stale[0]} stopped with {self._stale[stale[0]]}, so the new version "
                "did not take effect. Mend that cell and run it again."
            )
        return f"{name} is not defined. Run the cell that defines it." * (self._value(name) is None)

    def uses(self) -> dict[str, list[str]]:
        return reach(self.definitions.values(), self._tasks)

    def text(self, module: str, name: str) -> str:
        value = self.namespace.get(name)
        return value.strip() if isinstance(value, str) else ""

    def _value(self, name: str) -> Any:
        owner = self.namespace.get(name.partition(".")[0])
        return member_of(owner, name) if "." in name else owner

    def _definition(self, value: Any) -> Statement | None:
        """The statement that made one of the notebook's own functions or classes."""
        members = vars(value).values() if inspect.isclass(value) else [value]
        for function in (inspect.unwrap(member) for member in members if isinstance(member, FunctionType)):
            if getattr(function, "__globals__", None) is self.namespace:
                file, line = function.__code__.co_filename, function.__code__.co_firstlineno
                statements, _ = parse(file, file, "".join(linecache.getlines(file)))
                # The first that does not end above the function holds it.
                return next((item for item in statements if line <= (item.node.end_lineno or 0)), None)
        return None
