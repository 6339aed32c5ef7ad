"""Making a call of a student's function again, in the sandbox: in another form, or on other input."""

import ast
import contextlib
import copy
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from types import FrameType, FunctionType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..kit.checks.values import leaves, plain
from ..kit.state import seed_everything

# Apart from the generators that the student's code draws from. Each task seeds it anew.
chance = random.Random()
_OWN = "the caller's `{}`"
NOTHING = "It makes no difference."
NO_VALUE = "It stops with an error, because a variable has no value."


@dataclass
class Run:
    # The results, and the arguments after the call, as plain data by name.
    parts: dict[str, Any] = field(default_factory=dict)
    untouched: set[str] = field(default_factory=set)
    error: BaseException | None = None
    reached: list[int] = field(default_factory=list)

    def beside(self, before: "Run") -> str:
        """Say how this run differs, in words that fit no other outcome. Empty if there are none."""
        if isinstance(self.error, NameError):
            return NO_VALUE
        if self.error and not isinstance(self.error, TimeoutError):
            return "It stops with an error, though every variable has a value."
        if before.parts.keys() != self.parts.keys():
            return ""
        names = [name for name in self.parts if not is_close(before.parts[name], self.parts[name])]
        if len(names) != 1:
            return f"It runs, and the only differences are in {' and '.join(names)}." if names else NOTHING
        name, new = names[0], self.parts[names[0]]
        ways = {
            "is None": new is None,
            "is left as it was passed in": name in self.untouched,
            "has another shape or length": shapes(new) != shapes(before.parts[name]),
            "is changed by the call in a new way": name.startswith("the caller's"),
            "has the same shape with other values": True,
        }
        return f"It runs, and the one difference is that {name} {next(filter(ways.get, ways))}."


@dataclass
class Call:
    function: FunctionType
    node: ast.FunctionDef
    arguments: dict[str, Any]

    def run(self, seed: int = 0, fuel: int = 4000) -> Run:
        """`fuel` counts calls and lines, since a clock would ask other questions on a busy machine."""
        run, file, arguments = Run(), self.function.__code__.co_filename, copy.deepcopy(self.arguments)

        def count(frame: FrameType, event: str, argument: Any) -> Any:
            run.reached.append(frame.f_lineno * (is_own := frame.f_code.co_filename == file))
            if len(run.reached) > fuel:
                raise TimeoutError
            return count if is_own else None

        seed_everything(seed)
        try:
            sys.settrace(count)
            parts = {"the result": (result := self.function(**arguments))}
            sys.settrace(None)
            match self.node.body[-1]:
                case ast.Return(ast.Tuple(items)) if isinstance(result, tuple) and len(result) == len(items):
                    parts = {f"the returned `{ast.unparse(x)}`": result[at] for at, x in enumerate(items)}
            run.parts = plain(_each(parts | {_OWN.format(k): v for k, v in arguments.items()}, _state))
            before = plain(_each({_OWN.format(k): v for k, v in self.arguments.items()}, _state))
            run.untouched = {name for name in before if is_close(before[name], run.parts[name])}
        except Exception as error:
            run.error = error
        sys.settrace(None)
        return run

    def resized(self, calls: list["Call"], choose: Callable[[list[int]], list[int]]) -> "Call":
        """Give the arrays sizes that `choose` picks for the old. Axes equal in all the `calls` stay equal."""
        own = self._sizes()
        alike = [sizes for call in calls if list(map(len, sizes := call._sizes())) == list(map(len, own))]
        axes = [list(zip(*each, strict=True)) for each in zip(own, *alike, strict=True)]
        arrays = (each for each, leaf in zip(axes, leaves(self.arguments), strict=True) if is_array(leaf))
        old = sorted({axis for each in arrays for axis in each if max(axis) > 1})
        new, places = dict(zip(old, choose([axis[0] for axis in old]), strict=True)), iter(axes)

        def resize(leaf: Any) -> Any:
            shape = [new.get(axis, axis[0]) for axis in next(places)]
            return filled(leaf, shape) if is_array(leaf) else shape[0] if shape else leaf

        return self.with_each(resize)

    def with_each(self, change: Callable[[Any], Any]) -> "Call":
        return replace(self, arguments=_each(self.arguments, change))

    def _sizes(self) -> list[tuple[int, ...]]:
        """A whole number may be a size too."""
        return [tuple(x.shape) if is_array(x) else (x,) * (type(x) is int) for x in leaves(self.arguments)]


def is_array(value: Any) -> bool:
    return isinstance(value, Tensor | np.ndarray) and value.ndim > 0


def shapes(value: Any) -> list[tuple[int, ...]]:
    return [tuple(item.shape) if is_array(item) else () for item in leaves(value)]


def is_close(one: Any, other: Any) -> bool:
    """Rounding is no change that anybody could foresee."""

    def agree(a: Any, b: Any) -> bool:
        with contextlib.suppress(TypeError):
            return np.allclose(np.asarray(a), np.asarray(b), 1e-4, 1e-6, equal_nan=True)
        return bool(a == b)

    return shapes(one) == shapes(other) and all(map(agree, leaves(one), leaves(other)))


def _each(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _each(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(_each(item, change) for item in value)
    return change(value)


def filled(like: Any, shape: list[int]) -> Any:
    """Small whole numbers. An array of integers may hold indices, so it gets 0 and 1."""
    choices = [-2, -1, 0, 1, 1, 2, 2, 3] if "float" in str(like.dtype) else [0, 1]
    numbers = np.reshape(chance.choices(choices, k=int(np.prod(shape))), shape)
    return torch.tensor(numbers, dtype=like.dtype) if isinstance(like, Tensor) else numbers.astype(like.dtype)


def _state(value: Any) -> Any:
    if isinstance(value, nn.Module):
        return list(value.parameters())
    return None if isinstance(value, torch.optim.Optimizer) else getattr(value, "__dict__", None) or value
