"""A module's code as blocks that can share a notebook's one namespace."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..kit.loader.outline import PACKAGE
from ..lesson.hidden import without_hidden
from ..lesson.solutions import BEGIN, END, MARKER, Solution, first_line
from ..lesson.uses import Import, imported_from

_MARKER_LINE = re.compile(rf"^[ \t]*{MARKER.pattern}.*\n?", re.IGNORECASE | re.MULTILINE)


@dataclass
class Block:
    """One top-level statement, with the comments above it."""

    name: str
    text: str
    is_import: bool = False


def name_of(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return ""


def blocks_of(
    solution: Solution, modules: Collection[str], given: Collection[str], path: Path
) -> list[Block]:
    """Split what students get of a module. `modules` are those that the notebook holds."""
    text = without_hidden(solution.source(), path)
    lines, body, blocks, start = text.split("\n"), ast.parse(text).body, [], 0
    for node in body:
        source, start = "\n".join(lines[start : node.end_lineno]).strip("\n"), node.end_lineno or 0
        if isinstance(node, Import):
            blocks += _imports(node, solution.module, modules, given)
        elif not _is_prose_or_tail(node):
            if any(isinstance(item, ast.ImportFrom) and item.level for item in ast.walk(node)):
                raise InputError(
                    f"{path}: a notebook cannot hold the relative import inside "
                    f"{name_of(node) or 'a statement'}. Move it to the top of the file."
                )
            blocks.append(Block(name_of(node), _MARKER_LINE.sub("", source).rstrip()))
    return [block for block in blocks if block.text]


def with_markers(solution: Solution, name: str) -> str:
    """A top-level definition, its regions marked in the one spelling that nbgrader cuts out."""
    lines = list(solution.lines)
    for region in solution.regions:
        lines[region.start], lines[region.stop - 1] = f"{region.indent}{BEGIN}\n", f"{region.indent}{END}\n"
    node = next(node for node in solution.tree.body if name_of(node) == name)
    ends = [region.stop for region in solution.regions if region.task.partition(".")[0] == name]
    return "".join(lines[first_line(node) - 1 : max(node.end_lineno or 0, *ends)]).rstrip()


def _is_prose_or_tail(node: ast.stmt) -> bool:
    if isinstance(node, ast.If):
        return ast.unparse(node.test) == "__name__ == '__main__'"
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _imports(node: Import, home: str, modules: Collection[str], given: Collection[str]) -> list[Block]:
    """The notebook stands for each of its modules, and the given ones are in the package."""
    held = {module.replace("/", ".") for module in modules}
    tops = {name.partition(".")[0] for name in [*held, *given]}
    source = imported_from(node, home)
    if isinstance(node, ast.ImportFrom) and not node.level and source.partition(".")[0] not in tops:
        return [Block("", ast.unparse(node), is_import=True)]
    blocks = []
    for alias in node.names:
        whole = f"{source}.{alias.name}".lstrip(".")
        if source in held:
            blocks += [Block("", f"{alias.asname} = {alias.name}")] if alias.asname else []
        elif whole in held:
            blocks.append(Block("", f"import sys\n\n{alias.asname or alias.name} = sys.modules[__name__]"))
        elif isinstance(node, ast.Import) and whole not in given:
            blocks.append(Block("", f"import {ast.unparse(alias)}", is_import=True))
        else:
            package = f"{PACKAGE}.{source}".rstrip(".")
            blocks.append(Block("", f"from {package} import {ast.unparse(alias)}", is_import=True))
    return blocks
