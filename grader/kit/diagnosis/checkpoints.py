"""Matching a run's values with those known to be right, and slicing away the lines that led to them."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from torch import Tensor, nn

from .tracing import LOOPS, Step, parts, reads

# A value as its count of numbers, their total size and a weighted sum. It shows neither shape nor entries.
Digest = list[float]
# The values of the arguments and the expected result, and those of the reference that are no checkpoint.
GIVEN, UNNAMED = "(given)", "(unnamed)"
_MOST = 40
_LARGEST = 5000
_TOLERANCE = 2e-5
# A line that calls only these prepares or hands on a value, and computes nothing.
_PLUMBING = {
    *("len", "size", "enumerate", "zip", "list", "tuple", "float", "bool", "item", "tolist", "numpy"),
    *("append", "super", "__init__", "no_grad", "zeros", "zeros_like", "eye", "ones", "train", "eval"),
    *("zero_grad", "backward", "step", "parameters"),
}


def digest(value: Any) -> Digest | None:
    """Return None for what is not numbers, or is too plain to be told from chance, such as all zeros."""
    if isinstance(value, Tensor):
        value = value.numpy(force=True) if value.numel() <= _LARGEST else None
    elif isinstance(value, list) and all(isinstance(item, int | float) for item in value):
        value = np.array(value)
    if not isinstance(value, np.ndarray | np.generic | int | float) or np.size(value) > _LARGEST:
        return None
    numbers = np.ravel(value)
    if numbers.dtype.kind not in "biufc" or (numbers == 0).all() or (numbers == 1).all():
        return None
    numbers = np.nan_to_num(numbers.real + 0.7 * numbers.imag, nan=1234.5, posinf=12.3, neginf=-45.6)
    weights = np.cos(np.arange(len(numbers)) * 2.0)
    return [len(numbers), *(float(f"{total:.7g}") for total in (np.abs(numbers).sum(), numbers @ weights))]


def digests_in(value: Any) -> Iterator[Digest]:
    """Yield the digests of a value and of its parts."""
    if found := digest(value):
        yield found
    elif isinstance(value, list | tuple | dict):
        for item in itertools.islice(value.values() if isinstance(value, dict) else value, _MOST):
            yield from digests_in(item)


@dataclass
class Recorder:
    """A watcher of the reference's trace. `names` holds the name of the checkpoint that ends on each line."""

    names: dict[int, str]
    # For each, its values, and the earlier ones that it is made from.
    checkpoints: dict[str, dict[str, list[Any]]] = field(default_factory=dict)
    values: list[Digest] = field(default_factory=list)
    _named: dict[Step, str] = field(default_factory=dict)

    def __call__(self, step: Step, node: ast.AST, value: Any) -> None:
        found = [] if isinstance(node, ast.Name) else list(itertools.islice(digests_in(value), _MOST))
        self.values = [*self.values, *(item for item in found if item not in self.values)][:_MOST]
        # An assignment's own report holds its variables. A returned value has none.
        is_result = node is (step.node.value if isinstance(step.node, ast.Return) else step.node)
        if found and is_result and (name := self.names.get(step.node.end_lineno or 0)):
            entry = self.checkpoints.setdefault(name, {"values": []})
            entry["values"] = [*entry["values"], *(item for item in found if item not in entry["values"])][
                :_MOST
            ]
            earlier: set[Step] = set()
            clear(earlier, step)
            entry["after"] = sorted({self._named[item] for item in earlier & self._named.keys()} - {name})
            self._named[step] = name


@dataclass
class Matcher:
    """A watcher of a student's trace. `known` holds digests by checkpoint, GIVEN or UNNAMED."""

    known: dict[str, list[Digest]]
    # For each name, which of its values the run made.
    matched: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    # The steps that made a right value, or something that a right value was made from.
    cleared: set[Step] = field(default_factory=set)
    # Those that made a layer, or an unnamed value of the reference. They may be an operation short.
    usual: set[Step] = field(default_factory=set)
    _last: Step | None = None

    def __call__(self, step: Step, node: ast.AST, value: Any) -> None:
        self._last = step
        is_unpacked = isinstance(step.node, ast.Assign) and isinstance(step.node.targets[0], ast.Tuple)
        is_result = node is step.node or (node is getattr(step.node, "value", None) and not is_unpacked)
        if is_result and isinstance(value, nn.Module):
            self.usual.add(step)
        if isinstance(node, ast.Name) or (node is step.node and not _computes(step.node)):
            return
        names = [self._match(item) for item in itertools.islice(digests_in(value), _MOST)]
        if not (names and all(names)):
            return
        if is_result and {UNNAMED} not in names:
            clear(self.cleared, step)
            return
        if is_result and not is_unpacked:
            self.usual.add(step)
        for source in _sources(step, reads(node)):
            clear(self.cleared, source)

    def suspects(self, steps: list[Step]) -> list[Step]:
        """Return a step of each statement that computes something and led to no right value, in order."""
        left = [step for step in steps if step not in self.cleared and _computes(step.node)]
        # One step that is not usual makes its statement unusual.
        chosen = {step.node: step for step in left} | {
            step.node: step for step in left if step not in self.usual
        }
        # The last line may be at fault for the form of a result whose numbers are right.
        left = list(chosen.values()) or ([self._last] if self._last else [])
        # A line can be right for what it was written for, and still overwrite what a later one needs.
        sources = [
            source for step in left for name, source in step.sources.items() if name in reads(source.node)
        ]
        return list(dict.fromkeys([*left, *(step for step in sources if isinstance(step.node, ast.Assign))]))

    def _match(self, found: Digest) -> set[str]:
        names = set()
        for name, digests in self.known.items():
            for index, (count, size, total) in enumerate(digests):
                if count == found[0] and abs(size - found[1]) + abs(total - found[2]) <= _TOLERANCE * size:
                    self.matched[name].add(index)
                    names.add(name)
        return names


def clear(cleared: set[Step], step: Step) -> None:
    """Add a step and its backward slice."""
    waiting = [step]
    while waiting:
        if (step := waiting.pop()) not in cleared:
            cleared.add(step)
            conditions = [outer for outer in step.within if not isinstance(outer.node, LOOPS)]
            waiting += [*_sources(step, step.sources), *step.called, *conditions]


def _sources(step: Step, names: Iterable[str]) -> Iterator[Step]:
    """A right value inside a loop does not show that the loop runs often enough; one after it does."""
    for source in (step.sources[name] for name in names if name in step.sources):
        if source in step.within:
            yield from source.sources.values()
        else:
            yield source
            yield from (outer for outer in source.within if outer not in step.within)


def _computes(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("print"))) | ast.Assert() | ast.FunctionDef():
            return False
    return any(map(_is_operation, parts(statement)))


def _is_operation(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name("range"), bounds):
            return len(bounds) > 1
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return name not in _PLUMBING
        case ast.Subscript(ast.Attribute(_, "shape")):
            return False
        case ast.Attribute(_, "real" | "imag" | "T" | "data"):
            return True
        case ast.List(items) | ast.Dict(_, items) | ast.Return(ast.Tuple(items)):
            return len(items) > 1
    return isinstance(node, ast.BinOp | ast.AugAssign | ast.Compare | ast.BoolOp | ast.Subscript)
