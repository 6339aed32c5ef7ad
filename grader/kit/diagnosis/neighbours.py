"""What an expression may have been meant to be: the slips that people make with Python, NumPy and torch."""

import ast
import copy
import inspect
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .tracing import parts

_ARRAY = (Tensor, np.ndarray)
# With sizes or tensors beyond this, one edit could ask for gigabytes.
_LARGE = 600
_OPERATORS: list[list[type[ast.AST]]] = [
    [ast.Add, ast.Sub, ast.Mult, ast.Div],
    [ast.Mult, ast.MatMult],
    [ast.Div, ast.FloorDiv],
    [ast.Lt, ast.LtE, ast.Gt, ast.GtE],
    [ast.Eq, ast.NotEq],
    [ast.Is, ast.IsNot],
    [ast.And, ast.Or],
    [ast.BitAnd, ast.BitOr],
]
_MIXED_UP = """
    tanh sigmoid relu, sin cos, sum mean prod max norm, max min, amax amin, argmax argmin, cumsum cumprod,
    zeros ones eye, zeros_like ones_like, rand randn, randperm arange, cat stack, concatenate stack,
    hstack vstack, real imag, eig eigh, eigvals eigvalsh svdvals, floor ceil, int round, radians degrees,
    deg2rad rad2deg, exp log, sqrt square abs, squeeze unsqueeze, all any, tril triu, copy deepcopy,
    data grad, mul matmul, mul mul_ div_, pow matrix_power, append extend, float long, inner outer, std var,
    train eval, softmax log_softmax, Adam AdamW SGD RMSprop, RNN LSTM GRU, mse_loss l1_loss, MSELoss L1Loss,
    BCELoss BCEWithLogitsLoss, binary_cross_entropy binary_cross_entropy_with_logits,
    clip_grad_norm_ clip_grad_value_
"""
_FUNCTIONS = [group.split() for group in _MIXED_UP.split(",")]
# Keywords that are easily forgotten, for the functions that take them.
_KEYWORDS = {
    "sum mean prod max min amax norm cat stack softmax squeeze": "dim=0 dim=1 dim=-1 keepdim=True",
    "RNN LSTM GRU": "batch_first=True bidirectional=True",
    "DataLoader": "shuffle=True",
    "zeros ones": "requires_grad=True",
}
_AROUND_NUMBERS = ["-X", "1 - X", "X * 2", "X / 2", "X ** 2", "X ** 0.5", "abs(X)", "1 / X"]
_AROUND_INTEGERS = ["X + 1", "X - 1", "X * 2"]
_AROUND_TENSORS = ["X.tanh()", "X.sigmoid()", "X.detach()", "X.clone()", "X.float()"]
_AROUND_ARRAYS = ["X.mean()", "X.sum()", "X.squeeze(-1)", "X[..., None]", "X[None]", "X[-1]"]

Change = tuple[int, str]


@dataclass
class Scope:
    """What a statement had around it when it ran."""

    values: dict[ast.AST, Any]
    variables: dict[str, Any]
    # The names that its definition reads anywhere, and those that it unpacks side by side.
    read: set[str]
    pairs: list[tuple[str, str]]

    def alike(self, value: Any) -> list[str]:
        return [name for name, other in self.variables.items() if is_alike(value, other)]

    def rank(self, name: str) -> int:
        """A variable that is never used was very likely meant to be."""
        return 0 if name not in self.read else 2 if type(self.variables[name]) is int else 1


def is_alike(a: Any, b: Any) -> bool:
    if isinstance(a, _ARRAY) and isinstance(b, _ARRAY):
        return a.ndim == b.ndim
    if isinstance(a, type) or isinstance(b, int) and abs(b) > _LARGE:
        return isinstance(b, type)
    return type(a) is type(b) or {type(a), type(b)} == {int, float} and isinstance(a, float)


