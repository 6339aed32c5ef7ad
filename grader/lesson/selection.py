"""What of solutions/ is handed out, given the tasks that lesson.toml lists.

A task left out is *supplied*, as working code, if a listed one builds on it, and otherwise *dropped*.
"""

import ast
import copy
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from .manifest import Lesson, read_text
from .solutions import BEGIN, Solution, find_markers, first_line, parse, read_module
from .uses import Import, Name, Uses, binds, is_main_block


@dataclass
class Selection:
    # The modules that go out, in the order of work. Only listed tasks still have regions in them.
    solutions: dict[str, Solution]
    # Every module with a marked region, as it is written.
    written: dict[str, Solution]
    # The ids of the tasks that are left out.
    supplied: list[str]
    dropped: list[str]
    uses: Uses
    # The dropped tasks, and every name that goes with them.
    gone: set[Name]

    @property
    def left_out(self) -> list[str]:
        return [*self.supplied, *self.dropped]

    def solution_lines(self, task_id: str) -> list[str]:
        module, name = _split(task_id)
        written = self.written[module]
        return [line for r in written.regions if r.task == name for line in written.lines[r.start : r.stop]]

    def lacks(self, module: str, source: str) -> bool:
        """Tell whether another version of a module uses something that is not handed out."""
        # Most answers can be cleared without being parsed.
        new = set(source.splitlines(keepends=True)) - set(self.solutions[module].lines)
        words = set(re.findall(r"\w+", "".join(new)))
        body = ast.parse(source).body if any((name or home) in words for home, name in self.gone) else []
        own = {(module, name) for node in body for name in binds(node)}
        return any((self.uses.read_by(module, node) - own) & self.gone for node in body)


def select(lesson: Lesson) -> Selection:
    """Read solutions/, and refuse anything that would hand out the solution of a listed task."""
    written = _read_written(lesson)
    uses = Uses({module: solution.tree for module, solution in written.items()})
    tasks = [(module, name) for module, solution in written.items() for name in solution.spans]
    listed = [_split(task.id) for task in lesson.tasks]
    needed: set[Name] = set()
    modules = lesson.modules
    for index, task in enumerate(lesson.tasks):
        _check_listed(lesson, written, index)
        reached = uses.reach(map(_split, [task.id, *task.needs]))
        if later := next((name for name in listed[index + 1 :] if name in reached), None):
            _refuse_later(lesson, written[task.module], task.name, later)
        needed |= reached
        at = modules.index(task.module)
        modules[at:at] = sorted({module for module, _ in reached} - set(modules))

    # A module with no listed task holds only what the listed ones need.
    unwanted = {name for name in tasks if name not in needed} | {(m, "") for m in written if m not in modules}
    for module, solution in written.items():
        if module not in lesson.modules:
            own = (
                node for node in solution.tree.body if module not in modules or not isinstance(node, Import)
            )
            unwanted |= {(module, name) for node in own for name in binds(node)} - needed
    everything = {(m, name) for m, item in written.items() for node in item.tree.body for name in binds(node)}
    gone = unwanted | {name for name in everything if unwanted and uses.reach([name]) & unwanted}

    left_out = [name for name in tasks if name not in listed]
    selection = Selection(
        solutions={module: written[module] for module in modules},
        written=written,
        supplied=[".".join(name) for name in left_out if name in needed],
        dropped=[".".join(name) for name in left_out if name not in needed],
        uses=uses,
        gone=gone,
    )
    _check_given(lesson, selection)
    for module in modules if left_out else []:
        text = _trimmed(written[module], selection, has_tasks=module in lesson.modules)
        selection.solutions[module] = read_module(_path(lesson, module), text)
    return selection


def _split(task_id: str) -> Name:
    module, _, name = task_id.partition(".")
    return module, name


def _path(lesson: Lesson, module: str) -> Path:
    return lesson.root / "solutions" / f"{module}.py"


