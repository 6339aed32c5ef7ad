"""A task's own code: its definition and its helpers, found from the live objects, and run in other forms."""

import __future__

import ast
import contextlib
import inspect
import linecache
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from ..loader.methods import function_of
from ..loader.outline import PACKAGE
from ..loader.statements import Statement, inner_statements, parse
from .mutator import Tree


@dataclass(eq=False)
class LiveDefinition:
    """A top-level function or class, with the functions that running it made."""

    statement: Statement
    functions: list[FunctionType] = field(default_factory=list)

    @property
    def node(self) -> ast.stmt:
        return self.statement.node

    @property
    def name(self) -> str:
        return min(self.statement.binds, default="")

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.node)

    @property
    def namespace(self) -> dict[str, Any]:
        return self.functions[0].__globals__

    def function_nodes(self) -> list[ast.FunctionDef]:
        """The nodes of `functions`, with `__init__` first. Of a class, a task may be one method only."""
        names = {function.__code__.co_name for function in self.functions}
        members = self.node.body if isinstance(self.node, ast.ClassDef) else [self.node]
        nodes = [node for node in members if isinstance(node, ast.FunctionDef) and node.name in names]
        return sorted(nodes, key=lambda node: node.name != "__init__")

    @contextlib.contextmanager
    def running_as(self, node: ast.stmt) -> Iterator[None]:
        """Give the live functions the code of `node`, so that every way of reaching them leads to it."""
        flags = __future__.annotations.compiler_flag
        module = compile(ast.Module([node], []), self.statement.file, "exec", flags, True)
        compiled = dict(_functions_in(module))
        before = [function.__code__ for function in self.functions]
        try:
            for function, old in zip(self.functions, before, strict=True):
                function.__code__ = compiled.get((old.co_name, old.co_freevars), old)
            yield
        finally:
            for function, old in zip(self.functions, before, strict=True):
                function.__code__ = old


def own_code(task: Any, others: Collection[str]) -> list[LiveDefinition]:
    """Return the task's definition, then the helpers that it names. `others` are not its own."""
    found: dict[str, LiveDefinition] = {}
    waiting = _functions_of(task)
    home = waiting[0].__globals__ if waiting else {}
    for function in waiting:
        if function.__globals__ is not home and not _is_exercise(function.__globals__):
            continue
        statement = _statement_of(function.__code__)
        if statement is None:
            continue
        found.setdefault(statement.place, LiveDefinition(statement)).functions.append(function)
        names = sorted(statement.mentions.difference(others))
        values = [function.__globals__.get(name) for name in names]
        modules = [vars(item) for item in values if isinstance(item, ModuleType) and _is_exercise(vars(item))]
        values += [module.get(name) for module in modules for name in names]
        waiting += dict.fromkeys(new for item in values for new in _functions_of(item) if new not in waiting)
    return list(found.values())


def _statement_of(code: CodeType) -> Statement | None:
    """Find the outermost function or class that holds some code. It may stand under an `if` or a `try`."""
    file = code.co_filename
    nodes = [item.node for item in parse(file, file, "".join(linecache.getlines(file)))[0]]
    for node in nodes:
        if not isinstance(node, ast.FunctionDef | ast.ClassDef):
            nodes += inner_statements(node)
        elif _defines(node, code):
            return Statement(file, file, node)
    return None


def _defines(definition: ast.stmt, code: CodeType) -> bool:
    """Name and line must both fit, in case the source that Python holds is not the one that ran."""
    return any(
        node.name == code.co_name
        and min([node.lineno, *(item.lineno for item in node.decorator_list)]) == code.co_firstlineno
        for node in (definition.body if isinstance(definition, ast.ClassDef) else [definition])
        if isinstance(node, ast.FunctionDef)
    )


def _is_exercise(namespace: dict[str, Any]) -> bool:
    return str(namespace.get("__name__")).startswith(f"{PACKAGE}.")


def _functions_of(value: Any) -> list[FunctionType]:
    members = vars(value).values() if isinstance(value, type) else [value]
    kinds = (FunctionType, MethodType, staticmethod, classmethod, property)
    unwrapped = (inspect.unwrap(function_of(item)) for item in members if isinstance(item, kinds))
    return [item for item in unwrapped if isinstance(item, FunctionType)]


def _functions_in(code: CodeType) -> Iterator[tuple[tuple[str, tuple[str, ...]], CodeType]]:
    """Inner ones first, so that an outer function wins over an inner one of its name."""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _functions_in(constant)
            yield (constant.co_name, constant.co_freevars), constant
