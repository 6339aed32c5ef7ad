"""What of solutions/ is handed out, given the tasks that lesson.toml lists.

A task left out is *supplied*, as working code, if a listed one builds on it, and otherwise *dropped*.
A task of another part is *carried* instead of supplied: it goes out as a stub, for students' own answers.
"""

import ast
import copy
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from ..errors import InputError
from .manifest import Lesson, Task
from .notebooks import as_solution
from .reading import read_text
from .solutions import BEGIN, Solution, find_markers, first_line, parse, read_module
from .uses import Import, Name, Uses, binds, is_main_block


@dataclass
class Selection:
    # The modules that go out, in the order of work. Only listed and carried tasks still have regions in them.
    solutions: dict[str, Solution]
    # Every module with a marked region, as it is written.
    written: dict[str, Solution]
    # The ids of the tasks that are left out.
    supplied: list[str]
    dropped: list[str]
    carried: list[str]
    # Those of the dropped tasks that belong to other parts.
    elsewhere: list[str]
    uses: Uses
    # The dropped tasks, and every name that goes with them.
    gone: set[Name]

    @property
    def left_out(self) -> list[str]:
        return [*self.supplied, *self.dropped, *self.carried]

    def leaves_out(self, task_id: str) -> bool:
        """A class none of whose methods is listed reads as one task, which takes its methods with it."""
        return not {task_id, task_id.rpartition(".")[0]}.isdisjoint(self.left_out)

    def solution_lines(self, task_id: str) -> list[str]:
        module, name = _split(task_id)
        written = self.written[module]
        return [line for r in written.regions if r.task == name for line in written.lines[r.start : r.stop]]

    def lacks(self, module: str, source: str) -> bool:
        """Tell whether another version of a module uses something that is not handed out."""
        # Most answers can be cleared without being parsed.
        new = set(source.splitlines(keepends=True)) - set(self.solutions[module].lines)
        words = set(re.findall(r"\w+", "".join(new)))
        telling = {name if home in self.solutions else home for home, name in self.gone}
        body = ast.parse(source).body if words & telling else []
        own = {(module, name) for node in body for name in binds(node)}
        return any((self.uses.read_by(module, node) - own) & self.gone for node in body)


def select(lesson: Lesson) -> Selection:
    """Read solutions/, and refuse anything that would hand out the solution of a listed task."""
    if lesson.notebooks:
        return _select_notebooks(lesson)
    written = _read_written(lesson)
    helpers = list(map(_split, lesson.helpers))
    tasks = [(module, name) for module, solution in written.items() for name in solution.spans]
    uses = _uses(tuple((module, solution.tree) for module, solution in written.items()), tuple(tasks))
    listed = [_split(task.id) for task in lesson.tasks]
    needed: set[Name] = set()
    homes = {*lesson.modules, *(module for module, _ in helpers)}
    modules = lesson.modules
    supply = set(lesson.parts[lesson.part].supply) if lesson.part else set()
    others = {task.id for task in lesson.other_tasks if not supply & task.names}
    order = [_split(task.id) for task in lesson.all_tasks]
    reached = {task.id: uses.reach(map(_split, [task.id, *task.needs])) for task in lesson.all_tasks}
    # Backwards, since the tests of a carried task may need an earlier one.
    for name, task in zip(order[::-1], lesson.all_tasks[::-1], strict=True):
        if name in listed or (task.id in others and name in needed):
            needed |= uses.reach(reached[task.id], whole_classes=True)
    for index, task in enumerate(lesson.all_tasks):
        if order[index] in needed:
            _check_listed(lesson, written, task)
            if later := next((name for name in order[index + 1 :] if name in reached[task.id]), None):
                _refuse_later(lesson, written[task.module], task.name, later)
        if order[index] in listed:
            at = modules.index(task.module)
            modules[at:at] = sorted({module for module, _ in reached[task.id]} - set(modules))
    needed |= uses.reach(helpers, whole_classes=True)
    modules[:0] = sorted({module for module, _ in needed} - set(modules))

    # A module with no listed task holds only what the listed ones need.
    unwanted = {(m, name.partition(".")[0]) for m, name in tasks if (m, name) not in needed}
    unwanted |= {(module, "") for module in written if module not in modules}
    for module, solution in written.items():
        if module not in homes:
            own = (
                node for node in solution.tree.body if module not in modules or not isinstance(node, Import)
            )
            unwanted |= {(module, name) for node in own for name in binds(node)} - needed
    everything = {(m, name) for m, item in written.items() for node in item.tree.body for name in binds(node)}
    gone = unwanted | {name for name in everything if unwanted and uses.reach([name]) & unwanted}

    left_out = [".".join(name) for name in tasks if name not in listed + helpers]
    built_on = [task_id for task_id in left_out if _split(task_id) in needed]
    selection = Selection(
        solutions={module: written[module] for module in modules},
        written=written,
        supplied=[task_id for task_id in built_on if task_id not in others],
        dropped=[task_id for task_id in left_out if task_id not in built_on],
        carried=[task_id for task_id in built_on if task_id in others],
        elsewhere=[task.id for task in lesson.other_tasks if task.id not in built_on],
        uses=uses,
        gone=gone,
    )
    if selection.carried and not lesson.part:
        raise InputError(
            f"{lesson.where_task(selection.carried[0])}: the default part builds on this task, "
            "so it cannot be in a separate part."
        )
    _check_given(lesson, selection)
    # Where other parts keep to modules of their own, there is nothing to cut out of this one's.
    is_whole = all(module in homes for module in modules) and not any(
        module in modules for module, _ in [*gone, *map(_split, left_out)]
    )
    for module in [] if is_whole else modules:
        text = _trimmed(written[module], selection, has_tasks=module in homes)
        selection.solutions[module] = _read(lesson, _path(lesson, module), text)
    for task in lesson.all_tasks:
        if task.planted and task.id not in [*selection.supplied, *selection.dropped]:
            solution = selection.solutions[task.module]
            try:
                selection.solutions[task.module] = solution.with_fault(task.name, task.planted)
            except ValueError as cause:
                raise InputError(f"{lesson.where_task(task.id, 'planted')}: {cause}.") from None
    return selection


