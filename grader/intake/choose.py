"""Which of a submission's files are graded, and under what names. docs/reference.md states these rules."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from ..lesson.manifest import module_of_notebook
from . import names, source
from .code import Code, Wanted
from .submission import NOTEBOOK


def _copy_order(code: Code) -> tuple[bool, bool, int]:
    stem, number = names.split_copy(code.name)
    return number > 0, code.module not in (None, stem), -number


def _stubs_left(code: Code) -> int:
    return len(code.tasks - code.started)


# The first rule that tells two rivals apart decides; the lower value wins.
_RULES: list[tuple[str, Callable[[Code], Any]]] = [
    ("it has more tasks started", lambda code: not code.started),
    ("it comes from a later attempt", lambda code: code.found.age),
    ("it has more tasks started", lambda code: -len(code.started)),
    ("it defines tasks", lambda code: not code.tasks),
    ("the other is named as a backup", lambda code: names.is_backup(code.found.path)),
    ("it has fewer stubs left", _stubs_left),
    ("it has the plain name", lambda code: _copy_order(code)[:2]),
    ("it is the later copy", _copy_order),
    ("it lies nearer the top", lambda code: len(code.folder)),
    ("its path sorts first", lambda code: code.found.path),
]


def _rank(code: Code) -> list[Any]:
    return [rule(code) for _, rule in _RULES]


def choose(codes: list[Code], wanted: Wanted, notes: list[str]) -> dict[str, Code]:
    """Return the lesson's modules, the notebooks, other files with tasks (the best first), then helpers."""
    codes = _without_superseded(codes)
    imported = source.import_words(text for code in codes for text in code.texts)
    rivals: dict[str, list[Code]] = {module: [] for module in [*wanted.modules.values(), NOTEBOOK]}
    for code in codes:
        # A helper package may hold a file that only shares its name with one of the lesson's.
        is_packaged = code.folder and code.folder[-1] in imported and code.folder[-1] not in names.PACKAGES
        if code.module and (not is_packaged or code.tasks or "." in code.module):
            rivals[code.module].append(code)
        elif names.is_notebook(code.name) and code.pieces:
            rivals[NOTEBOOK].append(code)
    notebooks = rivals.pop(NOTEBOOK)
    chosen = {module: _pick(group, notes) for module, group in rivals.items() if group}
    chosen |= (
        _own_notebooks(notebooks, chosen, wanted, notes)
        if wanted.notebooks
        else _notebooks(notebooks, imported, notes)
    )

    files = [code for code in codes if names.is_python(code.name) and code not in chosen.values()]
    holders = sorted((code for code in files if not code.module and code.tasks), key=_rank)
    work = [*chosen.values(), *holders]
    homes = {code.home for code in work or files[:1]}
    others: dict[str, list[Code]] = defaultdict(list)
    for code in dict.fromkeys([*holders, *files]):
        name = _name_beside(code, homes, imported)
        if name and wanted.given.get(name) != code.texts[0].strip():
            # part-1.py and part-2.py are no copies of each other if they hold different tasks.
            while others[name] and code.started and code.started.isdisjoint(others[name][0].started):
                name += "_"
            others[name].append(code)
    for name, group in others.items():
        # Of helpers with one name, the one beside the work is the one that it imports.
        chosen[name] = code = _pick([c for c in group if c.folder in homes] or group, notes)
        if code.started:
            notes.append(
                f"{code.found.shown} is none of the lesson's files, but defines tasks. "
                "It counts for those that are not started elsewhere."
            )
    return chosen


