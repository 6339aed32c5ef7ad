"""Which files of tests/public belong to a part."""

import ast
from collections.abc import Collection, Iterable
from pathlib import Path

from ..kit.checks.check import collect
from ..lesson import Lesson, read_text
from .collection import has_checks


def handed_out(lesson: Lesson, package: str, task_ids: Collection[str]) -> list[Path]:
    """Leave out the test files that check other parts alone, and whatever only they import."""
    files, folder = lesson.files("tests/public"), lesson.root / "tests/public"
    checked: dict[Path, set[str]] = {}
    native = [path.stem for path in files if path.suffix == ".py" and has_checks(path)]
    for task_id, checks in collect(f"{package}.public", native).items() if native else []:
        for check in checks:
            checked.setdefault(folder / f"{check.file}.py", set()).add(task_id)
    others = {task.id for task in lesson.other_tasks}
    foreign = [path for path, ids in checked.items() if ids & others and ids.isdisjoint(task_ids)]
    foreign += [] if lesson.carried else folder.glob("stand_ins.py")
    if not foreign:
        return files
    theirs = _with_imports(foreign, folder)
    needed = _with_imports((path for path in files if path not in theirs), folder)
    return [path for path in files if path in needed]


def _with_imports(paths: Iterable[Path], folder: Path) -> set[Path]:
    """A package counts as a whole."""
    seen, waiting = set(), list(paths)
    while waiting:
        if (path := waiting.pop()) in seen or not path.is_file():
            continue
        seen.add(path)
        depth = len(path.relative_to(folder).parts)
        for node in ast.walk(ast.parse(read_text(path))) if path.suffix == ".py" else []:
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                for name in [node.module.partition(".")[0]] if node.module else [a.name for a in node.names]:
                    waiting += [folder / f"{name}.py", *(folder / name).rglob("*")]
    return seen
