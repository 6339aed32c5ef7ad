"""Reading a module of solutions/ and its marked regions."""

import ast
import copy
import io
import re
import tokenize
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..kit.loader.methods import DefinitionNode, definition_in, parse_definition
from ..kit.loader.statements import Statement, is_stub

BEGIN, END = "# BEGIN SOLUTION", "# END SOLUTION"
MARKER = re.compile(r"#+\s*(begin|end)[\s_-]*(solution)s?\b", re.IGNORECASE)
_AUTHORS_COMMENT = re.compile(
    rf"^[ \t]*({MARKER.pattern}|#\s*checkpoint:).*\n|[ \t]*#\s*checkpoint:.*", re.IGNORECASE | re.MULTILINE
)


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
    # For each repair task, the faulty code that students get in place of its regions.
    faulty: dict[str, str] = field(default_factory=dict)
    # The regions that belong to no task. They go with any task that is kept.
    helpers: Collection[str] = ("",)
    # The course's own starter code, which goes out in place of the stubs.
    starter: str | None = None
    is_notebook: bool = False

    def source(self, keep: Collection[str] = ()) -> str:
        """Return the module with every task but those in `keep` turned into a stub."""
        if self.starter is not None and not keep:
            return self.starter
        lines, keep = list(self.lines), {*keep, *(self.helpers if keep else ())}
        for task in self.faulty.keys() - set(keep):
            span = self.marked(task)
            lines[span] = [self.faulty[task]] + [""] * (span.stop - span.start - 1)
        for region in reversed(self.regions):
            if region.task not in keep and region.task not in self.faulty:
                lines[region.start : region.stop] = [self._stub_of(region)]
        return "".join(lines)

    def _stub_of(self, region: Region) -> str:
        gap = f'raise NotImplementedError("{self.module}.{region.task}")'
        if region.indent or self.is_notebook:
            return f"{region.indent}{gap}\n"
        # At the top level, an error would keep the whole module from being imported.
        stubs = []
        for node in self.tree.body:
            is_public = isinstance(node, DefinitionNode) and not node.name.startswith("_")
            if is_public and region.start < node.lineno <= region.stop:
                bare: Any = copy.copy(node)
                docstring = bare.body[: ast.get_docstring(bare) is not None]
                bare.body = docstring + ast.parse(gap if isinstance(node, ast.FunctionDef) else "pass").body
                stubs.append(ast.unparse(bare) + "\n")
        is_variable = region.task[:1] not in ("", "_") and not self.definitions(region.task)
        return "\n\n".join(stubs + [f"{region.task} = None  # Your answer goes here.\n"] * is_variable)

    @property
    def text(self) -> str:
        return "".join(self.lines)

    def regions_of(self, task: str) -> list[Region]:
        return [region for region in self.regions if region.task == task]

    def marked(self, task: str) -> slice:
        """Return the lines from a task's first marker to its last."""
        return slice(self.regions_of(task)[0].start, self.regions_of(task)[-1].stop)

    def stub(self, task: str) -> str:
        """Return a task's definition as it is handed out."""
        if self.starter is not None:
            lines = io.StringIO(self.starter).readlines()
            owners = (n for n in ast.parse(self.starter).body if task.partition(".")[0] in statement(n).binds)
            nodes = (definition_in(node, task) or node for node in owners)
            return next(("".join(lines[first_line(node) - 1 : node.end_lineno]) for node in nodes), "")
        span = self.spans[task]
        alone = [line * (span.start <= at < span.stop) for at, line in enumerate(self.lines)]
        return replace(self, helpers=(), lines=alone).source(keep=self.spans.keys() - {task})

    def with_fault(self, task: str, edits: Iterable[tuple[str, str]]) -> "Solution":
        """Make a task one of repair. Its comments stay, so they must not give the fault away."""
        text = "".join(self.lines[self.marked(task)])
        if (changed := edited(text, edits)) == text:
            raise ValueError("the replacements change nothing")
        made = replace(self, faulty=self.faulty | {task: _AUTHORS_COMMENT.sub("", changed)})
        try:
            ast.parse(made.source())
        except SyntaxError as error:
            raise ValueError(f"the faulty program is not valid Python: {error.msg}") from None
        return made

    def definitions(self, name: str) -> list[DefinitionNode]:
        return [found for node in self.tree.body if (found := definition_in(node, name))]

    def has_gaps(self, task: str) -> bool:
        """Tell whether a task's stub holds any code."""
        return bool(self.definitions(task)) and not is_stub(parse_definition(self.stub(task)))


def edited(text: str, edits: Iterable[tuple[str, str]]) -> str:
    """Make replacements in a solution. Each old text must occur exactly once."""
    for old, new in edits:
        if text.count(old) != 1:
            raise ValueError(f"{old!r} occurs {text.count(old)} times in the solution, not once")
        # Further lines are indented like the one they continue.
        line = text[: text.index(old) + 1].rpartition("\n")[2]
        text = text.replace(old, new.replace("\n", "\n" + " " * (len(line) - len(line.lstrip()))))
    return text


