"""Matching a run's values with those of a right answer, and clearing the lines that led to them."""

import ast
import functools
import itertools
import math
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .tracing import LOOPS, Step, parts, reads

# A value as its count of numbers, their total size, a weighted sum and a code for its shape.
Digest = tuple[float, float, float, float]
# How alike two values are: in all but shape, order or signs, or in all.
ALIKE, SAME = 1, 2
_MOST = 40
_MOST_KNOWN = 150
_WEIGHTS = np.cos(np.arange(5000) * 2.0)
# A line that calls only these prepares or hands on a value, and computes nothing.
_PLUMBING = {
    *("len", "size", "enumerate", "zip", "list", "tuple", "float", "bool", "item", "tolist", "numpy"),
    *("append", "super", "__init__", "no_grad", "zeros", "zeros_like", "eye", "ones", "train", "eval"),
    *("zero_grad", "backward", "step", "parameters", "get"),
}


def digests_in(value: Any, plain_too: bool = False) -> list[Digest]:
    """Return the digest of a value, or those of its parts. All zeros, say, is too plain to tell."""
    if isinstance(value, nn.Module | torch.optim.Optimizer) or (plain_too and isinstance(value, str)):
        return [(0, 0, 0, zlib.crc32(repr(value).encode()) % 2**24)]
    if isinstance(value, torch.Generator):
        return [(0, 0, 0, value.initial_seed() % 2**24)]
    if isinstance(value, Tensor):
        value = value.numpy(force=True) if value.numel() <= len(_WEIGHTS) else None
    elif isinstance(value, list | range) and len(value) <= len(_WEIGHTS):
        value = np.array(value) if all(isinstance(item, int | float) for item in value) else value
    if isinstance(value, list | tuple | dict):
        items = itertools.islice(value.values() if isinstance(value, dict) else value, _MOST)
        return [found for item in items for found in digests_in(item, plain_too)][:_MOST]
    if not isinstance(value, np.ndarray | np.generic | int | float):
        return []
    array = np.asarray(value)
    if array.dtype.kind not in "biufc" or array.size > len(_WEIGHTS):
        return []
    numbers = array.ravel()
    numbers = (numbers.real + 0.7 * numbers.imag if array.dtype.kind == "c" else numbers).astype(float)
    if not math.isfinite(size := np.abs(numbers).sum()):
        numbers = np.nan_to_num(numbers, nan=1234.5, posinf=12.3, neginf=-45.6)
        size = np.abs(numbers).sum()
    if not plain_too and (size == 0 or size == len(numbers) == numbers.sum()):
        return []
    shape = sum(length * 31**axis for axis, length in enumerate(array.shape)) % 2**24
    return [(len(numbers), float(size), float(numbers @ _WEIGHTS[: len(numbers)]), shape)]


def table(values: dict[Digest, bool]) -> Tensor:
    """Return a row for each value: its digest, and whether it is all that a statement made."""
    return torch.tensor([[*found, is_whole] for found, is_whole in values.items()]).float().reshape(-1, 5)


def nothing_known() -> dict[str, Any]:
    return {"values": table({}), "results": table({}), "checkpoints": {}}


def is_telling(found: Digest) -> bool:
    """A whole number is right by chance too often."""
    return found[0] > 1 or found[1] != int(found[1])


def same_as(found: list[Digest], known: Tensor, tolerance: float = 2e-5) -> set[int]:
    """Return the places of the known values that are among those found."""
    return set(np.flatnonzero((likeness(found, known, tolerance) == SAME).any(0)).tolist())


def likeness(found: list[Digest], known: Tensor, tolerance: float = 2e-5) -> np.ndarray:
    """Return SAME, ALIKE or 0 for each pair."""
    ours, theirs = np.reshape(found, (-1, 1, 4)), known.numpy()[:, :4]
    gaps = np.abs(ours - theirs)
    allowed = tolerance * theirs[:, 1]
    is_alike = (gaps[..., 0] == 0) & (gaps[..., 1] <= allowed)
    is_same = is_alike & (gaps[..., 2] <= allowed) & (gaps[..., 3] == 0)
    return np.where(is_same, SAME, ALIKE * (is_alike & (theirs[:, 0] > 1)))


def _digests(node: ast.AST, value: Any) -> list[Digest]:
    """A layer is known by its settings alone, so it tells something only where it is made."""
    is_object = isinstance(value, nn.Module | torch.optim.Optimizer | torch.Generator)
    return [] if is_object and not isinstance(node, ast.Call) else digests_in(value)


def _is_result(step: Step, node: ast.AST) -> bool:
    """Tell whether a reported value is all that its statement makes."""
    is_unpacked = isinstance(step.node, ast.Assign) and isinstance(step.node.targets[0], ast.Tuple)
    made = getattr(step.node, "value", None) or getattr(step.node, "iter", None)
    return node is step.node or (node is made and not is_unpacked)


