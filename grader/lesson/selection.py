"""What of solutions/ is handed out, given the tasks that lesson.toml lists.

A task left out is *supplied*, as working code, if a listed one builds on it, and otherwise *dropped*.
A task of another part is *carried* instead of supplied: it goes out as a stub, for students' own answers.
"""

import ast
import copy
import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from ..errors import InputError
from .manifest import Lesson, Task
from .notebooks import as_solution
from .reading import read_text
from .solutions import BEGIN, Solution, find_regions, first_line, parse, read_module
from .uses import Import, Name, Uses, binds, is_main_block


@dataclass
class Selection:
    # The modules that go out, in the order of work. Only listed and carried tasks still have regions in them.
    solutions: dict[str, Solution]
    # Every module with a marked region, as it is written.
    written: dict[str, Solution]
    uses: Uses
    # The ids of the tasks that are left out.
    supplied: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    carried: list[str] = field(default_factory=list)
    # Those of the dropped tasks that belong to other parts.
    elsewhere: list[str] = field(default_factory=list)
    # The dropped tasks, and every name that goes with them.
    gone: set[Name] = field(default_factory=set)

    @property
    def left_out(self) -> list[str]:
        return [*self.supplied, *self.dropped, *self.carried]

    def leaves_out(self, task_id: str) -> bool:
        """A class none of whose methods is listed reads as one task, which takes its methods with it."""
        return not {task_id, task_id.rpartition(".")[0]}.isdisjoint(self.left_out)

    def solution_lines(self, task_id: str) -> list[str]:
        module, name = _split(task_id)
        written = self.written[module]
        return [line for r in written.regions_of(name) for line in written.lines[r.start : r.stop]]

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
    selection = _select_notebooks(lesson) if lesson.notebooks else _select_modules(lesson)
    _check_given(lesson, selection)
    return selection


def _select_notebooks(lesson: Lesson) -> Selection:
    """A notebook goes out whole. An answer that is no task is still the student's to write."""
    written = {}
    for module in lesson.notebook_modules:
        names = {task.cell: task.name for task in lesson.all_tasks if task.module == module}
        written[module] = as_solution(lesson.path_of(module), module, names)
    for task in lesson.all_tasks:
        if task.module not in written or task.name not in written[task.module].spans:
            raise InputError(
                f"{lesson.where_task(task.id)}: `cell` must be the id of an answer's cell in its notebook."
            )
    return Selection(written, written, Uses({}))


def _select_modules(lesson: Lesson) -> Selection:
    written = _read_written(lesson)
    tasks = [(module, name) for module, solution in written.items() for name in solution.spans]
    uses = _uses(tuple((module, solution.tree) for module, solution in written.items()), tuple(tasks))
    supply = set(lesson.parts[lesson.part].supply) if lesson.part else set()
    others = {task.id for task in lesson.other_tasks if not supply & task.names}
    needed, modules = _needed(lesson, written, uses, others)
    own = [*(task.id for task in lesson.tasks), *lesson.helpers]
    homes = {_split(id)[0] for id in own}

    selection = Selection({module: written[module] for module in modules}, written, uses)
    for name in (name for name in tasks if ".".join(name) not in own):
        built_on = selection.carried if ".".join(name) in others else selection.supplied
        (built_on if name in needed else selection.dropped).append(".".join(name))
    selection.elsewhere = [task.id for task in lesson.other_tasks if _split(task.id) not in needed]
    if selection.carried and not lesson.part:
        raise InputError(
            f"{lesson.where_task(selection.carried[0])}: the default part builds on this task, "
            "so it cannot be in a separate part."
        )
    selection.gone = _gone(selection, needed, homes)

    # Where other parts keep to modules of their own, there is nothing to cut out of this one's.
    touched = {module for module, _ in [*selection.gone, *map(_split, selection.left_out)]}
    if not homes.issuperset(modules) or touched.intersection(modules):
        for module in modules:
            selection.solutions[module] = _read(lesson, module, _trimmed(module, selection, module in homes))
    for task in lesson.all_tasks:
        if task.planted and task.id not in [*selection.supplied, *selection.dropped]:
            solution = selection.solutions[task.module]
            try:
                selection.solutions[task.module] = solution.with_fault(task.name, task.planted)
            except ValueError as cause:
                raise InputError(f"{lesson.where_task(task.id, 'planted')}: {cause}.") from None
    return selection


def _needed(
    lesson: Lesson, written: dict[str, Solution], uses: Uses, others: set[str]
) -> tuple[set[Name], list[str]]:
    """Return the names that the part builds on, and their modules in the order of work."""
    listed, needed, modules = {task.id for task in lesson.tasks}, set[Name](), lesson.modules
    order = [_split(task.id) for task in lesson.all_tasks]
    reached = {task.id: uses.reach(map(_split, [task.id, *task.needs])) for task in lesson.all_tasks}
    # Backwards, since the tests of a carried task may need an earlier one.
    for task in reversed(lesson.all_tasks):
        if task.id in listed or (task.id in others and _split(task.id) in needed):
            needed |= uses.reach(reached[task.id], whole_classes=True)
    for index, task in enumerate(lesson.all_tasks):
        if order[index] in needed:
            later = next((name for name in order[index + 1 :] if name in reached[task.id]), None)
            _check_task(lesson, written, task, later)
        if task.id in listed:
            at = modules.index(task.module)
            modules[at:at] = sorted({module for module, _ in reached[task.id]} - set(modules))
    needed |= uses.reach(map(_split, lesson.helpers), whole_classes=True)
    return needed, sorted({module for module, _ in needed} - set(modules)) + modules


