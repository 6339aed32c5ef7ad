"""Reading source as top-level statements, without running it: which are stubs, and what uses what."""

import ast
import re
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from .findings import Finding
from .methods import DefinitionNode, parse_definition

_Item = TypeVar("_Item", bound=Hashable)
FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
# What holds no name of the scope that it stands in, beyond its own.
_CLOSED = (ast.Name, ast.Constant, ast.Lambda, DefinitionNode)
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_STARTS_BLOCK = re.compile(r"@|(?:def|class|import|from)\s|\w+\s*=[^=]|(?!elif|except)\w+ \w+\(")
_METHOD = re.compile(r"([ \t]+)(?:def\s+(\w+)|@)")
_DEFINES = re.compile(r"^(?:(?:def|class)\s+(\w+)|(\w+) *(?::[\w ]+)?=(?!=))", re.MULTILINE)


@dataclass
class Statement:
    label: str
    # The name that tracebacks know the source by.
    file: str
    node: ast.stmt
    # The whole file or cell.
    source: str = ""

    @property
    def place(self) -> str:
        return f"{self.label}, line {self.node.lineno}"

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, DefinitionNode)

    @cached_property
    def is_stub(self) -> bool:
        return is_stub(self.node)

    @cached_property
    def binds(self) -> set[str]:
        """The top-level names that it gives a value. A star import binds "*"."""
        return _bound(_same_scope(self.node))

    @cached_property
    def changes(self) -> set[str]:
        """The names that it binds, deletes or may change in place, as `table[0] = 1` does."""
        return self.binds | set(map(_changed_by, _same_scope(self.node))) - {""}

    @property
    def reads(self) -> set[str]:
        """The top-level names that it reads. A local variable of the same name is not one."""
        return self._names[0]

    @cached_property
    def mentions(self) -> set[str]:
        """What it reads, and the attributes and imports by which it may reach another module's names."""
        return self._names[0] | self._names[1]

    @cached_property
    def _names(self) -> tuple[set[str], set[str]]:
        return _read(self.node)


@lru_cache(maxsize=256)
def parse(
    label: str, file: str, text: str, split: tuple[str, ...] = ()
) -> tuple[list[Statement], list[Finding]]:
    """Split source into statements. A syntax error costs its block, or in a `split` class its method.

    All who ask share the result, so none may change it.
    """
    unreadable = []

    def read(offset: int, source: str, names: list[str]) -> list[Statement]:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                body = ast.parse("\n" * offset + source, label).body
        except _UNREADABLE as error:
            number = getattr(error, "lineno", None) or offset + 1
            line = "".join(text.split("\n")[number - 1 : number]).strip()[:120]
            cause = getattr(error, "msg", None) or str(error) or "it is nested too deeply"
            unreadable.append(Finding("syntax", label, names, f"{cause}: {line}", number))
            return []
        return [Statement(label, file, part, text) for node in body for part in _one_import_each(node)]

    statements = read(0, text, [])
    if not unreadable:
        return statements, []
    unreadable.clear()
    for offset, lines in _blocks(text):
        names = [defined or assigned for defined, assigned in _DEFINES.findall("\n".join(lines))]
        for method, start, stop in _methods(lines) if names and names[0] in split else []:
            alone = "\n".join(["class _:", *lines[start:stop]])
            if not read(offset + start - 1, alone, [f"{names[0]}.{method}"]):
                indent = re.split(r"\S", lines[start])[0]
                lines[start:stop] = [f"{indent}pass"] + [""] * (stop - start - 1)
        statements += read(offset, "\n".join(lines), names)
    return statements, unreadable


def _methods(lines: list[str]) -> Iterator[tuple[str, int, int]]:
    """Yield the name and the lines of each method in a class's block."""
    nested = [(at, found[1], found[2]) for at, line in enumerate(lines) if (found := _METHOD.match(line))]
    heads = [(at, name) for at, indent, name in nested if indent == nested[0][1]]
    start = None
    for (at, name), (stop, _) in zip(heads, [*heads[1:], (len(lines), "")], strict=False):
        start = at if start is None else start
        if name:
            yield name, start, stop
            start = None


def _one_import_each(node: ast.stmt) -> list[ast.stmt]:
    """Split `import a, b`, so that a missing `a` does not take `b` with it."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [but(node, names=[alias]) for alias in node.names]
    return [node]


def but(node: Any, **fields: Any) -> Any:
    """Return a node like this one, with other values for some fields."""
    changed = ast.AST.__new__(node.__class__)
    vars(changed).update(vars(node), **fields)
    return changed


def inner_statements(node: ast.AST) -> list[Any]:
    """Return the statements of a node's own blocks. An `except` or a `case` counts as one."""
    return [item for block in _BLOCKS for item in getattr(node, block, [])]


def all_statements(top: ast.AST) -> list[Any]:
    """Return a statement and those in it at any depth, without the cost of walking their expressions."""
    found = [top]
    for node in found:
        found += inner_statements(node)
    return found


def _blocks(text: str) -> Iterator[tuple[int, list[str]]]:
    lines, start = text.split("\n"), 0
    for number, line in enumerate(lines):
        if number and _STARTS_BLOCK.match(line) and not lines[number - 1].startswith("@"):
            yield start, lines[start:number]
            start = number
    yield start, lines[start:]


