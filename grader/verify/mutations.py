"""Small mechanical changes to the solution regions of a task."""

import ast
import builtins
import copy
import itertools
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from ..lesson.catalogue import with_definition
from ..release.stubs import Solution

_OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
_ORDERED = (ast.Sub, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.MatMult)
_PAIRS = [("min", "max"), ("sum", "mean"), ("any", "all"), ("zeros", "ones"), ("zeros_like", "ones_like")]
_OPPOSITES = dict(_PAIRS) | {second: first for first, second in _PAIRS}
# A key shows at least this much of the code around a change, and cuts each side off at the longer length.
_CONTEXT, _LONGEST = 12, 100


@dataclass
class Mutant:
    # "before -> after". It names no line, so it survives edits elsewhere in the solution.
    key: str
    # The whole of the task's module.
    source: str


def mutants_of(solution: Solution, task: str) -> list[Mutant]:
    """Return every distinct mutant of a task, in the order of its code."""
    definition = copy.deepcopy(solution.definitions(task)[0])
    lines = {n + 1 for r in solution.regions if r.task == task for n in range(r.start, r.stop)}
    imported = {
        (node.asname or node.name).partition(".")[0]
        for node in ast.walk(solution.tree)
        if isinstance(node, ast.alias)
    }
    seen, keys, mutants = {ast.unparse(definition)}, Counter[str](), []
    for path in _paths([definition]):
        if getattr(path[-1], "lineno", None) not in lines:
            continue
        for new in _changes(path[-1], path[-2], imported):
            before, after, code = _tried(path, new)
            if code not in seen and _compiles(code):
                seen.add(code)
                keys[key := f"{before} -> {after}"] += 1
                key += f" #{keys[key]}" if keys[key] > 1 else ""
                mutants.append(Mutant(key, with_definition(solution, task, code)))
    return mutants


def _paths(path: list[ast.AST]) -> Iterator[list[ast.AST]]:
    """Yield the way down to every node that has a bearing on the result."""
    node = path[-1]
    notes = [getattr(node, field, None) for field in ("annotation", "returns")]
    for child in list(ast.iter_child_nodes(node)):
        is_remark = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
        if not (is_remark or child in notes or isinstance(child, ast.Assert | ast.Raise)):
            yield [*path, child]
            yield from _paths([*path, child])


def _tried(path: list[ast.AST], new: ast.AST) -> tuple[str, str, str]:
    """Return the code around the end of `path`, and that code and the whole with `new` in its place."""
    old = path[-1]
    context = next(
        node
        for node in reversed(path)
        if isinstance(node, ast.stmt) or (isinstance(node, ast.expr) and len(_brief(node)) >= _CONTEXT)
    )
    before = _brief(context)
    _replace(path[-2], old, new)
    after, code = _brief(new if context is old else context), ast.unparse(path[0])
    _replace(path[-2], new, old)
    return before, after, code


def _replace(parent: ast.AST, old: ast.AST, new: ast.AST) -> None:
    for field, value in ast.iter_fields(parent):
        if value is old:
            setattr(parent, field, new)
        elif isinstance(value, list):
            value[:] = [new if item is old else item for item in value]