def expression_changes(statement: ast.stmt, scope: Scope) -> Iterator[tuple[ast.expr, int, str]]:
    nodes = [node for node in parts(statement) if isinstance(node, ast.expr)]
    callees = {node.func for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        seen = {ast.unparse(node)}
        changes = [*_renamed(node, scope), *_rearranged(node), *_simplified(node, scope)]
        if isinstance(node, ast.Call):
            changes += _with_other_arguments(node, scope)
        if node in scope.values and node not in callees:
            changes += _extended(node, scope)
        for rank, text in sorted(changes):
            if text not in seen:
                seen.add(text)
                yield node, rank, text


def _with(node: Any, **fields: Any) -> str:
    twin = copy.copy(node)
    vars(twin).update(fields)
    return ast.unparse(twin)


def _beside(item: Any, groups: list[list[Any]]) -> list[Any]:
    return [other for group in groups if item in group for other in group]


def _renamed(node: ast.expr, scope: Scope) -> Iterator[Change]:
    """Another operator, function, constant or variable."""
    match node:
        case ast.BinOp(op=operator) | ast.BoolOp(op=operator):
            yield from ((1, _with(node, op=other())) for other in _beside(type(operator), _OPERATORS))
        case ast.Compare(ops=[comparison]):
            yield from ((1, _with(node, ops=[other()])) for other in _beside(type(comparison), _OPERATORS))
        case ast.Attribute(_, name, ast.Load()):
            yield from ((1, _with(node, attr=other)) for other in _beside(name, _FUNCTIONS))
        case ast.Call(ast.Attribute(value, "abs"), []):
            yield 1, f"{ast.unparse(value)}.real"
        case ast.Name(name, ast.Load()) if name not in scope.variables:
            yield from ((1, other) for other in _beside(name, _FUNCTIONS))
        case ast.Constant(bool(value)):
            yield 1, str(not value)
        case ast.Constant(int(value) | float(value)):
            for other in (value + 1, value - 1, -value, 0, 1, -1, value * 2, type(value)(value / 2)):
                yield (1 if abs(other - value) == 1 else 2), str(other)
            yield from ((scope.rank(name), name) for name in scope.alike(value))
        case ast.Slice(lower, upper):
            yield from ((1, _with(node, **{end: None})) for end in ("lower", "upper", "step"))
            yield 1, _with(node, lower=upper, upper=lower)
            yield from ((2, text) for text in (["-1", "0"] if lower is upper else []))
    if node in scope.values and isinstance(node, ast.Name | ast.Attribute):
        value = scope.values[node]
        yield from ((scope.rank(name), name) for name in scope.alike(value))
        if type(value) is int:
            arrays = (name for name, item in scope.variables.items() if isinstance(item, _ARRAY))
            yield from [(1, "0"), (1, "1"), *((3, f"len({name})") for name in arrays)]
        elif type(value) is float:
            yield 2, "1.0"


def _rearranged(node: ast.expr) -> Iterator[Change]:
    match node:
        case ast.BinOp(left, operator, right):
            if not isinstance(operator, ast.Add | ast.Mult):
                yield 1, _with(node, left=right, right=left)
            if isinstance(left, ast.Call) and len(left.args) == 1:
                yield 2, _with(left, args=[ast.BinOp(left.args[0], operator, right)])
            if isinstance(left, ast.BinOp):
                yield 2, _with(left, right=ast.BinOp(left.right, operator, right))
            if isinstance(right, ast.BinOp):
                yield 2, _with(right, left=ast.BinOp(left, operator, right.left))
        case ast.IfExp(_, body, orelse):
            yield 1, _with(node, body=orelse, orelse=body)
        case ast.List(items) | ast.Tuple(items) | ast.Call(args=items) if len(items) <= 4:
            name = "args" if isinstance(node, ast.Call) else "elts"
            for a, b in itertools.combinations(range(len(items)), 2):
                swapped = list(items)
                swapped[a], swapped[b] = items[b], items[a]
                yield (2 if name == "args" else 1), _with(node, **{name: swapped})
            if isinstance(node, ast.List) and items:
                yield 2, _with(node, elts=[*items, items[-1]])


def _simplified(node: ast.expr, scope: Scope) -> Iterator[Change]:
    """One operation fewer."""
    inner: list[ast.expr] = []
    match node:
        case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
            inner = [left, right]
        case ast.BoolOp(_, values):
            inner = values
        case (
            ast.UnaryOp(_, value) | ast.Attribute(value, _, ast.Load()) | ast.Subscript(value, _, ast.Load())
        ):
            inner = [value]
        case ast.Call(function, arguments):
            inner = [*arguments[:1], *([function.value] if isinstance(function, ast.Attribute) else [])]
        case ast.Tuple(items, ast.Load()) if len(items) > 1:
            yield 2, _with(node, elts=items[:-1])
    if not inspect.isroutine(scope.values.get(node)):
        yield from ((1, ast.unparse(item)) for item in inner if not inspect.ismodule(scope.values.get(item)))


def _with_other_arguments(call: ast.Call, scope: Scope) -> Iterator[Change]:
    def adding(keyword: str) -> str:
        return f"{ast.unparse(call)[:-1]}{', ' * bool(call.args or call.keywords)}{keyword})"

    function = scope.values.get(call.func)
    name = getattr(function, "__name__", "")
    for keyword in call.keywords:
        yield 2, _with(call, keywords=[other for other in call.keywords if other is not keyword])
    if len(call.args) > 1:
        yield 2, _with(call, args=call.args[:-1])
    for names, keywords in _KEYWORDS.items():
        yield from ((1, adding(keyword)) for keyword in keywords.split() if name in names.split())
    for parameter in _left_out(function, call):
        if parameter.name in scope.variables:
            yield 0, adding(f"{parameter.name}={parameter.name}")
        if type(parameter.default) is int and parameter.default == 0:
            yield 0, adding(f"{parameter.name}=1")
    for variable, value in scope.variables.items():
        if isinstance(value, torch.Generator) and name.startswith(("rand", "bernoulli", "normal")):
            yield 1, adding(f"generator={variable}")
    if name == "manual_seed":
        yield 2, _with(call, func=ast.parse("__import__('torch').Generator().manual_seed", mode="eval").body)
    # Data comes in pairs, such as inputs and targets, and so a wrong pair needs two names changed.
    for at, (a, b) in enumerate(itertools.pairwise(call.args)):
        for pair in scope.pairs if isinstance(a, ast.Name) and isinstance(b, ast.Name) else []:
            if pair[0] in scope.alike(scope.values.get(a)) and pair[1] in scope.alike(scope.values.get(b)):
                arguments = [*call.args[:at], *(ast.Name(item) for item in pair), *call.args[at + 2 :]]
                yield 0, _with(call, args=arguments)


def _left_out(function: Any, call: ast.Call) -> list[inspect.Parameter]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return []
    given = {keyword.arg for keyword in call.keywords}
    return [p for p in parameters[len(call.args) :] if p.name not in given and p.default is not p.empty]


def _extended(node: ast.expr, scope: Scope) -> Iterator[Change]:
    """One operation more."""
    value, forms, likely = scope.values[node], [], []
    is_array = isinstance(value, _ARRAY)
    if type(value) is int:
        likely = [*_AROUND_INTEGERS]
    elif isinstance(value, float | np.floating) or is_array:
        forms = [*_AROUND_NUMBERS]
    elif isinstance(value, bool):
        likely = ["not X"]
    elif isinstance(value, list):
        likely = ["X[::-1]"]
    elif inspect.isgenerator(value):
        likely = ["list(X)"]
    if is_array and value.ndim > 1:
        likely += ["X.swapaxes(0, 1)", *["X.swapaxes(-2, -1)"] * (value.ndim > 2)]
    if is_array and "complex" in str(value.dtype):
        likely += ["X.real"]
    if isinstance(value, Tensor):
        forms += _AROUND_TENSORS
    if is_array and value.ndim and math.prod(value.shape) <= _LARGE:
        forms += [*_AROUND_ARRAYS, "X.flip(0)" if isinstance(value, Tensor) else "X[::-1]"]
    if forms or type(value) is int:
        unread = [name for name in scope.variables if name not in scope.read and name[0] != "_"]
        numbers = [name for name in unread if isinstance(scope.variables[name], (*_ARRAY, int, float))]
        likely += [f"X {sign} {name}" for name in numbers for sign in "+*"]
    text = f"({ast.unparse(node)})"
    for rank, group in ((2, likely), (3, forms)):
        yield from ((rank, form.replace("X", text, 1)) for form in group)