def _read_written(lesson: Lesson) -> dict[str, Solution]:
    written, given = {}, lesson.given_files()
    for path in lesson.files("solutions"):
        if path.suffix == ".py" and path not in given:
            solution = read_module(path, read_text(path))
            if path != _path(lesson, path.stem) or not (solution.regions or path.stem in lesson.modules):
                raise InputError(
                    f"{path}:1: lesson.toml lists neither a task in this file nor the file as `given`."
                )
            written[path.stem] = solution
    return written


def _check_listed(lesson: Lesson, written: dict[str, Solution], index: int) -> None:
    task = lesson.tasks[index]
    solution = written[task.module]
    if task.name not in solution.spans:
        line = next((node.lineno for node in solution.definitions(task.name)), 1)
        raise InputError(
            f"{_path(lesson, task.module)}:{line}: {task.name} has no {BEGIN} line, "
            "so its solution would go out."
        )
    for module, name in map(_split, task.needs):
        if module not in written or name not in written[module].spans:
            raise InputError(
                f"{lesson.where(f'tasks[{index}].needs')}: {module}.{name} is no task: it has no markers."
            )


def _refuse_later(lesson: Lesson, solution: Solution, task: str, later: Name) -> None:
    [definition] = solution.definitions(task)
    calls = (node for node in ast.walk(definition) if isinstance(node, ast.Name) and node.id == later[1])
    raise InputError(
        f"{_path(lesson, solution.module)}:{next(calls, definition).lineno}: {task} builds on "
        f"{'.'.join(later)}, which comes later in lesson.toml. Only an earlier task can be stood in for, "
        "so list that one first."
    )


def _check_given(lesson: Lesson, selection: Selection) -> None:
    for path in lesson.given_files():
        if path.suffix != ".py":
            continue
        text, depth = read_text(path), len(path.relative_to(lesson.root / "solutions").parts)
        tree = parse(path, text)
        if "solution" in text.lower() and (found := find_markers(path, text)):
            raise InputError(
                f"{path}:{found[0][0] + 1}: a given file goes out whole, so it cannot hold a solution."
            )
        for node in ast.walk(tree) if selection.gone else []:
            if isinstance(node, Import):
                for alias in node.names:
                    if selection.uses.target(node, alias, depth) in selection.gone:
                        raise InputError(
                            f"{path}:{node.lineno}: this imports {alias.name}, which lesson.toml leaves out. "
                            "List that task again, or take the import out."
                        )


def _trimmed(solution: Solution, selection: Selection, has_tasks: bool) -> str:
    """Return a module without what is gone, and without the markers of supplied tasks."""
    module, uses, gone = solution.module, selection.uses, selection.gone
    lines = list(solution.lines)
    for region in solution.regions:
        if f"{module}.{region.task}" in selection.supplied:
            lines[region.start] = lines[region.stop - 1] = ""
    for node in solution.tree.body:
        span = solution.spans.get(getattr(node, "name", ""), slice(first_line(node) - 1, node.end_lineno))
        if isinstance(node, Import):
            shorter = copy.copy(node)
            shorter.names = [alias for alias in node.names if uses.target(node, alias) not in gone]
            if not shorter.names:
                _remove(lines, span)
            elif shorter.names != node.names:
                lines[span] = [ast.unparse(shorter) + "\n"] + [""] * (span.stop - span.start - 1)
        elif (is_main_block(node) and not has_tasks) or gone & (
            uses.read_by(module, node) | {(module, name) for name in binds(node)}
        ):
            _remove(lines, span)
    return "".join(lines)


def _remove(lines: list[str], span: slice) -> None:
    """Empty a statement's lines, with the comment above it and one of the gaps around it."""
    start, stop = span.start, span.stop
    while start and lines[start - 1].startswith("#"):
        start -= 1
    # An indented comment after the last statement still belongs to the definition.
    while stop < len(lines) and lines[stop][:1] in (" ", "\t") and lines[stop].lstrip().startswith("#"):
        stop += 1
    if not "".join(lines[stop : stop + 1]).strip():
        while start and not lines[start - 1].strip():
            start -= 1
    lines[start:stop] = [""] * (stop - start)
