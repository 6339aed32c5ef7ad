"""What an expression may have been meant to be: the slips that people make with Python, NumPy and torch.

These go beyond the mutator's changes, since the values of a real run rule most of them out.
"""

import ast
import inspect
import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..loader.statements import but

_ARRAY = (Tensor, np.ndarray)
# With sizes or tensors beyond this, one edit could ask for gigabytes.
_LARGE = 600
_OPERATORS = [[ast.Add, ast.Sub, ast.Mult, ast.Div], [ast.Mult, ast.MatMult]]
_MIXED_UP = """
    tanh sigmoid relu, sin cos, sum mean prod max norm, amax amin, maximum minimum, argmax argmin,
    cumsum cumprod, zeros ones eye, rand randn, randperm arange, cat stack, concatenate stack,
    hstack vstack, real imag, eig eigh, eigvals eigvalsh svdvals, floor ceil, int round, radians degrees,
    deg2rad rad2deg, exp log, sqrt square abs, squeeze unsqueeze, tril triu, copy deepcopy,
    data grad, mul matmul, mul mul_ div_, pow matrix_power, append extend, float long, inner outer, std var,
    train eval, softmax log_softmax, Adam AdamW SGD RMSprop, RNN LSTM GRU, mse_loss l1_loss, MSELoss L1Loss,
    BCELoss BCEWithLogitsLoss, binary_cross_entropy binary_cross_entropy_with_logits,
    clip_grad_norm_ clip_grad_value_
"""
_FUNCTIONS = [group.split() for group in _MIXED_UP.split(",")]
# Keywords that are easily forgotten, for the functions that take them. torch knows NumPy's names too.
_KEYWORDS = {
    "sum mean prod max min amax var std norm cat concatenate stack softmax squeeze": (
        "axis=0 axis=1 axis=-1 keepdims=True"
    ),
    "RNN LSTM GRU": "batch_first=True bidirectional=True",
    "DataLoader": "shuffle=True",
    "zeros ones": "requires_grad=True",
}
_AROUND_NUMBERS = ["-X", "1 - X", "X * 2", "X / 2", "X ** 2", "X ** 0.5", "abs(X)", "1 / X"]
_AROUND_INTEGERS = ["X + 1", "X - 1", "X * 2"]
_AROUND_TENSORS = ["X.tanh()", "X.sigmoid()", "X.detach()", "X.clone()", "X.float()", "X.flip(0)"]
_AROUND_NDARRAYS = ["__import__('numpy').tanh(X)", "X.copy()"]
_AROUND_ARRAYS = ["X.mean()", "X.sum()", "X.sum(0)", "X.squeeze(-1)", "X[..., None]", "X[None]"]
_AROUND_ROWS = ["X[::-1]", "X[-1]", "X[1:]", "X[:-1]"]

# Likelier changes have lower ranks, from 0 to 3.
Change = tuple[int, ast.AST | str]


@dataclass
class Scope:
    """What a statement had around it when it ran."""

    values: dict[ast.AST, Any]
    variables: dict[str, Any]
    # The names that its definition read in the run.
    read: set[str]
    # Those that it unpacks side by side, and from what.
    pairs: dict[tuple[str, str], ast.expr]

    def alike(self, value: Any) -> list[str]:
        return [name for name, other in self.variables.items() if is_alike(value, other)]

    def instead_of(self, value: Any, written: str = "") -> Iterator[Change]:
        for name in self.alike(value):
            other = self.variables[name]
            if type(value) is int:
                # An equal size changes nothing here. W for H, or out_w for out_h, is a likely slip.
                is_twin = len(name) == len(written) and sum(map(str.__ne__, name, written)) == 1
                rank = 3 if other == value else 2 - is_twin
            else:
                rank = 2 - (getattr(value, "shape", 0) == getattr(other, "shape", 0))
            # A variable that is never used was very likely meant to be.
            yield rank - (name not in self.read), name


def is_alike(a: Any, b: Any) -> bool:
    if isinstance(a, _ARRAY) and isinstance(b, _ARRAY):
        return a.ndim == b.ndim
    if isinstance(a, type) or isinstance(b, int) and abs(b) > _LARGE:
        return isinstance(b, type)
    return type(a) is type(b) or {type(a), type(b)} == {int, float} and isinstance(a, float)


def replacements(node: ast.expr, scope: Scope) -> list[Change]:
    arguments = _with_other_arguments(node, scope) if isinstance(node, ast.Call) else ()
    return [*_renamed(node, scope), *_rearranged(node), *arguments]


def _beside(item: Any, groups: list[list[Any]]) -> list[Any]:
    return [other for group in groups if item in group for other in group]