def is_stub(node: ast.AST) -> bool:
    """Tell whether a function, or each method of a class, does nothing but raise NotImplementedError."""
    if isinstance(node, ast.ClassDef):
        methods = [item for item in node.body if isinstance(item, DefinitionNode)]
        return bool(methods) and all(map(is_stub, methods))
    if not isinstance(node, FunctionNode):
        return False
    *before, last = node.body
    return gives_up(last) and all(map(_is_boilerplate, before))


def gives_up(node: ast.AST) -> bool:
    return isinstance(node, ast.Raise) and "NotImplementedError" in _read(node)[0]


def _is_boilerplate(node: ast.stmt) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant) or "super" in _read(node)[0]
    return isinstance(node, ast.Pass)


def is_unchanged(node: ast.stmt, handed_out: str) -> bool:
    """Tell whether a definition is the one that was handed out, whatever its comments and docstrings."""

    def code(item: Any) -> Any:
        if isinstance(item, list):
            return list(map(code, item))
        # A gap names its task in a module, and not in a notebook.
        if gives_up(item):
            item = but(item, exc=None)
        elif isinstance(item, DefinitionNode) and ast.get_docstring(item, clean=False) is not None:
            item = but(item, body=item.body[1:])
        if isinstance(item, ast.stmt | ast.excepthandler | ast.match_case):
            return type(item), [code(value) for _, value in ast.iter_fields(item)]
        return ast.dump(item) if isinstance(item, ast.AST) else item

    return code(node) == code(parse_definition(handed_out))


def is_main_guard(node: ast.stmt) -> bool:
    """Tell whether this is `if __name__ == "__main__":`, with no further condition."""
    match node:
        case ast.If(test=ast.Compare(left, [ast.Eq()], [right])):
            sides = {getattr(side, "id", None) or getattr(side, "value", None) for side in (left, right)}
            return sides == {"__name__", "__main__"}
    return False


def _same_scope(*tops: ast.AST) -> list[ast.AST]:
    """Walk nodes without entering the functions and classes in them. A loop, since source can nest deeply."""
    found = list(tops)
    for node in found:
        if isinstance(node, ast.comprehension):
            found += [node.iter, *node.ifs]
        elif not isinstance(node, _CLOSED):
            found += ast.iter_child_nodes(node)
    return found


def _bound(nodes: list[ast.AST]) -> set[str]:
    names = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    names |= {node.asname or node.name.partition(".")[0] for node in nodes if isinstance(node, ast.alias)}
    return names | {node.name for node in nodes if isinstance(node, DefinitionNode)}


def _changed_by(node: ast.AST) -> str:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        # A method that is called for its effect, as in `table.append(1)`.
        node = node.value.func if isinstance(node.value.func, ast.Attribute) else node
    elif not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
        return ""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _read(top: ast.AST) -> tuple[set[str], set[str]]:
    """Return the top-level names that a node reads, and the attributes and imported names in it."""
    names, others = set[str](), set[str]()
    # Each scope's nodes, with the names that are local there.
    scopes = [([top], set[str]())]
    for nodes, local in scopes:
        for node in nodes:
            if isinstance(node, ast.Name):
                if isinstance(node.ctx, ast.Load) and node.id not in local:
                    names.add(node.id)
            elif isinstance(node, ast.Attribute):
                others.add(node.attr)
                nodes.append(node.value)
            elif isinstance(node, ast.alias):
                others.add(node.name)
            elif isinstance(node, _COMPREHENSIONS):
                nodes.append(node.generators[0].iter)
                targets = _same_scope(*(loop.target for loop in node.generators))
                scopes.append((list(ast.iter_child_nodes(node)), local | _bound(targets)))
            elif isinstance(node, (FunctionNode, ast.Lambda)):
                body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
                nodes += [child for child in ast.iter_child_nodes(node) if child not in body]
                scopes.append((body, local | _locals(node.args, _same_scope(*body))))
            elif not isinstance(node, ast.Constant):
                nodes += ast.iter_child_nodes(node)
    return names, others


def _locals(parameters: ast.arguments, nodes: list[ast.AST]) -> set[str]:
    names = {item.arg for item in ast.iter_child_nodes(parameters) if isinstance(item, ast.arg)}
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return (names | _bound(nodes)) - declared


def closure(start: Iterable[_Item], used_by: Callable[[_Item], Iterable[_Item]]) -> set[_Item]:
    """Return `start` and all that it uses, directly or not."""
    seen = set(start)
    waiting = list(seen)
    while waiting:
        new = set(used_by(waiting.pop())) - seen
        seen |= new
        waiting += new
    return seen


def needs(statements: Iterable[Statement], names: Iterable[str]) -> dict[str, set[str]]:
    """Return, for each of `names`, itself and every name that its code mentions, also through helpers."""
    binders: dict[str, list[Statement]] = {}
    for statement in statements:
        for name in statement.binds:
            binders.setdefault(name, []).append(statement)

    def mentioned(name: str) -> Iterator[str]:
        return (used for binder in binders.get(name, []) for used in binder.mentions)

    return {name: closure([name, name.partition(".")[0]], mentioned) for name in names}


def reach(statements: Iterable[Statement], tasks: Iterable[str]) -> dict[str, list[str]]:
    """Return, for each task, the other tasks that its code names, directly or through helpers.

    Source does not show which methods an operator calls, so naming a class counts as naming them all.
    """
    needed = needs(statements, tasks)
    return {
        task: [name for name in needed if name.partition(".")[0] in seen and name != task]
        for task, seen in needed.items()
    }
