"""Answers with no work in them, made for any task. Each must earn nothing."""

import ast

from ..lesson import Task
from ..lesson.catalogue import Answer
from ..lesson.solutions import Solution

# Each wraps the reference, to learn the form that an answer should have, and then discards its numbers.
_HELPERS = """
def _zeros(value):
    if isinstance(value, dict):
        return {key: _zeros(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_zeros(item) for item in value]
    return type(value)() if isinstance(value, (bool, int, float, str)) else value * 0

_first = []
def _constant(value):
    _first[:] = _first or [value]
    return _first[0]
"""
_BODIES = {
    "nothing": "None",
    "zeros": "_zeros(_real(*args, **kwargs))",
    "its-input": "args[{first}]",
    "one-constant": "_constant(_real(*args, **kwargs))",
}


def idle_answers(task: Task, solution: Solution) -> list[Answer]:
    if task.cell or not solution.definitions(task.name):
        return []
    [node] = solution.definitions(task.name)
    target, kinds = task.name, list(_BODIES)
    if isinstance(node, ast.ClassDef):
        # A class works in its `forward`, or else in the last method that students write.
        line = solution.marked(task.name).stop
        methods = [f.name for f in node.body if isinstance(f, ast.FunctionDef) and f.lineno < line]
        target += ".forward" if "forward" in methods else "".join(f".{name}" for name in methods[-1:])
        node = next(iter(solution.definitions(target)), node)
    first = int("." in target)
    if isinstance(node, ast.ClassDef) or (first and node.decorator_list) or not _returns(node):
        kinds = kinds[:1]
    elif task.updates or len(node.args.args) <= first:
        kinds = kinds[: 1 if task.updates else 2]
    wrapper = f"{solution.text}{_HELPERS}\n_real = {target}\n{target} = lambda *args, **kwargs: "
    return [Answer(task, kind, False, "", wrapper + _BODIES[kind].format(first=first)) for kind in kinds]


def _returns(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """A function that gives nothing back does its work in place, and wrapping it would leave that work in."""
    gives = (node for node in ast.walk(function) if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom))
    return any(node.value for node in gives)
