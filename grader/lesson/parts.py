"""Cutting a lesson down to one of its parts."""

import re
from pathlib import Path

import msgspec

from ..errors import InputError
from .manifest import WORD, Lesson, Part, Task
from .reading import read_table, read_text, read_toml, suggestion, where
from .selection import select


def cut(whole: Lesson, choice: str) -> Lesson:
    """Return the part that `--part` names. Without one, that is every task but those of separate parts."""
    for name, listed in whole.parts.items():
        _require_name(name, whole.where(f"parts.{name}"))
        _tasks_of(whole, listed, whole.root / "lesson.toml", f"parts.{name}.")
    lesson = msgspec.structs.replace(whole)
    if choice:
        _take_part(lesson, choice)
    else:
        lesson.tasks = [task for task in whole.tasks if not whole.home_of(task)]
        if not lesson.tasks:
            raise InputError(f"Every task is in a separate part. Add --part {' or '.join(whole.parts)}.")
    # An explanation goes with its module's tasks. A notebook may have nothing else.
    modules = lesson.modules + whole.notebook_modules * (not choice)
    lesson.explanations = [item for item in whole.explanations if item.module in modules]
    return lesson


def part_names(lesson: Lesson) -> list[str]:
    """Return what `--part` takes by name: the parts in lesson.toml, and the files in parts/."""
    files = (path.stem for path in sorted((lesson.root / "parts").glob("*.toml")))
    return list(dict.fromkeys([*lesson.parts, *files]))


def _take_part(lesson: Lesson, choice: str) -> None:
    if choice in lesson.parts:
        lesson.part, path, place = choice, lesson.root / "lesson.toml", f"parts.{choice}."
    else:
        path, place = _find_file(lesson, choice), ""
        lesson.part, lesson.part_file = path.stem, path
        lesson.parts = lesson.parts | {path.stem: _read_file(lesson, path)}
    part = lesson.parts[lesson.part]
    lesson.title = part.title.strip() or f"{lesson.title}: {lesson.part}"
    lesson.tasks = _tasks_of(lesson, part, path, place)
    if not lesson.tasks:
        raise InputError(
            f"{where(path, place + 'tasks')}: lesson.toml lists none of this part's tasks any more."
        )
    homes = [lesson.parts[home] for home in dict.fromkeys(map(lesson.home_of, lesson.tasks)) if home]
    if unknown := set(part.without) - set(lesson.given):
        raise InputError(f"{where(path, place + 'without')}: the lesson's `given` has no {min(unknown)!r}.")
    kept = [name for name in lesson.given if name not in part.without]
    lesson.given = list(dict.fromkeys([*kept, *(name for p in [*homes, part] for name in p.given)]))
    carried = select(lesson).carried
    lesson.carried = [task for task in lesson.all_tasks if task.id in carried]


def _find_file(lesson: Lesson, choice: str) -> Path:
    names = part_names(lesson)
    if choice in names:
        return lesson.root / "parts" / f"{choice}.toml"
    if choice.lower().endswith(".toml"):
        if not (path := Path(choice).expanduser()).is_file():
            raise InputError(f"There is no file {path}.")
        return path.resolve()
    known = f"Its parts are: {', '.join(names)}." if names else "It has no parts."
    raise InputError(
        f"The lesson {lesson.name} has no part {choice!r}.{suggestion(choice.lower(), names)} {known} "
        "For a part of your own, give the path of its .toml file."
    )


def _read_file(lesson: Lesson, path: Path) -> Part:
    _require_name(path.stem, str(path))
    if path.stem in lesson.parts:
        raise InputError(f"{path}: the lesson already has a part {path.stem}. Give the file another name.")
    part = read_table(path, read_toml(path), Part)
    for key in ("separate", "given"):
        if getattr(part, key):
            raise InputError(f"{where(path, key)}: only a part in lesson.toml can have `{key}`.")
    return part


def _require_name(name: str, place: str) -> None:
    if not re.match(WORD, name):
        raise InputError(f"{place}: a part's name has letters, digits, - and _ only, unlike {name!r}.")


def _tasks_of(lesson: Lesson, part: Part, path: Path, place: str) -> list[Task]:
    """Return a part's tasks with its points, in the lesson's order."""

    def named(key: str, names: list[str], among: list[Task]) -> list[Task]:
        known = {word for task in among for word in task.names}
        unknown = [name for name in names if name not in known]
        # An instructor who deletes a task from lesson.toml need not look for it in the parts there.
        if unknown := [name for name in unknown if not (place and _is_left_out(lesson, name))]:
            owner = "the lesson" if among is lesson.all_tasks else "this part"
            raise InputError(
                f"{where(path, place + key)}: {owner} has no task or module {unknown[0]!r}."
                f"{suggestion(unknown[0], known)}"
            )
        return [task for task in among if task.names & set(names)]

    tasks = named("tasks", part.tasks, lesson.all_tasks)
    named("supply", part.supply, lesson.all_tasks)
    points = {task.id: task.points for task in tasks}
    for name, worth in part.points.items():
        points |= {task.id: worth for task in named("points", [name], tasks)}
    if part.total and points:
        points = _scaled(points, part.total)
        if min(points.values()) < 0.01:
            raise InputError(f"{where(path, place + 'total')}: at this total a task would be worth nothing.")
    hints = {task.id: texts for name, texts in part.hints.items() for task in named("hints", [name], tasks)}
    return [msgspec.structs.replace(t, points=points[t.id], hints=hints.get(t.id, t.hints)) for t in tasks]


def _is_left_out(lesson: Lesson, name: str) -> bool:
    """Tell whether solutions/ has a module or a definition of this name that lesson.toml does not list."""
    if any(name in task.names for task in lesson.all_tasks):
        return False
    modules = {path.stem: path for path in (lesson.root / "solutions").glob("*.py")}
    defines = re.compile(rf"^[ \t]*(def|class) +{re.escape(name.rpartition('.')[2])}\b", re.MULTILINE)
    return name in modules or any(defines.search(read_text(path)) for path in modules.values())


def _scaled(points: dict[str, float], total: float) -> dict[str, float]:
    """Scale to hundredths that add up to `total`. What rounding leaves goes to the largest remainders."""
    hundredths = round(total * 100)
    exact = {id: worth * hundredths / sum(points.values()) for id, worth in points.items()}
    spare = hundredths - sum(map(int, exact.values()))
    raised = sorted(exact, key=lambda id: -(exact[id] % 1))[:spare]
    return {id: (int(share) + (id in raised)) / 100 for id, share in exact.items()}
