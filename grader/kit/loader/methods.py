"""Finding a task's function or `Class.method`, and fitting a stand-in into its place."""

import ast
import functools
import inspect
from typing import Any

DefinitionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def definition_in(node: ast.stmt, name: str) -> DefinitionNode | None:
    """Return the function, class or `Class.method` of this name, if a top-level statement defines it."""
    owner, _, method = name.partition(".")
    if not isinstance(node, DefinitionNode) or node.name != owner:
        return None
    if not method:
        return node
    members = node.body if isinstance(node, ast.ClassDef) else []
    return next(filter(None, (definition_in(item, method) for item in reversed(members))), None)


def parse_definition(source: str) -> ast.stmt:
    """Parse one definition. A method's is indented, and a string in it may keep it from being dedented."""
    if not source[:1].isspace():
        return ast.parse(source).body[0]
    block = ast.parse(f"if True:\n{source}").body[0]
    assert isinstance(block, ast.If)
    return block.body[0]


def member_of(owner: Any, name: str) -> Any:
    """Return `Class.method` as the class holds it, so that a property or a classmethod stays one."""
    return inspect.getattr_static(owner, name.partition(".")[2], None) if isinstance(owner, type) else None


def function_of(member: Any) -> Any:
    return member.fget if isinstance(member, property) else getattr(member, "__func__", member)


def class_of(member: Any, name: str) -> Any:
    """Return the class that the code of a method `Class.method` knows by that name."""
    return inspect.unwrap(function_of(member)).__globals__[name.partition(".")[0]]


def graft(member: Any, name: str, owner: type) -> None:
    """Make a method of the reference one of a student's class. What it builds is then of that class too."""
    function = inspect.unwrap(function_of(member))
    class_name, _, method = name.partition(".")
    function.__globals__[class_name] = owner
    for variable, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        # It is how super() knows the class.
        if variable == "__class__":
            cell.cell_contents = owner
    setattr(owner, method, member)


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