@dataclass
class Recorder:
    """A watcher of a right answer's trace. `names` holds the checkpoint that ends on each line."""

    names: dict[int, str]
    # Each value, and whether a statement made it, or only a part of one.
    values: dict[Digest, bool] = field(default_factory=dict)
    # For each, the places of its values, and the earlier checkpoints that it is made from.
    checkpoints: dict[str, dict[str, list[Any]]] = field(default_factory=dict)
    _named: dict[Step, str] = field(default_factory=dict)

    def __call__(self, step: Step, node: ast.AST, value: Any) -> None:
        name = self.names.get(step.node.end_lineno or 0) if _is_result(step, node) else None
        for found in _digests(node, value) if len(self.values) < _MOST_KNOWN or name else []:
            self.values[found] = self.values.get(found, False) or _is_result(step, node)
            # An assignment's own report holds its variables. A returned value has none.
            if name and (node is step.node or isinstance(step.node, ast.Return)):
                entry = self.checkpoints.setdefault(name, {"values": []})
                entry["values"] = sorted({*entry["values"], list(self.values).index(found)})
                earlier = backward_slice([step]) & self._named.keys()
                entry["after"] = sorted({self._named[item] for item in earlier} - {name})
                self._named[step] = name


@dataclass
class Matcher:
    """A watcher of a student's trace. `known` is the table of a `Recorder`."""

    known: Tensor
    # The places of the known values that the run made.
    matched: set[int] = field(default_factory=set)
    # The steps that made a right value, or something that a right value was made from.
    cleared: set[Step] = field(default_factory=set)
    # Those that made the right numbers, but in another shape or order, or with other signs.
    _misshapen: set[Step] = field(default_factory=set)
    # Those that made a right value or a right layer, even if that does not clear them.
    _plausible: set[Step] = field(default_factory=set)
    _makers: dict[Any, ast.stmt] = field(default_factory=dict)

    def __call__(self, step: Step, node: ast.AST, value: Any) -> None:
        if not (found := _digests(node, value)):
            return
        levels, is_result = likeness(found, self.known), _is_result(step, node)
        self.matched.update(np.flatnonzero((levels == SAME).any(0)).tolist())
        level = levels.max(1, initial=0).min()
        is_whole = ((levels == SAME) & (self.known.numpy()[:, -1] == 1)).any(1).all()
        is_made = is_result and computes(step.node)
        # To make a right value a second time is no sign that it was wanted again.
        if is_made and self._makers.setdefault(tuple(found), step.node) is not step.node:
            is_whole = False
        if is_result and level == ALIKE:
            self._misshapen.add(step)
        if is_result and level == SAME:
            self._plausible.add(step)
        if not (level and any(map(is_telling, found))):
            return
        if is_whole and is_made:
            self.cleared |= backward_slice([step], self.cleared)
        elif is_whole or not (isinstance(node, ast.Name) or (is_result and not is_made)):
            # What a variable was built from in many rounds shows to be right only when it is read.
            right = backward_slice(_sources(step, reads(node)), self.cleared)
            self.cleared |= right if level == SAME else right - self._misshapen

    def suspects(self, steps: list[Step]) -> dict[Step, bool]:
        """Return a step of each statement that computes something and led to no right value.

        Each comes with whether things first go astray there: it is made from none of the others.
        """
        left: dict[ast.stmt, Step] = {}
        for step in steps:
            if step not in self.cleared and step not in self._plausible and computes(step.node):
                left.setdefault(step.node, step)
        # A condition or a loop's header makes no value that could have been seen to be wrong.
        makers = {node for node in left if not isinstance(node, (*LOOPS, ast.If))}

        def is_first(step: Step) -> bool:
            earlier = backward_slice([step], self.cleared) - self._plausible
            return makers & {other.node for other in earlier} == {step.node}

        return {step: is_first(step) for step in left.values()}

    def doubted_source(self, step: Step, given: set[ast.stmt]) -> Step | None:
        """Follow the names that a step reads back to the first line that computed one and is not cleared."""
        waiting, passed = list(step.sources.values()), {step}
        while waiting:
            if (source := waiting.pop(0)) not in self.cleared and source not in passed:
                passed.add(source)
                if computes(source.node) and source.node not in (step.node, *given):
                    return source
                waiting[:0] = source.sources.values()
        return None


def backward_slice(steps: Iterable[Step], known: set[Step] | None = None) -> set[Step]:
    """Return these steps and all that they were made from, but for those that are `known`."""
    found, waiting = set(), list(steps)
    while waiting:
        if (step := waiting.pop()) not in found and step not in (known or ()):
            found.add(step)
            conditions = [outer for outer in step.within if not isinstance(outer.node, LOOPS)]
            waiting += [*_sources(step, step.sources), *step.called, *conditions]
    return found


def _sources(step: Step, names: Iterable[str]) -> Iterator[Step]:
    """A right value inside a loop does not show that the loop runs often enough; one after it does."""
    for source in (step.sources[name] for name in names if name in step.sources):
        if source in step.within:
            yield from source.sources.values()
        else:
            yield source
            yield from (outer for outer in source.within if outer not in step.within)


@functools.lru_cache(1000)
def computes(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("print")) | ast.Constant()) | ast.Assert() | ast.FunctionDef():
            return False
        case ast.If(_, [ast.Raise() | ast.Expr(ast.Call(ast.Name("print")))], []):
            return False
    return any(map(_is_operation, parts(statement)))


def _is_operation(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name("range"), bounds):
            return len(bounds) > 1
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return name not in _PLUMBING
        case ast.Subscript(ast.Attribute(_, "shape")) | ast.Subscript(_, ast.Constant(str()), ast.Load()):
            return False
        case ast.Attribute(_, "real" | "imag" | "T" | "data"):
            return True
    return isinstance(node, ast.BinOp | ast.AugAssign | ast.Compare | ast.BoolOp | ast.Subscript)
