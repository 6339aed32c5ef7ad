"""Annotations are objects, as in plain Python, but one that cannot be evaluated costs nothing."""

import ast
import sys
from typing import Any

from .methods import DefinitionNode
from .statements import FunctionNode, all_statements, but

# The name under which a module's namespace holds `evaluate`.
EVALUATE = "__annotation__"
_SLOTS = ("annotation", "returns")


def evaluate(text: str) -> Any:
    """Return the annotation's value where it stands, or else its text."""
    frame = sys._getframe(1)
    try:
        return eval(text, frame.f_globals, frame.f_locals)
    except Exception:
        return text


def has_any(top: ast.stmt) -> bool:
    return any(getattr(node, slot, None) for node in ast.walk(top) for slot in _SLOTS)


def forgiving(node: Any) -> Any:
    """Return a copy of a statement in which no annotation can raise."""
    if isinstance(node, list):
        return list(map(forgiving, node))
    if not isinstance(node, ast.AST) or isinstance(node, ast.expr):
        return node
    fields = {name: forgiving(value) for name, value in ast.iter_fields(node)}
    for slot in _SLOTS:
        if old := fields.get(slot):
            call = ast.Call(ast.Name(EVALUATE, ast.Load()), [ast.Constant(ast.unparse(old))], [])
            fields[slot] = ast.fix_missing_locations(ast.copy_location(call, old))
    return but(node, **fields)


def can_be_tried_plainly(node: ast.stmt) -> bool:
    """Tell whether a bad annotation would show at once, in a statement that can be run again.

    That of an inner function shows only when the outer one is called.
    """
    if isinstance(node, ast.ClassDef):
        return all(map(can_be_tried_plainly, node.body))
    late = DefinitionNode if isinstance(node, FunctionNode) else DefinitionNode | ast.AnnAssign
    return not any(isinstance(inner, late) for inner in all_statements(node)[1:])
