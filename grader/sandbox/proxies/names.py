"""The names of a student's module or notebook, as a test sees them.

They are the student's, but for the tools that a verdict rests on. Whatever the lesson imports, and each given
function that judges, comes from the lesson's own source, so that a patched `allclose` changes nothing.
"""

import ast
import builtins
import contextlib
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from ...kit.loader.statements import Statement, closure
from .client import Client


class Names(dict[str, Any]):
    """As the globals of a test cell, it holds what tests have set, and asks the sandbox for the rest."""

    def __init__(self, client: Client, module: str, name: str) -> None:
        package = name if module.endswith("__init__") else name.rpartition(".")[0]
        super().__init__(__name__=name, __package__=package, __builtins__=builtins)
        self._client, self._module = client, module
        # The lesson's statement for each name that is its own, and None for each that is the student's.
        self._binders: dict[str, Statement | None] = {}
        self._stars: list[Statement] = []
        # The names that the student's code must see change at once.
        self.live: set[str] = set()

    def learn(self, statements: Iterable[Statement], trusted: Collection[Statement]) -> None:
        """Take note of the lesson's statements, in the order in which they run."""
        for statement in statements:
            for name in statement.binds:
                super().pop(name, None)
                self._binders[name] = statement if any(statement is item for item in trusted) else None
            for inner in _imports_in(statement):
                self._binders |= dict.fromkeys(inner.binds, inner)
                self._stars += [inner] * ("*" in inner.binds)

    def __missing__(self, name: str) -> Any:
        for binder in [self._binders[name]] if name in self._binders else self._stars[::-1]:
            # What this machine lacks, the lesson's own fallback has perhaps replaced in the sandbox.
            with contextlib.suppress(ImportError, KeyError):
                if binder:
                    made: dict[str, Any] = {}
                    exec(compile(ast.Module([binder.node], []), binder.file, "exec"), self, made)
                    super().__setitem__(name, made[name])
                    return made[name]
        if name not in self._binders and (hasattr(builtins, name) or not name.isidentifier()):
            raise KeyError(name)
        if not (found := self._client.fetch(name, "name", self._module, name)):
            raise KeyError(name)
        return found[0]

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        if name in self.live:
            self.hand_over(name, value)

    def hand_over(self, name: str, value: Any) -> None:
        self._client.ask("bind", self._module, name, value)

    def __delitem__(self, name: str) -> None:
        if not name.isidentifier():
            super().__delitem__(name)
            return
        was_here = super().pop(name, self) is not self
        if not self._client.ask("unbind", self._module, name) and not was_here:
            raise KeyError(name)
        self.live.add(name)

    def keys(self) -> Any:
        theirs = self._client.ask("all names", self._module)
        return dict.fromkeys([*super().keys(), *("" + name for name in theirs)]).keys()

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or (
            isinstance(name, str) and name[:2] != "__" and name in self.keys()
        )


def _imports_in(statement: Statement) -> Iterator[Statement]:
    """Those of the top level, also inside a `try` or an `if`."""
    for node in [] if statement.is_definition else ast.walk(statement.node):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield Statement(statement.label, statement.file, node)


def tools_among(statements: list[Statement], written: Collection[str]) -> list[Statement]:
    """Return the given functions that assert, or that use nothing which students write."""
    binders: dict[str, list[Statement]] = {}
    for statement in statements:
        for name in statement.binds:
            binders.setdefault(name, []).append(statement)

    def is_tool(statement: Statement) -> bool:
        if not isinstance(statement.node, ast.FunctionDef) or statement.node.name in written:
            return False
        kinds = {type(node) for node in ast.walk(statement.node)}
        used = closure(
            statement.binds, lambda name: (n for item in binders.get(name, []) for n in item.mentions)
        )
        return ast.Global not in kinds and (ast.Assert in kinds or used.isdisjoint(written))

    return list(filter(is_tool, statements))
