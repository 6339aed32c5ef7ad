"""What each task's verdict depends on, so that a regrade can keep those that cannot have changed.

A file of tests counts for the tasks that it checks. Whatever might reach further counts for every task.
"""

import ast
import hashlib
import re
from pathlib import Path

import msgspec

from ..lesson import read_text
from .settings import Settings
from .suite import Suite


def digest_of(*facts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(facts, enc_hook=str)).hexdigest()[:32]


def task_keys(suite: Suite, settings: Settings) -> dict[str, str]:
    """Identify, for each task, its tests and their helpers, the reference, the limits and the versions."""
    lesson = suite.lesson
    files = lesson.files("tests/public", "tests/hidden")
    tests = {path: read_text(path) for path in files if path.suffix == ".py"}
    own = {path for path in tests if path.match("tests/*/test_*.py") and not _is_imported(path, tests)}
    catalogue = lesson.root / "tests/hidden/answers"
    for_all = {
        path: _side_effects(tests[path]) if path in own else [path.read_bytes()]
        for path in files
        if catalogue not in path.parents
    }
    shared = digest_of(
        settings.digest(lesson.digest("solutions")),
        msgspec.structs.replace(lesson, root=Path(), part_file=None, tasks=[], all_tasks=[]),
        [(task.id, task.needs) for task in suite.tasks],
        [(path.relative_to(lesson.root), facts) for path, facts in for_all.items() if facts],
    )
    answers = {path: read_text(path) for path in files if catalogue in path.parents}
    keys = {}
    for task in lesson.tasks:
        checks = [check for side in suite.checks.values() for check in side[task.id]]
        homes = {Path(check.place.rpartition(":")[0]) for check in checks}
        # A check that a helper makes may be asked for by any file.
        checking = sorted(homes if homes <= own else own)
        texts = [(path.relative_to(lesson.root), tests[path]) for path in checking]
        keys[task.id] = digest_of(
            shared, task, texts, [text for text in answers.values() if task.owner in text]
        )
    return keys


def _is_imported(file: Path, texts: dict[Path, str]) -> bool:
    name = re.compile(rf"\b{re.escape(file.stem)}\b")
    return any(file.stem in text and name.search(text) for text in texts.values())


def _side_effects(text: str) -> list[str]:
    """The top-level statements that do more than bind a name or add a check in their own file."""

    def only_binds(node: ast.stmt) -> bool:
        if isinstance(node, ast.Assign):
            targets = (part for target in node.targets for part in ast.walk(target))
            return not any(isinstance(part, ast.Attribute | ast.Subscript) for part in targets)
        match node:
            case ast.Expr(ast.Constant() | ast.Call(ast.Name("same"))):
                return True
        return isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)

    return [ast.unparse(node) for node in ast.parse(text).body if not only_binds(node)]
