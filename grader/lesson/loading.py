"""Loading one part of a lesson, and refusing a lesson.toml that does not fit its solutions."""

import ast
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import msgspec

from ..errors import InputError
from .manifest import DEFAULT_LESSON, FORMAT, WORD, Lesson, Manifest, Part, Task
from .reading import read_table, read_text, read_toml, refusal, suggestion
from .selection import select
from .solutions import DefinitionNode, names_made, parse

# Makes the error for a key of one part, wherever that part is written.
_Refuse = Callable[[str, str], InputError]


def load_lesson(folder: Path | None = None, part: str | None = None) -> Lesson:
    """`part` is a part's name or file. The default part has every task but those of separate parts."""
    root = (folder or DEFAULT_LESSON).resolve()
    path = root / "lesson.toml"
    if not path.is_file():
        advice = "Give the lesson's folder." if root.is_file() else "`grader new DIR` starts a lesson."
        raise InputError(f"{root} holds no lesson.toml. {advice}")
    table = read_toml(path)
    if (found := table.get("format", FORMAT)) != FORMAT:
        raise refusal(path, "format", f"this grader reads `format = {FORMAT}` only, not {found!r}.")
    lesson = Lesson(root=root, **msgspec.structs.asdict(read_table(path, table, Manifest)))
    lesson.all_tasks = lesson.tasks
    lesson.all_given = [*lesson.given, *(name for item in lesson.parts.values() for name in item.given)]
    for item in lesson.explanations:
        item.manual_points = item.manual_points or lesson.explanation_points
    _check_names(lesson)
    _check_given(lesson)
    for name, listed in lesson.parts.items():
        _require_word(name, lesson.where(f"parts.{name}"))
        _tasks_of(lesson, listed, _in_manifest(lesson, name), may_lack=True)
    if part:
        _take_part(lesson, part)
    else:
        lesson.tasks = [task for task in lesson.tasks if not lesson.home_of(task)]
        if not lesson.tasks:
            raise InputError(f"Every task is in a separate part. Add --part {' or '.join(lesson.parts)}.")
    # An explanation goes with its module's tasks. A notebook may have nothing else.
    modules = lesson.modules + lesson.notebook_modules * (not part)
    lesson.explanations = [item for item in lesson.explanations if item.module in modules]
    return lesson


def _defined_in(path: Path) -> dict[str, ast.stmt]:
    """Return the statement that makes each top-level name of a module, and each `Class.method`."""
    body = parse(path, read_text(path)).body
    classes = (node for node in body if isinstance(node, ast.ClassDef))
    methods = {
        f"{c.name}.{node.name}": node for c in classes for node in c.body if isinstance(node, DefinitionNode)
    }
    return {name: node for node in body for name in names_made([node])} | methods


def _check_names(lesson: Lesson) -> None:
    # Listed, not opened: some file systems would open Cells.py for cells.py.
    modules, defined_in = lesson.python_modules(), cache(_defined_in)

    def require(id: str, place: str, is_variable: bool = False) -> None:
        module, _, name = id.partition(".")
        if module not in modules:
            raise lesson.refusal(place, f"there is no solutions/{module}.py.{suggestion(module, modules)}")
        made = defined_in(modules[module])
        names = [own for own in made if not (is_variable and isinstance(made[own], DefinitionNode))]
        if name not in names:
            advice = suggestion(name, names)
            raise lesson.refusal(place, f"solutions/{module}.py does not define {name}.{advice}")

    for index, task in enumerate(lesson.tasks):
        place, earlier = f"tasks[{index}].id", lesson.tasks[:index]
        if any(other.name == task.name for other in earlier):
            raise lesson.refusal(place, f"two tasks are named {task.name}, and a notebook has one namespace.")
        if any(task.owner == other.name or task.name == other.owner for other in earlier):
            raise lesson.refusal(place, f"either {task.owner} is a task, or its methods are. Not both.")
        if task.name.lower() == "outline":
            raise lesson.refusal(place, "the release uses the name outline. Choose another.")
        if task.module not in lesson.notebook_modules:
            require(task.id, place)
        for need in task.needs:
            # It may be one that is left out.
            require(need, f"tasks[{index}].needs")
            if any(other.id == need for other in lesson.tasks[index:]):
                raise lesson.refusal(f"tasks[{index}].needs", f"{need} is not an earlier task.")
    for index, item in enumerate(lesson.explanations):
        place = f"explanations[{index}].id"
        if item.module not in lesson.notebook_modules:
            require(item.id, place, is_variable=True)
        if any(other.name == item.name for other in lesson.explanations[:index]):
            raise lesson.refusal(place, f"two explanations are named {item.name}.")


def _check_given(lesson: Lesson) -> None:
    places = {f"parts.{name}.given": part.given for name, part in lesson.parts.items()}
    for place, names in {"given": lesson.given, "notebooks": lesson.notebooks, **places}.items():
        for name in names:
            if ".." in Path(name).parts or Path(name).is_absolute() or not lesson.files(f"solutions/{name}"):
                raise lesson.refusal(place, f"there is no {name} in solutions/.")
    given = lesson.given_files(of_all_parts=True)
    if file := next((f"{module}.py" for module in lesson.modules if f"{module}.py" in given), None):
        raise lesson.refusal("given", f"{file} has tasks, so it cannot be given: its solutions would go out.")


