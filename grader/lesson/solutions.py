"""Reading a module of solutions/ and its marked regions."""

import ast
import io
import re
import tokenize
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..errors import InputError
from ..kit.loader.statements import Statement

BEGIN, END = "# BEGIN SOLUTION", "# END SOLUTION"
_MARKER = re.compile(r"#+\s*(begin|end)[\s_-]*solutions?\b", re.IGNORECASE)

Definition = ast.FunctionDef | ast.ClassDef


@dataclass
class Region:
    """Lines `start` to `stop` of a module, counted from 0 as a slice, with both markers."""

    task: str
    start: int
    stop: int
    indent: str


@dataclass
class Solution:
    """One module of solutions/."""

    module: str
    lines: list[str]
    regions: list[Region]
    # The lines of each task's definition, as a slice.
    spans: dict[str, slice]
    tree: ast.Module

    def source(self, keep: Collection[str] = ()) -> str:
        """Return the module with every task but those in `keep` turned into a stub."""
        lines = list(self.lines)
        for region in reversed(self.regions):
            if region.task not in keep:
                stub = f'{region.indent}raise NotImplementedError("{self.module}.{region.task}")\n'
                lines[region.start : region.stop] = [stub]
        return "".join(lines)

    @property
    def text(self) -> str:
        return "".join(self.lines)

    def definitions(self, name: str) -> list[Definition]:
        return [node for node in self.tree.body if isinstance(node, Definition) and node.name == name]


def first_line(node: ast.stmt) -> int:
    return min(item.lineno for item in [node, *getattr(node, "decorator_list", [])])


@lru_cache(maxsize=64)
def read_module(path: Path, text: str) -> Solution:
    """Find the tasks of a module: its top-level functions and classes that hold a region."""
    tree, lines = parse(path, text), io.StringIO(text).readlines()
    regions = [_region(path, tree, lines, *pair) for pair in _pairs(path, find_markers(path, text))]
    solution = Solution(path.stem, lines, regions, {}, tree)
    for region in regions:
        node, *others = solution.definitions(region.task)
        if others:
            raise InputError(f"{path}:{others[0].lineno}: {region.task} is defined twice. Keep one.")
        solution.spans[region.task] = slice(first_line(node) - 1, max(region.stop, node.end_lineno or 0))
    for name in solution.spans:
        _check_stub(path, solution, name)
    return solution


def parse(path: Path, text: str) -> ast.Module:
    try:
        # Some errors, such as a `return` outside a function, are found only by compiling.
        compile(tree := ast.parse(text), path.name, "exec", dont_inherit=True)
        return tree
    except (SyntaxError, ValueError) as error:
        line = getattr(error, "lineno", None) or 1
        raise InputError(f"{path}:{line}: {getattr(error, 'msg', error)}") from None


def find_markers(path: Path, text: str) -> list[tuple[int, str]]:
    """Return each marker of valid Python as its line, counted from 0, and "begin" or "end"."""
    found = []
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.COMMENT and (marker := _MARKER.match(token.string)):
            if token.line[: token.start[1]].strip():
                raise InputError(f"{path}:{token.start[0]}: a marker must stand on a line of its own.")
            found.append((token.start[0] - 1, marker[1].lower()))
    return found


def _pairs(path: Path, markers: list[tuple[int, str]]) -> list[tuple[int, int]]:
    for index, (line, kind) in enumerate(markers):
        if index % 2 == 0 and kind == "end":
            raise InputError(f"{path}:{line + 1}: this {END} has no {BEGIN} before it.")
        if index % 2 == 0 and (index + 1 == len(markers) or markers[index + 1][1] == "begin"):
            raise InputError(f"{path}:{line + 1}: this {BEGIN} is not closed by an {END}.")
    return [(begin[0], end[0]) for begin, end in zip(markers[::2], markers[1::2], strict=True)]


def _region(path: Path, tree: ast.Module, lines: list[str], start: int, end: int) -> Region:
    code = [line for line in lines[start:end] if line.strip() and not line.lstrip().startswith("#")]
    if not code:
        raise InputError(f"{path}:{start + 1}: this region holds no code. Put the solution inside it.")
    # A comment is no part of a statement's extent, so the region's last statement decides.
    touched = [node for node in tree.body if first_line(node) <= end and start < (node.end_lineno or 0)]
    if len(touched) != 1 or not isinstance(touched[0], Definition) or start < touched[0].lineno:
        raise InputError(f"{path}:{start + 1}: this region is not inside one top-level function or class.")
    return Region(touched[0].name, start, end + 1, code[0][: -len(code[0].lstrip())])


def _check_stub(path: Path, solution: Solution, name: str) -> None:
    line = next(region.start + 1 for region in solution.regions if region.task == name)
    try:
        body = ast.parse(solution.source(keep=solution.spans.keys() - {name})).body
    except SyntaxError:
        raise InputError(
            f"{path}:{line}: without its region {name} is not valid Python. "
            "Put the markers around whole statements."
        ) from None
    if not any(Statement("", "", node).is_stub for node in body if getattr(node, "name", None) == name):
        raise InputError(
            f"{path}:{line}: {name} has code outside the markers, which would be handed out. "
            "Mark its whole body after the docstring; in a class, that of every method."
        )