def statement(node: ast.stmt) -> Statement:
    return Statement("", "", node)


def names_made(nodes: Iterable[ast.stmt]) -> list[str]:
    """Return the names that statements define or assign, in order. An import makes none."""
    return [name for item in map(statement, nodes) if not item.is_import for name in sorted(item.binds)]


def first_line(node: ast.stmt) -> int:
    return min(item.lineno for item in [node, *getattr(node, "decorator_list", [])])


@lru_cache(maxsize=64)
def read_module(path: Path, text: str, split: frozenset[str] = frozenset(), module: str = "") -> Solution:
    """Find a module's tasks: each name with a region, or in a `split` class each such method."""
    tree, lines = parse(path, text), io.StringIO(text).readlines()
    regions = [_region(path, tree, lines, split, *pair) for pair in find_regions(path, text)]
    solution = Solution(module or path.stem, lines, regions, {}, tree)
    for region in (region for region in regions if region.task):
        if not region.indent:
            solution.spans[region.task] = slice(solution.marked(region.task).start, region.stop)
            continue
        node, *others = solution.definitions(region.task)
        if others:
            raise InputError(f"{path}:{others[0].lineno}: {region.task} is defined twice. Keep one.")
        solution.spans[region.task] = slice(first_line(node) - 1, max(region.stop, node.end_lineno or 0))
    for name in {region.task for region in regions if region.indent}:
        try:
            parse_definition(solution.stub(name))
        except SyntaxError:
            raise InputError(
                f"{path}:{solution.marked(name).start + 1}: without its region {name} is not valid Python. "
                "Put the markers around whole statements."
            ) from None
    return solution


def parse(path: Path, text: str) -> ast.Module:
    try:
        # Some errors, such as a `return` outside a function, are found only by compiling.
        compile(tree := ast.parse(text), path.name, "exec", dont_inherit=True)
        return tree
    except (SyntaxError, ValueError) as error:
        line = getattr(error, "lineno", None) or 1
        raise InputError(f"{path}:{line}: {getattr(error, 'msg', error)}") from None


def find_regions(path: Path, text: str) -> list[tuple[int, int]]:
    """Return the lines of the two markers of each solution in valid Python, counted from 0."""
    markers = {}
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.COMMENT and (marker := MARKER.match(token.string)):
            if token.line[: token.start[1]].strip():
                raise InputError(f"{path}:{token.start[0]}: a marker must stand on a line of its own.")
            markers[token.start[0] - 1] = marker
    return paired(path, markers)


def paired(place: object, markers: dict[int, re.Match[str]]) -> list[tuple[int, int]]:
    """Pair the lines of markers. The groups of each are BEGIN or END, and what it marks."""
    lines = list(markers)
    for at in range(0, len(lines), 2):
        if (words := [markers[line][1].upper() for line in lines[at : at + 2]]) != ["BEGIN", "END"]:
            what = markers[lines[at]][2].upper()
            fault = (
                f"has no # BEGIN {what} before it"
                if words[0] == "END"
                else f"is not closed by an # END {what}"
            )
            raise InputError(f"{place}:{lines[at] + 1}: this # {words[0]} {what} {fault}.")
    return list(zip(lines[::2], lines[1::2], strict=True))


def _region(
    path: Path, tree: ast.Module, lines: list[str], split: frozenset[str], start: int, end: int
) -> Region:
    code = [line for line in lines[start:end] if line.strip() and not line.lstrip().startswith("#")]
    if not code:
        raise InputError(f"{path}:{start + 1}: this region holds no code. Put the solution inside it.")
    touched = _touched(tree.body, start, end)
    if all(start < first_line(node) and (node.end_lineno or 0) <= end for node in touched):
        # Whole statements, such as a variable's. The last name that they make is the answer.
        made = names_made(touched)
        return Region(([name for name in made if name[0] != "_"] or made or [""])[-1], start, end + 1, "")
    if not (holder := _holder(tree.body, start, end)):
        raise InputError(
            f"{path}:{start + 1}: this region must be inside one top-level function or class, "
            "or hold whole top-level statements."
        )
    name = holder.name
    if name in split:
        if not isinstance(holder, ast.ClassDef) or not (method := _holder(holder.body, start, end)):
            raise InputError(f"{path}:{start + 1}: this region is not inside one method of {name}.")
        name += f".{method.name}"
    return Region(name, start, end + 1, code[0][: -len(code[0].lstrip())])


def _touched(body: list[ast.stmt], start: int, end: int) -> list[ast.stmt]:
    # A comment is no part of a statement's extent, so the region's last statement decides.
    return [node for node in body if first_line(node) <= end and start < (node.end_lineno or 0)]


def _holder(body: list[ast.stmt], start: int, end: int) -> DefinitionNode | None:
    touched = _touched(body, start, end)
    is_inside = len(touched) == 1 and start >= touched[0].lineno
    return touched[0] if is_inside and isinstance(touched[0], DefinitionNode) else None
