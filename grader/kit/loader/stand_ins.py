"""Fitting a stand-in to the way a student calls their own version of it."""

import ast
import functools
import inspect
from typing import Any


def fitted(stand_in: Any, own: ast.stmt) -> Any:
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
