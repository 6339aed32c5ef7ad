"""The names of a student's module or notebook, as a test sees them.

They are the student's, but for the tools that a verdict rests on. Whatever the lesson imports, and each given
function that judges, comes from the lesson's own source, so that a patched `allclose` changes nothing.
"""

import ast
import builtins
import contextlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

from ...kit.loader.statements import Statement, all_statements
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
            # An import counts also inside a `try` or an `if`.
            for node in [] if statement.is_definition else all_statements(statement.node):
                if (inner := replace(statement, node=node)).is_import:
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
        may_be_theirs = isinstance(name, str) and not name.startswith("__")
        return super().__contains__(name) or (may_be_theirs and name in self.keys())
