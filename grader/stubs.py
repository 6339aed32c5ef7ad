"""Stubs: the solutions with their marked regions cut out."""

import ast
import io
import re
import tokenize
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from .errors import InputError
from .lesson import Lesson, read_text

BEGIN, END = "# BEGIN SOLUTION", "# END SOLUTION"
_MARKER = re.compile(r"#+\s*(begin|end)[\s_-]*solutions?\b", re.IGNORECASE)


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


def read_solutions(lesson: Lesson) -> dict[str, Solution]:
    """Read every module with tasks, and refuse anything that would hand a solution out."""
    given = lesson.given_files()
    for path in lesson.files("solutions"):
        is_module = path.parent == lesson.root / "solutions" and path.stem in lesson.modules
        if path.suffix == ".py" and not is_module and path not in given:
            raise InputError(
                f"{path}:1: lesson.toml lists neither a task in this file nor the file as `given`."
            )
        if path.suffix == ".py" and path in given and (found := _markers(path, read_text(path))):
            raise InputError(
                f"{path}:{found[0][0] + 1}: a given file goes out whole, so it cannot hold a solution."
            )
    return {module: _read(lesson, module) for module in lesson.modules}


def stub_files(lesson: Lesson) -> dict[str, bytes]:
    """Return the students' `exercises` package, by path within it."""
    files = {
        path.relative_to(lesson.root / "solutions").as_posix(): path.read_bytes()
        for path in lesson.given_files()
    }
    return files | {
        f"{name}.py": solution.source().encode() for name, solution in read_solutions(lesson).items()
    }


def stale_stubs(lesson: Lesson) -> list[str]:
    """Return the files in exercises/ that differ from what the solutions give."""
    folder = lesson.root / "exercises"
    present = {path.relative_to(folder).as_posix(): path.read_bytes() for path in lesson.files("exercises")}
    wanted = stub_files(lesson)
    return sorted(
        name
        for name in {*present, *wanted}
        if present.get(name, b"?").splitlines() != wanted.get(name, b"").splitlines()
    )


def _read(lesson: Lesson, module: str) -> Solution:
    path = lesson.root / "solutions" / f"{module}.py"
    text = read_text(path)
    markers = _markers(path, text)
    tree = ast.parse(text)
    names = [task.name for task in lesson.tasks if task.module == module]
    nodes = {
        node.name: node
        for node in tree.body
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in names
    }
    lines = io.StringIO(text).readlines()
    regions, spans = [], {}
    for name in names:
        if name not in nodes:
            raise InputError(
                f"{path}:1: lesson.toml lists the task {name}, but this file does not define it."
            )
    for start, end in _pairs(path, markers):
        # A comment is no part of a definition's extent, so the region's last statement decides.
        owner = next((node for node in nodes.values() if node.lineno <= start < (node.end_lineno or 0)), None)
        following = next((node for node in tree.body if node.lineno > start), None)
        if owner is None or (following and following.lineno <= end):
            raise InputError(
                f"{path}:{start + 1}: this region is not inside one task that lesson.toml lists."
            )
        regions.append(Region(owner.name, start, end + 1, lines[start].partition("#")[0]))
    for name, node in nodes.items():
        stops = [region.stop for region in regions if region.task == name]
        if not stops:
            raise InputError(
                f"{path}:{node.lineno}: {name} has no {BEGIN} line, so its solution would go out."
            )
        first = min(item.lineno for item in [node, *node.decorator_list])
        spans[name] = slice(first - 1, max(*stops, node.end_lineno or 0))
    solution = Solution(module, lines, regions, spans, tree)
    for region in regions:
        try:
            ast.parse(solution.source(keep=set(names) - {region.task}))
        except SyntaxError:
            raise InputError(
                f"{path}:{region.start + 1}: without this region the file is not valid Python. "
                "Indent the markers like the code, around whole statements."
            ) from None
    return solution


def _markers(path: Path, text: str) -> list[tuple[int, str]]:
    try:
        ast.parse(text)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path}:{getattr(error, 'lineno', 1)}: {getattr(error, 'msg', error)}") from None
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
