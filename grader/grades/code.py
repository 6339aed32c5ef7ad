"""Finding a task's definition in the code that a result holds."""

import ast
from dataclasses import dataclass
from functools import lru_cache

from ..kit.loader.statements import is_stub, parse

# A student's files or cells, each with its label.
Code = list[tuple[str, str]]
Node = ast.FunctionDef | ast.ClassDef


@dataclass(frozen=True)
class Definition:
    label: str
    source: str
    node: Node

    def lines(self) -> list[tuple[int, str]]:
        """The numbered lines as they were typed, less the docstrings that came with the stub."""
        lines, skipped = split_lines(self.source), set()
        for part in (self.node, *self.node.body):
            if isinstance(part, Node) and ast.get_docstring(part, clean=False) is not None:
                first = part.body[0]
                if first.lineno > part.lineno:
                    skipped |= set(range(first.lineno, (first.end_lineno or 0) + 1))
        numbers = range(self.node.lineno, (self.node.end_lineno or 0) + 1)
        return [(number, lines[number - 1]) for number in numbers if number not in skipped]

    def text(self) -> str:
        return "\n".join(line for _, line in self.lines())


def pieces(modules: dict[str, Code]) -> Code:
    return [piece for module in modules.values() for piece in module]


def split_lines(source: str) -> list[str]:
    """Split where Python does. `str.splitlines` knows more line ends, which would shift the numbers."""
    return source.replace("\r\n", "\n").replace("\r", "\n").split("\n")


@lru_cache(maxsize=256)  # a student's pieces are searched once for each task
def definitions_in(label: str, source: str) -> list[Definition]:
    statements, _ = parse(label, label, "\n".join(split_lines(source)))
    return [Definition(label, source, each.node) for each in statements if isinstance(each.node, Node)]


def find_definition(code: Code, task: str) -> Definition | None:
    """The last definition that is no stub: in the task's own file if there is one, else anywhere."""
    module, name, *method = task.split(".")
    found = [
        definition
        for label, source in code
        if name in source
        for definition in definitions_in(label, source)
        if definition.node.name == name
    ]
    if method:
        found = [
            Definition(owner.label, owner.source, node)
            for owner in found
            for node in owner.node.body
            if isinstance(node, Node) and [node.name] == method
        ]
    return max(
        reversed(found),
        key=lambda each: (not is_stub(each.node), each.label == f"{module}.py"),
        default=None,
    )


def is_stub_text(node: ast.AST) -> bool:
    """Whether this is a docstring, or the line that a stub ends in."""
    if isinstance(node, ast.Raise):
        return any(isinstance(part, ast.Name) and part.id == "NotImplementedError" for part in ast.walk(node))
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
