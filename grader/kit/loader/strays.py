"""Looking for an answer or an explanation that is written down where loading does not find it."""

import ast
import difflib
import re
from collections.abc import Collection, Iterator, Sequence

from .notes import Stray
from .outline import TaskOutline
from .statements import Statement, is_stub, is_unchanged

_CODE_AGAIN = re.compile(r"^(?:@|def \w+\(|class \w+[(:]|if __name__|[A-Z][A-Z_\d]{3,} = )", re.MULTILINE)


def definitions(
    statements: Sequence[Statement],
) -> Iterator[tuple[Statement, ast.FunctionDef | ast.ClassDef]]:
    """Yield every function and class, at any depth, with the statement that it is in."""
    for statement in statements:
        waiting: list[ast.AST] = [statement.node]
        while waiting:
            if isinstance(node := waiting.pop(), ast.FunctionDef | ast.ClassDef):
                yield statement, node
            waiting += [item for block in ("body", "orelse", "handlers") for item in getattr(node, block, [])]


def stray_answer(
    task: TaskOutline,
    found: Sequence[tuple[Statement, ast.FunctionDef | ast.ClassDef]],
    taken: Collection[str],
) -> Stray | None:
    """Find a task that is not started inside another statement, or under a name close to its own."""
    if task.owner != task.name:
        return _stray_method(task, found)
    has_stub = any(node.name == task.name for _, node in found)
    for statement, node in found:
        if node.name == task.name:
            is_astray = node is not statement.node
        else:
            # Beside its stub, a name that is merely close is more likely a helper's.
            is_astray = node.name not in taken and (
                _plain(node.name) == _plain(task.name)
                or (not has_stub and bool(difflib.get_close_matches(node.name, [task.name], 1, 0.85)))
            )
        if is_astray and _fits(node, task) and not is_stub(node, or_empty=True):
            kind = "nested" if node.name == task.name else "renamed"
            return Stray(kind, f"{statement.label}, line {node.lineno}", node.name)  # type: ignore[arg-type]
    return None


def _stray_method(
    task: TaskOutline, found: Sequence[tuple[Statement, ast.FunctionDef | ast.ClassDef]]
) -> Stray | None:
    """Find a method that has slipped out of its class, or into another method."""
    for statement, node in found:
        is_alike = _plain(node.name) == _plain(task.name.partition(".")[2]) and isinstance(
            node, ast.FunctionDef
        )
        is_starter = task.starter and is_unchanged(node, task.starter)
        is_elsewhere = isinstance(statement.node, ast.ClassDef) and _plain(statement.node.name) != _plain(
            task.owner
        )
        if is_alike and not (is_starter or is_elsewhere or is_stub(node, or_empty=True)):
            return Stray("renamed", f"{statement.label}, line {node.lineno}", node.name)
    return None


def _plain(name: str) -> str:
    return name.casefold().replace("_", "")


def _fits(node: ast.FunctionDef | ast.ClassDef, task: TaskOutline) -> bool:
    if isinstance(node, ast.ClassDef):
        return task.name[0].isupper()
    names = [item.arg for item in [*node.args.args, *node.args.kwonlyargs]]
    return len(names) == len(task.parameters) and "self" not in names


def words_after(name: str, source: str) -> str:
    """Return what follows the last `name =` in source that is not valid Python, without its quotes."""
    _, *parts = re.split(
        rf"^{re.escape(name)} *(?::[\w ]+)?= *(?:[rRfF](?=['\"]))?", source, flags=re.MULTILINE
    )
    lines = _CODE_AGAIN.split(parts[-1])[0].split("\n") if parts else []
    return "\n".join(line for line in lines if not line.startswith("#")).strip("'\" \t\n")
