"""Small mechanical changes to a definition's syntax tree, and the tree that results.

Lessons store the names of `verify`'s mutants, so the changes here and their order must stay as they are.
"""

import ast
import builtins
import itertools
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ..loader.statements import but

# What takes the place of each node: another node, or source code.
Changes = Mapping[ast.AST, ast.AST | str]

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


class Tree:
    """A definition. It is never changed: each edited form is a new tree."""

    def __init__(self, top: ast.stmt) -> None:
        self.top = top
        self.parents = {child: node for node in ast.walk(top) for child in ast.iter_child_nodes(node)}

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """Yield a node and all that hold it, innermost first."""
        yield node
        if node in self.parents:
            yield from self.around(self.parents[node])

    def mutations(self, imported: Collection[str]) -> Iterator[tuple[Any, ast.AST]]:
        """Yield each node with what may take its place. `imported` names the modules that the code uses."""
        for node in _working_parts(self.top):
            yield from ((node, new) for new in _changes(node, self.parents[node], imported))

    def rewritten(self, changes: Changes, top: ast.AST | None = None) -> Any:
        """Return the tree, or its part `top`, with the changes made."""
        touched = {outer for node in changes for outer in self.around(node)}

        def twin(node: Any) -> Any:
            if isinstance(node, list):
                made = [twin(old) if old in touched else old for old in node]
                return [new for item in made for new in (item if isinstance(item, list) else [item])]
            if node in changes:
                return _replacement(node, changes[node])
            return but(node, **{k: twin(v) for k, v in ast.iter_fields(node)}) if node in touched else node

        return twin(top or self.top)


def _replacement(old: ast.AST, new: ast.AST | str) -> Any:
    if isinstance(new, ast.AST):
        return ast.fix_missing_locations(new)
    return ast.parse(new).body if isinstance(old, ast.stmt) else ast.parse(new, mode="eval").body


def _working_parts(node: ast.AST) -> Iterator[ast.AST]:
    """Yield every node below this one that has a bearing on the result."""
    notes = [getattr(node, field, None) for field in ("annotation", "returns")]
    for child in ast.iter_child_nodes(node):
        is_remark = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
        if not (is_remark or child in notes or isinstance(child, ast.Assert | ast.Raise)):
            yield child
            yield from _working_parts(child)


def _swaps(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    for index, (first, second) in enumerate(itertools.pairwise(items)):
        yield [*items[:index], second, first, *items[index + 2 :]]


def _drops(items: list[Any]) -> Iterator[list[Any]]:
    for index in range(len(items)):
        yield items[:index] + items[index + 1 :]


def _changes(node: ast.AST, parent: ast.AST, imported: Collection[str]) -> Iterator[ast.AST]:
    """Yield what may stand in a node's place."""
    if isinstance(node, ast.stmt):
        yield ast.Pass()
    if isinstance(node, ast.With):
        yield ast.If(ast.Constant(True), node.body, [])
    elif isinstance(node, ast.AugAssign):
        yield from _other_operators(node)
    elif isinstance(node, ast.expr):
        yield from _changes_by_place(node, parent)
        if not (isinstance(parent, ast.Call) and node is parent.func):
            yield from _expression_changes(node, imported)


def _other_operators(node: ast.AugAssign | ast.BinOp | ast.BoolOp) -> list[ast.AST]:
    return [but(node, op=other()) for other in _OPERATORS.get(type(node.op), [])]


def _changes_by_place(node: ast.expr, parent: ast.AST) -> Iterator[ast.AST]:
    """Conditions, what a loop runs over, and indices."""
    if node is getattr(parent, "test", None) or node in getattr(parent, "ifs", []):
        yield from (ast.Constant(True), ast.Constant(False))
    if node is getattr(parent, "iter", None):
        items = ast.List([ast.Starred(node, ast.Load())], ast.Load())
        yield ast.Subscript(items, ast.Slice(lower=ast.Constant(1)), ast.Load())
        yield ast.Subscript(items, ast.Slice(upper=ast.Constant(-1)), ast.Load())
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
            yield from (*_other_operators(node), left, right)
            if isinstance(op, _ORDERED):
                yield ast.BinOp(right, op, left)
        case ast.BoolOp(values=values):
            yield from (*_other_operators(node), *values)
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Compare(ops=ops):
            for index, comparison in enumerate(ops):
                for other in _OPERATORS[type(comparison)]:
                    yield but(node, ops=[*ops[:index], other(), *ops[index + 1 :]])
        case ast.List(elts=items) | ast.Tuple(elts=items):
            yield from (but(node, elts=swapped) for swapped in _swaps(items))
            if isinstance(node, ast.List):
                yield from (but(node, elts=fewer) for fewer in _drops(items))
        case ast.Attribute(value=owner, ctx=ast.Load()) if not _is_namespace(owner, imported):
            yield owner
        case ast.Call():
            yield from _call_changes(node, imported)


def _call_changes(node: ast.Call, imported: Collection[str]) -> Iterator[ast.AST]:
    function = node.func
    yield from (but(node, args=swapped) for swapped in _swaps(node.args))
    yield from (but(node, keywords=fewer) for fewer in _drops(node.keywords))
    if isinstance(function, ast.Attribute) and not _is_namespace(function.value, imported):
        yield function.value
    elif len(node.args) == 1 and not isinstance(node.args[0], ast.Starred):
        yield node.args[0]
    if isinstance(function, ast.Attribute) and function.attr in _OPPOSITES:
        yield but(node, func=but(function, attr=_OPPOSITES[function.attr]))
    elif isinstance(function, ast.Name) and hasattr(builtins, _OPPOSITES.get(function.id, "")):
        yield but(node, func=but(function, id=_OPPOSITES[function.id]))


def _is_namespace(node: ast.expr, imported: Collection[str]) -> bool:
    """Tell `torch.linalg` and `self` from a value, whose method can be left out."""
    if isinstance(node, ast.Attribute):
        return _is_namespace(node.value, imported) and ast.unparse(node.value) != "self"
    return isinstance(node, ast.Name) and (node.id in imported or node.id == "self")
