"""Answers with no work in them, made for any task. Each must earn nothing."""

import ast
import textwrap

from ...lesson import Task
from ...lesson.catalogue import Answer, with_definition
from ...lesson.solutions import Solution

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
    definition = "".join(solution.lines[solution.spans[task.name]])
    node = next(item for item in solution.tree.body if getattr(item, "name", None) == task.name)
    assert isinstance(node, ast.FunctionDef | ast.ClassDef)
    is_class = isinstance(node, ast.ClassDef)
    kinds = list(_BODIES)
    if isinstance(node, ast.FunctionDef):
        works_in_place = isinstance(node.returns, ast.Constant) and node.returns.value is None
        kinds = kinds[:1] if works_in_place else kinds if node.args.args else kinds[:2]
    target = f"{task.name}.forward" if is_class else task.name
    answers = []
    for kind in kinds:
        wrapper = f"""
            _real = {target}
            {target} = lambda *args, **kwargs: {_BODIES[kind].format(first=int(is_class))}
        """
        code = definition + _HELPERS + textwrap.dedent(wrapper)
        answers.append(Answer(task, kind, False, "", with_definition(solution, task.name, code)))
    return answers
