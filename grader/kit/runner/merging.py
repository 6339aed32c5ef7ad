"""Carrying a corrected handout's changes into a student's source, and leaving their own lines alone."""

import ast
from collections.abc import Collection, Iterator

from ..loader.methods import Definition, definition_in
from ..loader.outline import TaskOutline
from ..loader.statements import Statement, parse

_GIVEN = "{} is given code, and now stands as the new handout has it."
# Lines `start` up to `stop` of the student's source, and the lines that take their place.
_Edit = tuple[int, int, list[str]]


def merged(own: str, new: str, outline: list[TaskOutline]) -> tuple[str, list[str]]:
    """Return `own` with what `new` adds or corrects, and a sentence for each change that matters.

    A task that is begun keeps its code and gets the new description. An explanation is kept too.
    Everything else that `new` defines is given code, and its version counts.
    """
    tasks = [task.name for task in outline]
    texts = [name for task in outline for name in task.explanations]
    statements, unreadable = parse("", "", own)
    broken = {name for block in unreadable for name in block.names}
    owners = {task.owner for task in outline}
    lines, edits, notes, after = own.split("\n"), list[_Edit](), [], 0
    for fresh in parse("", "", new)[0]:
        name = "" if fresh.is_import or isinstance(fresh.node, ast.If) else min(fresh.binds, default="")
        if name in broken:
            continue
        if not (old := _counterpart(fresh, statements)):
            added = [ast.unparse(fresh.node)] if fresh.is_import else _lines_of(fresh.node, new)
            edits.append((after, after, ["", ""] * (bool(name) and after > 0) + added))
            notes += [f"{name} is new."] * (name in owners or name in texts)
            continue
        start, after = _span(old.node)
        if not name or name in texts or ast.dump(old.node) == ast.dump(fresh.node):
            continue
        if name not in owners:
            if sum(start < _span(other.node)[1] <= after for other in statements) == 1:
                edits.append((start, after, _lines_of(fresh.node, new)))
                notes.append(_GIVEN.format(name))
        elif old.is_stub and _comments(lines[start:after]) <= _comments(_lines_of(fresh.node, new)):
            edits.append((start, after, _lines_of(fresh.node, new)))
        else:
            for edit, note in _inside(old.node, fresh.node, lines, new, tasks):
                edits += [edit] if edit else []
                notes.append(note)
    # From the end, so that the lines of the edits still to come stay where they are.
    for start, stop, text in sorted(edits, key=lambda edit: edit[:2])[::-1]:
        lines[start:stop] = text
    return "\n".join(lines), list(dict.fromkeys(notes))


def _counterpart(fresh: Statement, statements: list[Statement]) -> Statement | None:
    def is_like(old: Statement) -> bool:
        if isinstance(fresh.node, ast.If):
            return isinstance(old.node, ast.If) and ast.dump(old.node.test) == ast.dump(fresh.node.test)
        if _is_docstring(fresh.node):
            return old is statements[0] and _is_docstring(old.node)
        if fresh.is_import or not fresh.binds:
            return ast.dump(old.node) == ast.dump(fresh.node)
        return fresh.binds == old.binds and not old.is_import

    like = [old for old in statements if is_like(old)]
    return next((old for old in like if old.is_definition and not old.is_stub), like[0] if like else None)


def _inside(
    mine: ast.stmt, theirs: ast.stmt, lines: list[str], new: str, tasks: Collection[str], name: str = ""
) -> Iterator[tuple[_Edit | None, str]]:
    """The changes within a definition that holds the student's work."""
    if not (isinstance(mine, Definition) and isinstance(theirs, Definition)):
        return
    name = name or theirs.name
    if edit := _description(mine, theirs, lines, new):
        yield edit, f"The description of {name} has changed. Read it again."
    if not isinstance(mine, ast.ClassDef) and not isinstance(theirs, ast.ClassDef):
        if _arguments(mine.args)[: len(theirs.args.args)] != _arguments(theirs.args):
            yield None, f"Change {name} to begin: def {theirs.name}({ast.unparse(theirs.args)})"
        return
    start = _span(mine.body[-1])[0]
    indent = lines[start][: mine.body[-1].col_offset]
    for method in (node for node in theirs.body if isinstance(node, Definition)):
        full = f"{name}.{method.name}"
        text = [line.replace(" " * method.col_offset, indent, 1) for line in _lines_of(method, new)]
        if not (old := definition_in(mine, full)):
            yield (
                (_span(mine)[1], _span(mine)[1], ["", *text]) if indent.isspace() else None,
                f"{full} is new.",
            )
        elif name in tasks or full in tasks:
            yield from _inside(old, method, lines, new, tasks, full)
        elif ast.dump(old) != ast.dump(method):
            yield (*_span(old), text), _GIVEN.format(full)


def _description(mine: Definition, theirs: Definition, lines: list[str], new: str) -> _Edit | None:
    before, now = ast.get_docstring(mine), ast.get_docstring(theirs)
    if not before or not now or before.split() == now.split():
        return None
    start, stop = _span(mine.body[0])
    indent = lines[start].encode()[: mine.body[0].col_offset].decode()
    rest = lines[stop - 1].encode()[mine.body[0].end_col_offset :].decode()
    return start, stop, f"{indent}{ast.get_source_segment(new, theirs.body[0])}{rest}".split("\n")


def _arguments(node: ast.arguments) -> list[tuple[str, str]]:
    defaults = [""] * (len(node.args) - len(node.defaults)) + [ast.dump(value) for value in node.defaults]
    return list(zip([argument.arg for argument in node.args], defaults, strict=False))


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _span(node: ast.stmt) -> tuple[int, int]:
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return first - 1, node.end_lineno or first


def _lines_of(node: ast.stmt, text: str) -> list[str]:
    return text.split("\n")[slice(*_span(node))]


def _comments(lines: list[str]) -> set[str]:
    return {line.partition("#")[2] for line in lines} - {""}