def _gone(selection: Selection, needed: set[Name], homes: set[str]) -> set[Name]:
    """Return the names that are not handed out. `homes` are the modules in which students write."""
    unwanted, every = set[Name](), set[Name]()
    for module, solution in selection.written.items():
        unwanted |= {(module, n.partition(".")[0]) for n in solution.spans if (module, n) not in needed}
        if module not in selection.solutions:
            unwanted.add((module, ""))
        for node in solution.tree.body:
            every |= (made := {(module, name) for name in binds(node)})
            # A module with no listed task holds only its imports, and what the listed tasks need.
            if module not in homes and not (module in selection.solutions and isinstance(node, Import)):
                unwanted |= made - needed
    return unwanted | {name for name in every if unwanted and selection.uses.reach([name]) & unwanted}


@lru_cache(maxsize=8)
def _uses(trees: tuple[tuple[str, ast.Module], ...], tasks: tuple[Name, ...]) -> Uses:
    """A module that has not changed has the same tree as before, as `read_module` remembers it."""
    return Uses(dict(trees), tasks)


def _split(task_id: str) -> Name:
    module, _, name = task_id.partition(".")
    return module, name


def _read(lesson: Lesson, module: str, text: str) -> Solution:
    methods = (task for task in lesson.all_tasks if task.module == module and task.owner != task.name)
    solution = read_module(lesson.path_of(module), text, frozenset(task.owner for task in methods), module)
    solution = replace(solution, helpers=["", *(n for m, n in map(_split, lesson.helpers) if m == module)])
    if (starter := lesson.root / "starter" / f"{module}.py").is_file():
        solution.starter = read_text(starter)
        parse(starter, solution.starter)
    return solution


def _read_written(lesson: Lesson) -> dict[str, Solution]:
    written, given = {}, lesson.given_files(of_all_parts=True)
    for module, path in lesson.python_modules().items():
        if f"{module}.py" not in given:
            written[module] = _read(lesson, module, read_text(path))
            if not written[module].regions and all(task.module != module for task in lesson.all_tasks):
                raise InputError(
                    f"{path}:1: lesson.toml lists neither a task in this file nor the file as `given`."
                )
    return written


def _check_task(lesson: Lesson, written: dict[str, Solution], task: Task, later: Name | None) -> None:
    """`later` is a task that it builds on, though that is listed after it."""
    solution, path = written[task.module], lesson.path_of(task.module)
    if task.name not in solution.spans:
        line = next((node.lineno for node in solution.definitions(task.name)), 1)
        raise InputError(f"{path}:{line}: {task.name} has no {BEGIN} line, so its solution would go out.")
    if not (task.gaps or task.planted or solution.starter is not None) and solution.has_gaps(task.name):
        raise InputError(
            f"{path}:{solution.marked(task.name).start + 1}: {task.name} has code outside the markers, "
            "which would be handed out. If you mean that, give the task `gaps = true` in lesson.toml. "
            "Otherwise mark its whole body after the docstring."
        )
    for need in task.needs:
        if (module := _split(need)[0]) not in written or _split(need)[1] not in written[module].spans:
            raise InputError(f"{lesson.where_task(task.id, 'needs')}: {need} is no task: it has no markers.")
    if later:
        owners = (node for node in solution.tree.body if task.owner in binds(node))
        own, (module, name) = next(iter(solution.definitions(task.name) or owners)), later
        calls = (node for node in ast.walk(own) if isinstance(node, ast.Name) and node.id == name)
        raise InputError(
            f"{path}:{next(calls, own).lineno}: {task.name} builds on {module}.{name}, which comes later in "
            "lesson.toml. Only an earlier task can be stood in for, so list that one first."
        )


def _check_given(lesson: Lesson, selection: Selection) -> None:
    for name, path in lesson.given_files().items():
        if path.suffix != ".py":
            continue
        tree = parse(path, text := read_text(path))
        for start, _ in find_regions(path, text) if "solution" in text.lower() else []:
            raise InputError(
                f"{path}:{start + 1}: a given file goes out whole, so it cannot hold a solution."
            )
        for node in (node for node in ast.walk(tree) if isinstance(node, Import)) if selection.gone else []:
            for alias in node.names:
                if selection.uses.target(node, alias, name) in selection.gone:
                    raise InputError(
                        f"{path}:{node.lineno}: this imports {alias.name}, which lesson.toml leaves out. "
                        "List that task again, or take the import out."
                    )


def _trimmed(module: str, selection: Selection, has_tasks: bool) -> str:
    """Return a module without what is gone, and without the markers of supplied tasks."""
    solution, uses, gone = selection.written[module], selection.uses, selection.gone
    lines = list(solution.lines)
    for region in solution.regions:
        if f"{module}.{region.task}" in selection.supplied:
            lines[region.start] = lines[region.stop - 1] = ""
    for node in solution.tree.body:
        span = solution.spans.get(getattr(node, "name", ""), slice(first_line(node) - 1, node.end_lineno))
        made = {(module, name) for name in binds(node)}
        if isinstance(node, Import):
            shorter = copy.copy(node)
            shorter.names = [alias for alias in node.names if uses.target(node, alias, module) not in gone]
            if not shorter.names:
                _remove(lines, span)
            elif shorter.names != node.names:
                lines[span] = [ast.unparse(shorter) + "\n"] + [""] * (span.stop - span.start - 1)
        elif (is_main_block(node) and not has_tasks) or gone & (uses.read_by(module, node) | made):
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
