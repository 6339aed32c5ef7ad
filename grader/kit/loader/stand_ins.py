"""Stand-ins: working code that takes the place of a student's task while others are graded."""

import ast
import functools
import inspect
from collections.abc import Mapping
from typing import Any

from .methods import graft
from .statements import Statement


class StandIns:
    def __init__(self, functions: Mapping[str, Any]) -> None:
        self.functions = functions
        self._fitted: dict[str, Any] = {}

    def put_in(self, namespace: dict[str, Any], statement: Statement) -> None:
        """Take the place of whatever a statement has just bound to a stand-in's name."""
        for name in statement.binds & self.functions.keys():
            if statement.is_definition:
                self._fitted[name] = _fitted(self.functions[name], statement.node)
            namespace[name] = self._fitted.get(name, self.functions[name])
        for name, method in self.functions.items():
            owner = name.partition(".")[0]
            if owner != name and owner in statement.changes and isinstance(namespace.get(owner), type):
                graft(method, name, namespace[owner])


def _fitted(stand_in: Any, own: ast.stmt) -> Any:
    """Keep two freedoms that `own` took: extra optional arguments, and a result where none is asked for.

    Only those that it did take, so that a call which would fail on the student's own code still fails.
    """
    if not isinstance(own, ast.FunctionDef) or not inspect.isfunction(stand_in):
        return stand_in
    known = inspect.signature(stand_in).parameters
    extra = {item.arg for item in [*own.args.args[len(known) :], *own.args.kwonlyargs]} - known.keys()
    returns = any(isinstance(node, ast.Return) and node.value for node in ast.walk(own))

    @functools.wraps(stand_in)
    def call(*args: Any, **kwargs: Any) -> Any:
        result = stand_in(
            *args[: len(known) if extra else None], **{k: v for k, v in kwargs.items() if k not in extra}
        )
        # What works in place and returns something mostly returns what it worked on.
        return args[0] if result is None and returns and args else result

    return call
