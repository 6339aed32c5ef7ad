"""Reading source as top-level statements, without running it: which are stubs, and what uses what."""

import ast
import re
import warnings
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from .findings import Finding
from .methods import parse_definition

_Item = TypeVar("_Item", bound=Hashable)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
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
        return isinstance(self.node, _DEFINITIONS)

    @cached_property
    def is_stub(self) -> bool:
        return is_stub(self.node)

    @cached_property
    def binds(self) -> set[str]:
        """The top-level names that it gives a value. A star import binds "*"."""
        return set(_bound(self.node))

    @cached_property
    def changes(self) -> set[str]:
        """The names that it binds, deletes or may change in place, as `table[0] = 1` does."""
        return self.binds | set(_changed(self.node))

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


def parse(
    label: str, file: str, text: str, split: Collection[str] = ()
) -> tuple[list[Statement], list[Finding]]:
    """Split source into statements. A syntax error costs its block, or in a `split` class its method."""
    try:
        return _statements(label, file, text, text), []
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    statements, unreadable = [], []

    def read(offset: int, source: str, names: list[str]) -> list[Statement]:
        try:
            return _statements(label, file, "\n" * offset + source, text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            number = getattr(error, "lineno", None) or offset + 1
            line = "".join(text.split("\n")[number - 1 : number]).strip()[:120]
            cause = getattr(error, "msg", None) or str(error) or "it is nested too deeply"
            unreadable.append(Finding("syntax", label, names, f"{cause}: {line}", number))
            return []

    for offset, block in _blocks(text):
        names = [defined or assigned for defined, assigned in _DEFINES.findall(block)]
        if names and names[0] in split:
            lines = block.split("\n")
            for method, start, stop in _methods(lines):
                alone = "\n".join(["class _:", *lines[start:stop]])
                if not read(offset + start - 1, alone, [f"{names[0]}.{method}"]):
                    lines[start:stop] = [re.split(r"\S", lines[start])[0] + "pass"] + [""] * (
                        stop - start - 1
                    )
            block = "\n".join(lines)
        statements += read(offset, block, names)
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


def _statements(label: str, file: str, text: str, source: str) -> list[Statement]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        body = ast.parse(text, label).body
    return [Statement(label, file, part, source) for node in body for part in _one_import_each(node)]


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


def is_stub(node: ast.AST) -> bool:
    """Tell whether a function, or each method of a class, does nothing but raise NotImplementedError."""
    if isinstance(node, ast.ClassDef):
        methods = [item for item in node.body if isinstance(item, _DEFINITIONS)]
        return bool(methods) and all(map(is_stub, methods))
    if not isinstance(node, _FUNCTIONS):
        return False
    *before, last = node.body
    gives_up = isinstance(last, ast.Raise) and "NotImplementedError" in _read(last)[0]
    return gives_up and all(map(_is_boilerplate, before))


def _is_boilerplate(node: ast.stmt) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant) or "super" in _read(node)[0]
    return isinstance(node, ast.Pass)


def is_unchanged(node: ast.stmt, handed_out: str) -> bool:
    """Tell whether a definition is the one that was handed out, whatever its comments and docstrings."""

    def code(tree: ast.AST) -> list[str]:
        tree = ast.parse(ast.unparse(tree))
        for owner in (item for item in ast.walk(tree) if isinstance(item, _DEFINITIONS)):
            owner.body = owner.body[ast.get_docstring(owner) is not None :]
        for item in ast.walk(tree):
            # A gap names its task in a module, and not in a notebook.
            if isinstance(item, ast.Raise) and "NotImplementedError" in _read(item)[0]:
                item.exc = None
        return [ast.dump(item) for item in tree.body]

    return code(node) == code(parse_definition(handed_out))


def is_main_guard(node: ast.stmt) -> bool:
    """Tell whether this is `if __name__ == "__main__":`, with no further condition."""
    match node:
        case ast.If(test=ast.Compare(left, [ast.Eq()], [right])):
            sides = {getattr(side, "id", None) or getattr(side, "value", None) for side in (left, right)}
            return sides == {"__name__", "__main__"}
    return False


def _same_scope(top: ast.AST) -> Iterator[ast.AST]:
    """Walk a node without entering the functions and classes in it. A loop, since source can nest deeply."""
    waiting = [top]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, ast.comprehension):
            waiting += [node.iter, *node.ifs]
        elif not isinstance(node, (*_DEFINITIONS, ast.Lambda)):
            waiting += ast.iter_child_nodes(node)


def _bound(top: ast.AST) -> Iterator[str]:
    for node in _same_scope(top):
        if isinstance(node, _DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _changed(top: ast.stmt) -> Iterator[str]:
    for node in _same_scope(top):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            # A method that is called for its effect, as in `table.append(1)`.
            target = node.value.func if isinstance(node.value.func, ast.Attribute) else None
        else:
            target = node if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del) else None  # type: ignore[assignment]
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value  # type: ignore[assignment]
        if isinstance(target, ast.Name):
            yield target.id


def _read(top: ast.AST) -> tuple[set[str], set[str]]:
    """Return the top-level names that a node reads, and the attributes and imported names in it."""
    names, others = set[str](), set[str]()
    waiting = [(top, frozenset[str]())]
    while waiting:
        node, local = waiting.pop()
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Load) and node.id not in local:
                names.add(node.id)
            continue
        if isinstance(node, ast.Attribute):
            others.add(node.attr)
        elif isinstance(node, ast.alias):
            others.add(node.name)
        elif isinstance(node, _COMPREHENSIONS):
            waiting.append((node.generators[0].iter, local))
            local = local.union(*(_bound(loop.target) for loop in node.generators))
        elif isinstance(node, (*_FUNCTIONS, ast.Lambda)):
            body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
            inner = local | _locals(node.args, body)
            waiting += [(child, inner if child in body else local) for child in ast.iter_child_nodes(node)]
            continue
        waiting += [(child, local) for child in ast.iter_child_nodes(node)]
    return names, others


def _locals(parameters: ast.arguments, body: list[ast.AST]) -> set[str]:
    names = {item.arg for item in ast.iter_child_nodes(parameters) if isinstance(item, ast.arg)}
    declared: set[str] = set()
    for node in (node for item in body for node in _same_scope(item)):
        if isinstance(node, ast.Global):
            declared.update(node.names)
        elif isinstance(node, (ast.Name, ast.alias, *_DEFINITIONS)):
            names.update(_bound(node))
    return names - declared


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
