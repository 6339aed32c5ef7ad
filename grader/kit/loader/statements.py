"""Reading a student's source as top-level statements, without running it."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_STARTS_BLOCK = re.compile(r"@|(?:def|class|import|from)\s|\w+\s*=[^=]")
_DEFINES = re.compile(r"^(?:def|class)\s+(\w+)", re.MULTILINE)


@dataclass
class Statement:
    label: str
    # The name that tracebacks know the source by.
    file: str
    node: ast.stmt

    @property
    def place(self) -> str:
        return f"{self.label}, line {self.node.lineno}"

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, _DEFINITIONS)

    @cached_property
    def is_stub(self) -> bool:
        return self.is_definition and _is_stub(self.node)

    @cached_property
    def binds(self) -> set[str]:
        return set(_bound(self.node))

    @cached_property
    def mentions(self) -> set[str]:
        return set(_mentioned(self.node))


@dataclass
class Unreadable:
    """A stretch of source with a syntax error, and the names that it seems to define."""

    message: str
    names: list[str]


def parse(label: str, file: str, text: str) -> tuple[list[Statement], list[Unreadable]]:
    """Split source into statements. A syntax error costs the top-level block that it is in."""
    try:
        return _statements(label, file, text), []
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    statements, unreadable = [], []
    for offset, block in _blocks(text):
        try:
            statements += _statements(label, file, "\n" * offset + block)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            number = getattr(error, "lineno", None) or offset + 1
            line = "".join(text.split("\n")[number - 1 : number]).strip()[:120]
            cause = getattr(error, "msg", None) or str(error) or "it is nested too deeply"
            unreadable.append(Unreadable(f"{label}, line {number}: {cause}: {line}", _DEFINES.findall(block)))
    return statements, unreadable


def _statements(label: str, file: str, text: str) -> list[Statement]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        body = ast.parse(text, label).body
    return [Statement(label, file, part) for node in body for part in _one_import_each(node)]


def _one_import_each(node: ast.stmt) -> list[ast.stmt]:
    """Split `import a, b`, so that a missing `a` does not take `b` with it."""
    if isinstance(node, ast.Import):
        return [ast.copy_location(ast.Import([alias]), node) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [
            ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node) for alias in node.names
        ]
    return [node]


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    lines, start = text.split("\n"), 0
    for number, line in enumerate(lines):
        if number and _STARTS_BLOCK.match(line) and not lines[number - 1].startswith("@"):
            yield start, "\n".join(lines[start:number])
            start = number
    yield start, "\n".join(lines[start:])


def _is_stub(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        methods = [item for item in node.body if isinstance(item, _DEFINITIONS)]
        return bool(methods) and all(map(_is_stub, methods))
    assert isinstance(node, _DEFINITIONS)
    *before, last = node.body
    if not (isinstance(last, ast.Raise) and "NotImplementedError" in _mentioned(last)):
        return False
    return all(isinstance(item, ast.Expr) and _is_boilerplate(item.value) for item in before)


def _is_boilerplate(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) or "super" in _mentioned(node)


def _bound(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    else:
        for child in ast.iter_child_nodes(node):
            yield from _bound(child)


def _mentioned(top: ast.AST) -> Iterator[str]:
    for node in ast.walk(top):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.alias):
            yield node.name


def reach(statements: Iterable[Statement], tasks: Iterable[str]) -> dict[str, list[str]]:
    """Return, for each task, the other tasks that its code names, directly or through helpers."""
    binders: dict[str, list[Statement]] = {}
    for statement in statements:
        for name in statement.binds:
            binders.setdefault(name, []).append(statement)
    names, uses = list(tasks), {}
    for task in names:
        seen, waiting = {task}, [task]
        while waiting:
            new = {name for binder in binders.get(waiting.pop(), []) for name in binder.mentions} - seen
            seen |= new
            waiting += new
        uses[task] = [name for name in names if name in seen and name != task]
    return uses
