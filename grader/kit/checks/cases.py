"""Inputs for tests.

A builder is a function `build(numbers, **sizes)` that returns a case: a dict of arguments.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .values import plain

Case = dict[str, Any]
Builder = Callable[..., Case]
_GRID = 0.01


class Unsuitable(Exception):
    """Raised by a builder whose numbers came out degenerate, or too near a tie: it is given others."""


class Numbers:
    """Random numbers on a grid. They are short to print, and the same on every machine."""

    def __init__(self, seed: Sequence[int]) -> None:
        # Unlike NumPy's newer generators, RandomState promises never to change its stream.
        self.random = np.random.RandomState(list(seed))

    def __call__(self, *shape: int, low: float = -1, high: float = 1) -> Tensor:
        """Return a float32 tensor of numbers from `low` to `high`."""
        steps = np.round(self.random.uniform(low, high, shape) / _GRID)
        return torch.tensor(np.clip(steps * _GRID, low, high) + 0.0, dtype=torch.float32)

    def integers(self, *shape: int, below: int) -> Tensor:
        return torch.tensor(self.random.randint(below, size=shape), dtype=torch.int64)


def make_case(build: Builder, sizes: dict[str, Any], seed: Sequence[int]) -> Case:
    numbers = Numbers(seed)
    for _ in range(1000):
        try:
            return plain(build(numbers, **sizes))
        except Unsuitable:
            continue
    raise Unsuitable(f"{build.__name__} found no suitable numbers for {sizes}")


class Cases:
    """The inputs of a check."""

    def draw(self, seed: int) -> list[Case]:
        raise NotImplementedError

    def others(self, seed: int) -> list[Case]:
        """Return cases of the same kind as those of `seed`, but with other numbers, if any can be made."""
        return []


class exactly(Cases):
    """These cases, as written."""

    def __init__(self, *cases: Case) -> None:
        self.cases = cases

    def draw(self, seed: int) -> list[Case]:
        return [plain(case) for case in self.cases]


class listed(Cases):
    """One case for each position in the lists of sizes; a shorter list starts over.

    Put the smallest first: it is the one that a student sees. The numbers never change.
    """

    def __init__(self, build: Builder, **sizes: Sequence[Any]) -> None:
        self.build = build
        self.sizes = sizes

    def draw(self, seed: int) -> list[Case]:
        return self._made()

    def others(self, seed: int) -> list[Case]:
        return self._made(seed, 1)

    def _made(self, *seed: int) -> list[Case]:
        count = max(map(len, self.sizes.values()), default=3)
        rows = [{name: values[k % len(values)] for name, values in self.sizes.items()} for k in range(count)]
        return [make_case(self.build, row, [k, *seed]) for k, row in enumerate(rows)]