def _brief(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."


def _compiles(code: str) -> bool:
    try:
        # To a tree only, which is enough here and gives no warnings about odd code.
        ast.parse(code)
    except SyntaxError:
        return False
    return True


def _but(node: ast.AST, **fields: Any) -> ast.AST:
    changed = copy.copy(node)
    for name, value in fields.items():
        setattr(changed, name, value)
    return changed


def _swaps(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    for index, (first, second) in enumerate(itertools.pairwise(items)):
        yield [*items[:index], second, first, *items[index + 2 :]]


def _drops(items: list[Any]) -> Iterator[list[Any]]:
    for index in range(len(items)):
        yield items[:index] + items[index + 1 :]


def _changes(node: ast.AST, parent: ast.AST, imported: Collection[str]) -> Iterator[ast.AST]:
    """Yield what may stand in a node's place."""
    if isinstance(node, ast.stmt):
        yield from _statement_changes(node)
    elif isinstance(node, ast.expr):
        yield from _changes_by_place(node, parent)
        if not (isinstance(parent, ast.Call) and node is parent.func):
            yield from _expression_changes(node, imported)


def _statement_changes(node: ast.stmt) -> Iterator[ast.AST]:
    yield ast.Pass()
    if isinstance(node, ast.With):
        yield ast.If(ast.Constant(True), node.body, [])
    elif isinstance(node, ast.AugAssign):
        yield from (_but(node, op=other()) for other in _OPERATORS.get(type(node.op), []))


def _changes_by_place(node: ast.expr, parent: ast.AST) -> Iterator[ast.AST]:
    """Conditions, what a loop runs over, and indices."""
    if node is getattr(parent, "test", None) or node in getattr(parent, "ifs", []):
        yield from (ast.Constant(True), ast.Constant(False))
    if node is getattr(parent, "iter", None):
        items = ast.List([ast.Starred(node)])
        yield ast.Subscript(items, ast.Slice(lower=ast.Constant(1)))
        yield ast.Subscript(items, ast.Slice(upper=ast.Constant(-1)))
    is_index = isinstance(parent, ast.Slice) or node is getattr(parent, "slice", None)
    if is_index and isinstance(node, ast.Name | ast.BinOp):
        yield from (ast.BinOp(node, op, ast.Constant(1)) for op in (ast.Add(), ast.Sub()))


def _expression_changes(node: ast.expr, imported: Collection[str]) -> Iterator[ast.AST]:
    match node:
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            for near in (value + 1, value - 1):
                # Written as a negation, so that it gets brackets where it needs them.
                yield ast.Constant(near) if near >= 0 else ast.UnaryOp(ast.USub(), ast.Constant(-near))
        case ast.Constant(value=str()):
            yield ast.Constant("?")
        case ast.BinOp(left, op, right):
            yield from (_but(node, op=other()) for other in _OPERATORS.get(type(op), []))
            yield from (left, right)
            if isinstance(op, _ORDERED):
                yield ast.BinOp(right, op, left)
        case ast.BoolOp(op, values):
            yield from (_but(node, op=other()) for other in _OPERATORS[type(op)])
            yield from values
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Compare(ops=ops):
            for index, comparison in enumerate(ops):
                for other in _OPERATORS[type(comparison)]:
                    yield _but(node, ops=[*ops[:index], other(), *ops[index + 1 :]])
        case ast.List(elts=items) | ast.Tuple(elts=items):
            yield from (_but(node, elts=swapped) for swapped in _swaps(items))
            if isinstance(node, ast.List):
                yield from (_but(node, elts=fewer) for fewer in _drops(items))
        case ast.Attribute(value=owner, ctx=ast.Load()) if not _is_namespace(owner, imported):
            yield owner
        case ast.Call():
            yield from _call_changes(node, imported)


def _call_changes(node: ast.Call, imported: Collection[str]) -> Iterator[ast.AST]:
    function = node.func
    yield from (_but(node, args=swapped) for swapped in _swaps(node.args))
    yield from (_but(node, keywords=fewer) for fewer in _drops(node.keywords))
    if isinstance(function, ast.Attribute) and not _is_namespace(function.value, imported):
        yield function.value
    elif len(node.args) == 1 and not isinstance(node.args[0], ast.Starred):
        yield node.args[0]
    if isinstance(function, ast.Attribute) and function.attr in _OPPOSITES:
        yield _but(node, func=_but(function, attr=_OPPOSITES[function.attr]))
    elif isinstance(function, ast.Name) and hasattr(builtins, _OPPOSITES.get(function.id, "")):
        yield _but(node, func=ast.Name(_OPPOSITES[function.id]))


def _is_namespace(node: ast.expr, imported: Collection[str]) -> bool:
    """Tell `torch.linalg` and `self` from a value, whose method can be left out."""
    if isinstance(node, ast.Attribute):
        return _is_namespace(node.value, imported) and ast.unparse(node.value) != "self"
    return isinstance(node, ast.Name) and (node.id in imported or node.id == "self")