def _select_notebooks(lesson: Lesson) -> Selection:
    """A notebook goes out whole. An answer that is no task is still the student's to write."""
    written = {
        module: as_solution(
            lesson.root / "solutions" / lesson.label_of(module),
            module,
            {task.cell: task.name for task in lesson.all_tasks if task.module == module},
        )
        for module in lesson.notebook_modules
    }
    for task in lesson.all_tasks:
        if task.module not in written or task.name not in written[task.module].spans:
            raise InputError(
                f"{lesson.where_task(task.id)}: `cell` must be the id of an answer's cell in its notebook."
            )
    selection = Selection(written, written, [], [], [], [], Uses({}), set())
    _check_given(lesson, selection)
    return selection


@lru_cache(maxsize=8)
def _uses(trees: tuple[tuple[str, ast.Module], ...], tasks: tuple[Name, ...]) -> Uses:
    """A module that has not changed has the same tree as before, as `read_module` remembers it."""
    return Uses(dict(trees), tasks)


def _split(task_id: str) -> Name:
    module, _, name = task_id.partition(".")
    return module, name


def _path(lesson: Lesson, module: str) -> Path:
    return lesson.root / "solutions" / f"{module}.py"


def _read(lesson: Lesson, path: Path, text: str) -> Solution:
    module = path.relative_to(lesson.root / "solutions").as_posix().removesuffix(".py")
    methods = (task for task in lesson.all_tasks if task.module == module and task.owner != task.name)
    solution = read_module(path, text, frozenset(task.owner for task in methods), module)
    solution = replace(solution, helpers=["", *(n for m, n in map(_split, lesson.helpers) if m == module)])
    if (starter := lesson.root / "starter" / f"{module}.py").is_file():
        parse(starter, text := read_text(starter))
        solution.starter = text
    return solution


def _read_written(lesson: Lesson) -> dict[str, Solution]:
    written = {}
    given = lesson.files("solutions/__init__.py", *(f"solutions/{name}" for name in lesson.all_given))
    modules = {task.module for task in lesson.all_tasks}
    for path in lesson.files("solutions"):
        if path.suffix == ".py" and path not in given:
            solution = _read(lesson, path, read_text(path))
            if not (solution.regions or solution.module in modules):
                raise InputError(
                    f"{path}:1: lesson.toml lists neither a task in this file nor the file as `given`."
                )
            written[solution.module] = solution
    return written


def _check_listed(lesson: Lesson, written: dict[str, Solution], task: Task) -> None:
    solution = written[task.module]
    if task.name not in solution.spans:
        line = next((node.lineno for node in solution.definitions(task.name)), 1)
        raise InputError(
            f"{_path(lesson, task.module)}:{line}: {task.name} has no {BEGIN} line, "
            "so its solution would go out."
        )
    if not (task.gaps or task.planted or solution.starter is not None) and solution.has_gaps(task.name):
        raise InputError(
            f"{_path(lesson, task.module)}:{solution.marked(task.name).start + 1}: {task.name} has code "
            "outside the markers, which would be handed out. If you mean that, give the task `gaps = true` "
            "in lesson.toml. Otherwise mark its whole body after the docstring."
        )
    for module, name in map(_split, task.needs):
        if module not in written or name not in written[module].spans:
            raise InputError(
                f"{lesson.where_task(task.id, 'needs')}: {module}.{name} is no task: it has no markers."
            )


def _refuse_later(lesson: Lesson, solution: Solution, task: str, later: Name) -> None:
    definition = next(node for node in solution.tree.body if task.partition(".")[0] in binds(node))
    definition = next(iter(solution.definitions(task)), definition)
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
        text, home = read_text(path), path.relative_to(lesson.root / "solutions").as_posix()
        tree = parse(path, text)
        if "solution" in text.lower() and (found := find_markers(path, text)):
            raise InputError(
                f"{path}:{found[0][0] + 1}: a given file goes out whole, so it cannot hold a solution."
            )
        for node in ast.walk(tree) if selection.gone else []:
            if isinstance(node, Import):
                for alias in node.names:
                    if selection.uses.target(node, alias, home) in selection.gone:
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
            shorter.names = [alias for alias in node.names if uses.target(node, alias, module) not in gone]
            if not shorter.names:
                _remove(lines, span)
            elif shorter.names != node.names:
                lines[span] = [ast.unparse(shorter) + "\n"] + [""] * (span.stop - span.start - 1)
        elif (is_main_block(node) and not has_tasks) or gone & (
            uses.read_by(module, node) | {(module, name) for name in binds(node)}
        ):
            around = (r for r in solution.regions if not r.indent and r.start < node.lineno <= r.stop)
            _remove(lines, next((slice(region.start, region.stop) for region in around), span))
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