def _notebooks(rivals: list[Code], imported: set[str], notes: list[str]) -> dict[str, Code]:
    """Take the best notebook, each other that answers something more, and any that is run as a helper."""
    if not rivals:
        return {}
    best, *rest = sorted(rivals, key=_rank)
    chosen, answered, dropped = {NOTEBOOK: best}, best.started | best.explained, []
    for code in rest:
        stem, label = names.split_copy(code.name)[0], names.printable(code.name)
        is_replaced = code.found.age > best.found.age and stem == names.split_copy(best.name)[0]
        if (more := (code.started | code.explained) - answered) and not is_replaced:
            answered |= more
            notes.append(f"{code.found.shown} is graded too, for {', '.join(sorted(more))}.")
            code.pieces = [(f"{cell} of {label}", text) for cell, text in code.pieces]
            chosen[f"{NOTEBOOK}{len(chosen) + 1}"] = code
        elif stem not in imported:
            dropped.append(code)
        if stem in imported and stem.isidentifier() and code not in chosen.values():
            code.pieces = [(label, "\n".join(code.texts))]
            chosen[stem] = code
    _pick([best, *dropped], notes)
    return chosen


def _own_notebooks(
    rivals: list[Code], scripts: dict[str, Code], wanted: Wanted, notes: list[str]
) -> dict[str, Code]:
    """Take the best copy of each of the lesson's notebooks, or else a script that was made from it."""
    chosen = {}
    for key, (name, _) in wanted.notebooks.items():
        script = scripts.pop(module_of_notebook(name), None)
        if copies := [code for code in rivals if code.notebook == key] or ([script] if script else []):
            chosen[key] = code = _pick(copies, notes)
            ending = f" of {names.printable(code.name)}" * (key != NOTEBOOK and code is not script)
            code.pieces = [(label + ending, text) for label, text in code.pieces]
    return chosen


def _without_superseded(codes: list[Code]) -> list[Code]:
    """Drop an earlier attempt's file once later attempts have all its work, under whatever name."""
    if not any(code.found.age for code in codes):
        return codes

    def is_superseded(code: Code) -> bool:
        later = {task for other in codes if other.found.age < code.found.age for task in other.started}
        return bool(code.tasks and later) and code.started <= later

    return [code for code in codes if not is_superseded(code)]


def _name_beside(code: Code, homes: set[tuple[str, ...]], imported: set[str]) -> str | None:
    """Name a file that is not one of the lesson's own, or return None to leave it out."""
    stem = names.identifier(names.split_copy(code.name)[0])
    if stem.startswith(NOTEBOOK):
        stem += "file"
    # The way down to the file from each folder of work above it, the longest first.
    ways = sorted((code.folder[len(home) :] for home in homes if code.folder[: len(home)] == home), key=len)[
        ::-1
    ]
    packages = [
        way for way in ways if way and way[0] not in names.PACKAGES and all(map(str.isidentifier, way))
    ]
    own = {module.partition(".")[0] for module in code.wanted.modules.values() if "." in module}
    if used := [way for way in packages if way[0] in imported | own]:
        return ".".join([*used[0], stem])
    if code.module or stem == "conftest":
        return None
    if code.tasks:
        return stem
    if () in ways:
        is_test = stem.startswith("test_") and stem not in imported
        return None if is_test or (stem == "__init__" and not code.texts[0].strip()) else stem
    if packages and not names.is_backup(packages[-1]):
        return ".".join([*packages[-1], stem])
    return stem if stem in imported else None


def _pick(rivals: list[Code], notes: list[str]) -> Code:
    if len(rivals) == 1:
        return rivals[0]
    best, *rest = sorted(rivals, key=_rank)
    for other in rest:
        if other.texts == best.texts or (other.found.age > best.found.age and other.started <= best.started):
            continue
        reason = next((why for why, rule in _RULES if rule(best) != rule(other)), "it was listed first")
        note = f"{_called(best, other)} is graded, not {_called(other, best)}: {reason}."
        if lost := sorted(other.started - best.started):
            note += f" Only the latter has started {', '.join(lost)}."
        notes.append(note)
    return best


def _called(code: Code, rival: Code) -> str:
    return code.found.shown + (" of an earlier attempt" if code.found.age > rival.found.age else "")
