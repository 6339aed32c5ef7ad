"""Saying what a plain `assert` compared. The grader has no pytest to rewrite it."""

import ast
import linecache
import traceback
from types import FrameType
from typing import Any

import numpy as np
import torch

from .failure import Failure, show
from .student import Student
from .values import Opaque, leaves, plain

_COMPARISONS = {"allclose", "isclose", "array_equal", "equal"}
_FAILS = "The result does not meet an assertion of this check."
_UNKNOWN = Opaque("unknown")


def failure_of(error: AssertionError, student: Student) -> Failure:
    """The assertion's text and values go where the feedback level can hold them back."""
    failure = Failure(str(error).strip() or _FAILS)
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    if frame.f_globals.get("__name__", "").startswith(("numpy.", "torch.")):
        # assert_allclose and its like print the values.
        failure = Failure(_FAILS)
        failure.error = " ".join(str(error).split())[:500]
    elif node := _assertion(frame, line):
        # Under pytest, the error also holds pytest's own account of the values.
        failure.seen = failure.seen.partition("\nassert ")[0] if node.msg else _FAILS
        sides, names = _sides(node.test), _names(frame, node.test, student)
        values = [_value(side, names) for side in sides]
        if sides and not any(value is _UNKNOWN for value in values):
            failure.got, failure.expected = values
        parts = {ast.unparse(part): part for part in _parts(node.test)}
        known = {text: _value(part, names) for text, part in parts.items() if text not in student.inputs}
        wheres = [f"{text} = {show(value)}" for text, value in known.items() if value is not _UNKNOWN]
        shown = "\n".join(
            [f"assert {ast.unparse(node.test)}", *([] if failure.compares_values else wheres[:4])]
        )
        failure.error = shown.replace("student(", f"{student.task.name}(")
    failure.fingerprint = [student.result]
    return failure


def _assertion(frame: FrameType, line: int) -> ast.Assert | None:
    tree = ast.parse("".join(linecache.getlines(frame.f_code.co_filename, frame.f_globals)))
    found = (node for node in ast.walk(tree) if isinstance(node, ast.Assert))
    return next((node for node in found if node.lineno <= line <= (node.end_lineno or 0)), None)


def _sides(test: ast.expr) -> list[ast.expr]:
    """Return what was got and what was expected, if the assertion has that form."""
    match test:
        case ast.Compare(left, [ast.Eq()], [right]):
            return [left, right]
        case ast.Call(ast.Attribute(attr=name) | ast.Name(name), [left, right, *_]) if name in _COMPARISONS:
            return [left, right]
        case ast.Call(ast.Attribute(inner, "all"), []) | ast.Call(ast.Attribute(attr="all"), [inner]):
            return _sides(inner)
    return []


def _parts(test: ast.expr) -> list[ast.expr]:
    """Return the operands of its comparisons and its names, but no constants."""
    nodes = list(ast.walk(test))
    operands = [
        side for node in nodes if isinstance(node, ast.Compare) for side in (node.left, *node.comparators)
    ]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    return [part for part in [*operands, *names] if any(isinstance(n, ast.Name) for n in ast.walk(part))]


def _names(frame: FrameType, test: ast.expr, student: Student) -> dict[str, Any]:
    """The student's code is not run again. If the assertion called it once, that result serves."""
    names = frame.f_globals | frame.f_locals
    calls = sum(isinstance(node, ast.Name) and names.get(node.id) is student for node in ast.walk(test))

    def replay(*args: Any, **kwargs: Any) -> Any:
        return student.as_given(student.result)

    replay.__dict__["script"] = replay
    spare = replay if calls == 1 else _UNKNOWN
    return {name: spare if value is student else value for name, value in names.items()}


def _value(node: ast.expr, names: dict[str, Any]) -> Any:
    try:
        value = eval(compile(ast.Expression(node), "<assert>", "eval"), names)
        # pytest.approx keeps what it was given.
        value = (
            str(value)
            if isinstance(value, np.dtype | torch.dtype)
            else plain(getattr(value, "expected", value))
        )
    except Exception:
        return _UNKNOWN
    return _UNKNOWN if any(isinstance(item, Opaque) for item in leaves(value)) else value