def _renamed(node: ast.expr, scope: Scope) -> Iterator[Change]:
    """Another operator, function, constant or variable."""
    match node:
        case ast.BinOp(op=operator):
            yield from ((1, but(node, op=other())) for other in _beside(type(operator), _OPERATORS))
        case ast.Attribute(_, name, ast.Load()):
            yield from ((1, but(node, attr=other)) for other in _beside(name, _FUNCTIONS))
        case ast.Call(ast.Attribute(value, "abs"), []):
            yield 1, ast.Attribute(value, "real", ast.Load())
        case ast.Name(name, ast.Load()) if name not in scope.variables:
            yield from ((1, other) for other in _beside(name, _FUNCTIONS))
        case ast.Constant(int(value) | float(value)) if not isinstance(value, bool):
            yield from ((2, str(other)) for other in (-value, 0, 1, -1, value * 2, type(value)(value / 2)))
            yield from scope.instead_of(value)
        case ast.Slice(lower, upper):
            yield from ((1, but(node, **{end: None})) for end in ("lower", "upper", "step"))
            yield 1, but(node, lower=upper, upper=lower)
            yield from ((2, text) for text in (["-1", "0"] if lower is upper else []))
            if isinstance(upper, ast.UnaryOp):
                # A slice up to -0 is empty.
                yield 0, but(node, upper=ast.BoolOp(ast.Or(), [upper, ast.Constant(None)]))
    if node in scope.values and isinstance(node, ast.Name | ast.Attribute):
        value = scope.values[node]
        yield from scope.instead_of(value, ast.unparse(node))
        if type(value) is int:
            yield from [(2, "0"), (2, "1")]
            for name, item in scope.variables.items():
                yield from [(3, f"len({name})")] * isinstance(item, _ARRAY)
                yield from [(2, f"{name}[{ast.unparse(node)}]")] * isinstance(item, list)
        elif type(value) is float:
            yield 2, "1.0"


def _rearranged(node: ast.expr) -> Iterator[Change]:
    """Other brackets, another order, or a part alone."""
    match node:
        case ast.BinOp(left, operator, right):
            if isinstance(operator, ast.FloorDiv):
                yield 1, f"-(-({ast.unparse(left)}) // ({ast.unparse(right)}))"
            if isinstance(left, ast.Call) and len(left.args) == 1:
                yield 2, but(left, args=[ast.BinOp(left.args[0], operator, right)])
            if isinstance(left, ast.BinOp):
                yield 2, but(left, right=ast.BinOp(left.right, operator, right))
            if isinstance(right, ast.BinOp):
                yield 2, but(right, left=ast.BinOp(left, operator, right.left))
        case ast.IfExp(_, body, orelse):
            yield 1, but(node, body=orelse, orelse=body)
        case ast.List([*_, last] as items) | ast.Tuple([*_, last] as items):
            yield from ((2, but(node, elts=other)) for other in (items[::-1], items[:-1], [*items, last]))
        case ast.Subscript(inner, _, ast.Load()):
            yield 1, inner
        case ast.Call(_, [first, *_] as arguments):
            yield from [(1, first), (2, but(node, args=arguments[:-1]))]


def _with_other_arguments(call: ast.Call, scope: Scope) -> Iterator[Change]:
    def adding(keyword: str) -> str:
        return f"{ast.unparse(call)[:-1]}{', ' * bool(call.args or call.keywords)}{keyword})"

    function = scope.values.get(call.func)
    name = getattr(function, "__name__", "")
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
    yield from _with_other_data(call, scope)


def _with_other_data(call: ast.Call, scope: Scope) -> Iterator[Change]:
    """Data comes in pairs, such as inputs and targets, and so a wrong pair needs two names changed."""
    for at, (a, b) in enumerate(itertools.pairwise(call.args)):
        for pair, maker in scope.pairs.items() if isinstance(a, ast.Name) and isinstance(b, ast.Name) else []:
            others: list[ast.expr] = [but(a, id=name) for name in pair]
            redrawn, has_seed = re.subn(r"\b(\d+)\)$", r"\1 + 1)", ast.unparse(maker))
            if has_seed and pair == (ast.unparse(a), ast.unparse(b)):
                # A model is tested on its training data, where a draw with the next seed was wanted.
                others = [ast.Starred(ast.parse(redrawn, mode="eval").body, ast.Load())]
            if pair[0] in scope.alike(scope.values.get(a)) and pair[1] in scope.alike(scope.values.get(b)):
                yield 0, but(call, args=[*call.args[:at], *others, *call.args[at + 2 :]])


def _left_out(function: Any, call: ast.Call) -> list[inspect.Parameter]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return []
    given = {keyword.arg for keyword in call.keywords}
    return [p for p in parameters[len(call.args) :] if p.name not in given and p.default is not p.empty]


def extensions(node: ast.expr, scope: Scope) -> Iterator[Change]:
    """One operation more."""
    value, forms, likely = scope.values.get(node), [], []
    is_array = isinstance(value, _ARRAY)
    if type(value) is int:
        likely = [*_AROUND_INTEGERS]
    elif isinstance(value, float | np.floating) or is_array:
        forms = [*_AROUND_NUMBERS]
    elif isinstance(value, bool):
        likely = ["not X"]
    elif isinstance(value, list):
        likely = [*_AROUND_ROWS]
    elif inspect.isgenerator(value):
        likely = ["list(X)"]
    if isinstance(value, _ARRAY):
        likely += ["X.swapaxes(0, 1)"] * (value.ndim > 1) + ["X.swapaxes(-2, -1)"] * (value.ndim > 2)
        likely += ["X.T"] * (value.ndim > 2) + ["X.squeeze()"] * (1 in value.shape)
        likely += ["X.real"] * ("complex" in str(value.dtype))
        forms += _AROUND_TENSORS if isinstance(value, Tensor) else _AROUND_NDARRAYS
        forms += _AROUND_ARRAYS + _AROUND_ROWS if value.ndim and math.prod(value.shape) <= _LARGE else []
    if forms or type(value) is int:
        unread = [name for name in scope.variables if name not in scope.read and name[0] != "_"]
        numbers = [name for name in unread if isinstance(scope.variables[name], (*_ARRAY, int, float))]
        likely += [f"X {sign} {name}" for name in numbers for sign in "+*"]
    text = f"({ast.unparse(node)})" if likely or forms else ""
    for rank, group in ((2, likely), (3, forms)):
        yield from ((rank, form.replace("X", text, 1)) for form in group)