def _in_manifest(lesson: Lesson, name: str) -> _Refuse:
    return lambda key, cause: lesson.refusal(f"parts.{name}.{key}", cause)


def _take_part(lesson: Lesson, choice: str) -> None:
    lesson.part, refuse = choice, _in_manifest(lesson, choice)
    if choice not in lesson.parts:
        lesson.part_file = path = _find_part(lesson, choice)
        lesson.part, refuse = path.stem, partial(refusal, path)
        lesson.parts = lesson.parts | {path.stem: _read_part(lesson, path)}
    part = lesson.parts[lesson.part]
    lesson.title = part.title.strip() or f"{lesson.title}: {lesson.part}"
    lesson.tasks = _tasks_of(lesson, part, refuse, may_lack=not lesson.part_file)
    if not lesson.tasks:
        raise refuse("tasks", "lesson.toml lists none of this part's tasks any more.")
    if unknown := set(part.without) - set(lesson.given):
        raise refuse("without", f"the lesson's `given` has no {min(unknown)!r}.")
    homes = [lesson.parts[home] for home in map(lesson.home_of, lesson.tasks) if home]
    kept = [name for name in lesson.given if name not in part.without]
    lesson.given = list(dict.fromkeys([*kept, *(name for p in [*homes, part] for name in p.given)]))
    carried = select(lesson).carried
    lesson.carried = [task for task in lesson.all_tasks if task.id in carried]


def _find_part(lesson: Lesson, choice: str) -> Path:
    files = {path.stem: path for path in sorted((lesson.root / "parts").glob("*.toml"))}
    if choice in files:
        return files[choice]
    if choice.lower().endswith(".toml"):
        if not (path := Path(choice).expanduser()).is_file():
            raise InputError(f"There is no file {path}.")
        return path.resolve()
    names = lesson.parts | files
    known = f"Its parts are: {', '.join(names)}." if names else "It has no parts."
    raise InputError(
        f"The lesson {lesson.name} has no part {choice!r}.{suggestion(choice.lower(), names)} {known} "
        "For a part of your own, give the path of its .toml file."
    )


def _read_part(lesson: Lesson, path: Path) -> Part:
    _require_word(path.stem, str(path))
    if path.stem in lesson.parts:
        raise InputError(f"{path}: the lesson already has a part {path.stem}. Give the file another name.")
    part = read_table(path, read_toml(path), Part)
    for key in ("separate", "given"):
        if getattr(part, key):
            raise refusal(path, key, f"only a part in lesson.toml can have `{key}`.")
    return part


def _require_word(name: str, place: str) -> None:
    if not re.match(WORD, name):
        raise InputError(f"{place}: a part's name has letters, digits, - and _ only, unlike {name!r}.")


def _tasks_of(lesson: Lesson, part: Part, refuse: _Refuse, may_lack: bool) -> list[Task]:
    """Return a part's tasks with its points, in the lesson's order."""

    def named(key: str, names: list[str], among: list[Task]) -> list[Task]:
        known = {word for task in among for word in task.names}
        for name in names:
            # An instructor who deletes a task from lesson.toml need not look for it in the parts there.
            if name not in known and not (may_lack and _is_left_out(lesson, name)):
                owner = "the lesson" if among is lesson.all_tasks else "this part"
                raise refuse(key, f"{owner} has no task or module {name!r}.{suggestion(name, known)}")
        return [task for task in among if task.names & set(names)]

    tasks = named("tasks", part.tasks, lesson.all_tasks)
    named("supply", part.supply, lesson.all_tasks)
    points = {task.id: task.points for task in tasks}
    for name, worth in part.points.items():
        points |= {task.id: worth for task in named("points", [name], tasks)}
    if part.total and points and min((points := _scaled(points, part.total)).values()) < 0.01:
        raise refuse("total", "at this total a task would be worth nothing.")
    hints = {task.id: texts for name, texts in part.hints.items() for task in named("hints", [name], tasks)}
    return [msgspec.structs.replace(t, points=points[t.id], hints=hints.get(t.id, t.hints)) for t in tasks]


def _is_left_out(lesson: Lesson, name: str) -> bool:
    """Tell whether solutions/ has a module or a definition of this name that lesson.toml does not list."""
    if any(name in task.names for task in lesson.all_tasks):
        return False
    modules = lesson.python_modules()
    ids = (f"{module}.{own}" for module, path in modules.items() for own in _defined_in(path))
    return name in modules or any(name in (id, id.partition(".")[2]) for id in ids)


def _scaled(points: dict[str, float], total: float) -> dict[str, float]:
    """Scale to hundredths that add up to `total`. What rounding leaves goes to the largest remainders."""
    hundredths = round(total * 100)
    exact = {id: worth * hundredths / sum(points.values()) for id, worth in points.items()}
    spare = hundredths - sum(map(int, exact.values()))
    raised = sorted(exact, key=lambda id: -(exact[id] % 1))[:spare]
    return {id: (int(share) + (id in raised)) / 100 for id, share in exact.items()}
