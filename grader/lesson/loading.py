"""Loading a lesson, and refusing a lesson.toml that does not fit its solutions."""

import re
from pathlib import Path

import msgspec

from ..errors import InputError
from .manifest import DEFAULT_LESSON, FORMAT, Lesson, Manifest
from .parts import cut
from .reading import read_table, read_text, read_toml, suggestion, where


def load_lesson(folder: Path | None = None, part: str | None = None) -> Lesson:
    """`part` is the name of one of the lesson's parts, or the path of a file that describes one."""
    root = (folder or DEFAULT_LESSON).resolve()
    path = root / "lesson.toml"
    if not path.is_file():
        advice = "Give the lesson's folder." if root.is_file() else "`grader new DIR` starts a lesson."
        raise InputError(f"{root} holds no lesson.toml. {advice}")
    table = read_toml(path)
    if (found := table.get("format", FORMAT)) != FORMAT:
        raise InputError(
            f"{where(path, 'format')}: this grader reads `format = {FORMAT}` only, not {found!r}."
        )
    whole = Lesson(root=root, **msgspec.structs.asdict(read_table(path, table, Manifest)))
    whole.all_tasks = whole.tasks
    whole.all_given = [*whole.given, *(name for item in whole.parts.values() for name in item.given)]
    for item in whole.explanations:
        item.manual_points = item.manual_points or whole.explanation_points
    _check_tasks(whole)
    _check_explanations(whole)
    _check_given(whole)
    return cut(whole, part or "")


def _require_defined(lesson: Lesson, id: str, pattern: str, place: str) -> None:
    """Require that a line of the id's module starts with `pattern`, with the name as its group."""
    module, _, name = id.partition(".")
    # Listed, not opened: some file systems would open Cells.py for cells.py.
    folder = lesson.root / "solutions"
    modules = {
        path.relative_to(folder).as_posix()[:-3]: path
        for path in lesson.files("solutions")
        if path.suffix == ".py"
    }
    if module not in modules:
        raise InputError(
            f"{lesson.where(place)}: there is no solutions/{module}.py.{suggestion(module, modules)}"
        )
    text, (owner, _, method) = read_text(modules[module]), name.partition(".")
    for word, form in [(owner, pattern), *([(method, r"^[ \t]+def\s+(\w+)")] if method else [])]:
        if word not in (names := re.findall(form, text, re.MULTILINE)) and not _is_assigned(word, text):
            raise InputError(
                f"{lesson.where(place)}: solutions/{module}.py does not define {name}."
                + suggestion(word, names)
            )


def _is_assigned(name: str, text: str) -> bool:
    return bool(re.search(rf"^(\w+\s*[,=]\s*)*{name}\s*[,:=]", text, re.MULTILINE))


def _check_tasks(lesson: Lesson) -> None:
    definition = r"^(?:def|class)\s+(\w+)"
    for index, task in enumerate(lesson.tasks):
        place = f"tasks[{index}]"
        if any(other.name == task.name for other in lesson.tasks[:index]):
            raise InputError(
                f"{lesson.where(f'{place}.id')}: two tasks are named {task.name}, "
                "and a notebook has one namespace."
            )
        if any(
            task.owner == other.owner and task.owner in (task.name, other.name)
            for other in lesson.tasks[:index]
        ):
            raise InputError(
                f"{lesson.where(f'{place}.id')}: either {task.owner} is a task, or its methods are. Not both."
            )
        if task.name.lower() == "outline":
            raise InputError(
                f"{lesson.where(f'{place}.id')}: the release uses the name outline. Choose another."
            )
        if task.module not in lesson.notebook_modules:
            _require_defined(lesson, task.id, definition, f"{place}.id")
        for need in task.needs:
            # It may be one that is left out.
            _require_defined(lesson, need, definition, f"{place}.needs")
            if any(other.id == need for other in lesson.tasks[index:]):
                raise InputError(f"{lesson.where(f'{place}.needs')}: {need} is not an earlier task.")


def _check_explanations(lesson: Lesson) -> None:
    for index, explanation in enumerate(lesson.explanations):
        place = f"explanations[{index}].id"
        if explanation.module not in lesson.notebook_modules:
            _require_defined(lesson, explanation.id, r"^(\w+)\s*[:=]", place)
        if any(other.name == explanation.name for other in lesson.explanations[:index]):
            raise InputError(f"{lesson.where(place)}: two explanations are named {explanation.name}.")


def _check_given(lesson: Lesson) -> None:
    places = {"given": lesson.given, "notebooks": lesson.notebooks} | {
        f"parts.{name}.given": p.given for name, p in lesson.parts.items()
    }
    for place, name in ((place, name) for place, names in places.items() for name in names):
        if ".." in Path(name).parts or Path(name).is_absolute() or not lesson.files(f"solutions/{name}"):
            raise InputError(f"{lesson.where(place)}: there is no {name} in solutions/.")
    given = lesson.files("solutions/__init__.py", *(f"solutions/{name}" for name in lesson.all_given))
    for module in lesson.modules:
        if lesson.root / "solutions" / f"{module}.py" in given:
            raise InputError(
                f"{lesson.where('given')}: {module}.py has tasks, so it cannot be given: "
                "its solutions would go out."
            )
