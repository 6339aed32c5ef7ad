"""Annotations are objects, as in plain Python, but one that cannot be evaluated costs nothing."""

import ast
import copy
import sys
from typing import Any

# The name under which a module's namespace holds `evaluate`.
EVALUATE = "__annotation__"
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def evaluate(text: str) -> Any:
    """Return the annotation's value where it stands, or else its text."""
    frame = sys._getframe(1)
    try:
        return eval(text, frame.f_globals, frame.f_locals)
    except Exception:
        return text


def forgiving(node: ast.stmt) -> ast.stmt | None:
    """Return a copy whose annotations cannot raise, or None if it has none."""
    if not any(map(_slot, ast.walk(node))):
        return None
    node = copy.deepcopy(node)
    for owner in list(ast.walk(node)):
        if slot := _slot(owner):
            old = getattr(owner, slot)
            call = ast.Call(ast.Name(EVALUATE, ast.Load()), [ast.Constant(ast.unparse(old))], [])
            setattr(owner, slot, ast.copy_location(call, old))
    return ast.fix_missing_locations(node)


def can_be_tried_plainly(node: ast.stmt) -> bool:
    """Tell whether a bad annotation would show at once, in a statement that can be run again.

    That of an inner function shows only when the outer one is called.
    """
    if isinstance(node, ast.ClassDef):
        return all(map(can_be_tried_plainly, node.body))
    waiting = _inner_statements(node)
    while waiting:
        inner = waiting.pop()
        is_assignment = isinstance(inner, ast.AnnAssign) and not isinstance(node, _FUNCTIONS)
        if is_assignment or isinstance(inner, (*_FUNCTIONS, ast.ClassDef)):
            return False
        waiting += _inner_statements(inner)
    return True


def _inner_statements(node: ast.AST) -> list[ast.AST]:
    blocks = ("body", "orelse", "finalbody", "handlers", "cases")
    return [item for block in blocks for item in getattr(node, block, [])]


def _slot(node: ast.AST) -> str:
    return next((name for name in ("annotation", "returns") if getattr(node, name, None)), "")
