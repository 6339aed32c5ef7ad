"""Judging a plain value, and saying what can be seen when it is wrong."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn

import numpy as np
import torch
from torch import Tensor

from .failure import Failure, show
from .values import Opaque, plain

RTOL = 1e-4
ATOL = 1e-5
_WHOLE, _TRUTH = "integers", "booleans"

_errors: ContextVar[list[float] | None] = ContextVar("errors", default=None)
_arrays: ContextVar[bool] = ContextVar("arrays", default=False)


@contextmanager
def speaking_of_arrays(is_numpy: bool) -> Iterator[None]:
    """Arrays are compared as tensors, but a student who wrote NumPy should read of arrays."""
    token = _arrays.set(is_numpy)
    try:
        yield
    finally:
        _arrays.reset(token)


@contextmanager
def measuring(errors: list[float]) -> Iterator[None]:
    """Collect the error of every comparison of numbers, as a multiple of its tolerance."""
    token = _errors.set(errors)
    try:
        yield
    finally:
        _errors.reset(token)


class expect:
    """What a test says about a value. The methods that name a form return the value in that form."""

    def __init__(self, got: Any, what: str = "the result") -> None:
        self.got = plain(got) if isinstance(got, np.ndarray | np.generic) else got
        self.what = what

    def number(self) -> float:
        if not _is_number(self.got):
            self._wrong_kind("one real number")
        return float(self.got)

    def text(self) -> str:
        if not isinstance(self.got, str):
            self._wrong_kind("a string")
        return self.got

    def items(self, count: int | None = None) -> list[Any]:
        """A list, a tuple, or the rows of a tensor."""
        got = self.got
        if not isinstance(got, list | Tensor):
            self._wrong_kind("a list or a tuple" + (f" of {count}" if count else ""))
        if count is not None and len(got) != count:
            self._fail(f"has length {len(got)}, not {count}")
        return got if isinstance(got, list) else got.tolist() if got.ndim == 1 else list(got)

    def mapping(self, *keys: Any) -> dict[Any, Any]:
        if not isinstance(self.got, dict):
            self._wrong_kind("a dict")
        if set(self.got) != set(keys):
            self._fail(f"has the keys {show(sorted(self.got, key=str))}, not {show(list(keys))}")
        return self.got

    def vector(self, size: int) -> Tensor:
        """`size` real numbers, in any container."""
        if isinstance(self.got, Tensor) and self.got.shape != (size,):
            self._fail(f"has shape {tuple(self.got.shape)}, not {(size,)}")
        entries = [expect(item, f"an entry of {self.what}").number() for item in self.items(size)]
        return torch.tensor(entries, dtype=torch.float64)

    def tensor(self, *shape: int) -> Tensor:
        """A float32 or float64 tensor of this shape."""
        got = self.got
        if not isinstance(got, Tensor):
            self._wrong_kind(f"{_a_tensor()} of shape {shape}")
        if got.shape != shape:
            swapped = ". Are two axes swapped?" if sorted(got.shape) == sorted(shape) else ""
            self._fail(f"has shape {tuple(got.shape)}, not {shape}{swapped}")
        if not got.is_floating_point():
            self._fail(f"holds {_dtype(got)} values, not real floats")
        return got

    def close_to(self, expected: Any, rtol: float = RTOL, atol: float = ATOL) -> None:
        """Have the form of `expected`, and each number within atol + rtol * |expected| of it."""
        if isinstance(expected, np.ndarray | np.generic):
            self.close_to(plain(expected), rtol, atol)
        elif isinstance(expected, dict):
            got = self.mapping(*expected)
            for key, item in expected.items():
                # A probe names the parts of its answer in words.
                label = key if isinstance(key, str) and " " in key else f"{self.what}[{key!r}]"
                expect(got[key], label).close_to(item, rtol, atol)
        elif isinstance(expected, list | tuple):
            for index, (part, item) in enumerate(zip(self.items(len(expected)), expected, strict=True)):
                expect(part, f"{self.what}[{index}]").close_to(item, rtol, atol)
        elif isinstance(expected, Tensor) and _arrays.get() and _sort(expected) in (_WHOLE, _TRUTH):
            self._numbers(self._labels(expected).numpy(), expected.numpy(), 0, 0.5, expected)
        elif isinstance(expected, Tensor):
            is_list = isinstance(self.got, list) and expected.ndim == 1
            self._numbers(self._like(expected, is_list).numpy(), expected.numpy(), rtol, atol, expected)
        elif isinstance(expected, float):
            self._numbers(np.array(self.number()), np.array(expected), rtol, atol, expected)
        elif type(self.got) is not type(expected):
            self._wrong_kind(_kind(expected), expected=expected)
        elif self.got != expected:
            self._fail("is not what it should be", got=self.got, expected=expected)

    def _labels(self, expected: Tensor) -> Tensor:
        """Any width of integer will do, since NumPy's own default depends on the machine."""
        got = self.got
        if isinstance(got, list) and all(type(item) in (bool, int) and abs(item) < 2**63 for item in got):
            got = torch.tensor(got, dtype=None if got else expected.dtype)
        if not isinstance(got, Tensor):
            self._wrong_kind(f"an array of {_sort(expected)} of shape {tuple(expected.shape)}")
        if got.shape != expected.shape:
            self._fail(f"has shape {tuple(got.shape)}, not {tuple(expected.shape)}")
        if _sort(got) != _sort(expected):
            self._fail(f"holds {_dtype(got)} values, not {_sort(expected)}", got=got, expected=expected)
        return got

    def _like(self, expected: Tensor, is_list: bool) -> Tensor:
        if is_list:
            return self.vector(len(expected))
        if expected.is_floating_point():
            return self.tensor(*expected.shape)
        if not isinstance(self.got, Tensor) or (self.got.dtype, self.got.shape) != (
            expected.dtype,
            expected.shape,
        ):
            self._wrong_kind(f"a {expected.dtype} tensor of shape {tuple(expected.shape)}")
        return self.got

    def _numbers(self, got: np.ndarray, want: np.ndarray, rtol: float, atol: float, expected: Any) -> None:
        got, want = got.astype(np.float64), want.astype(np.float64)
        error = _error(got, want, rtol, atol)
        if (errors := _errors.get()) is not None:
            errors.append(error)
        if error > 1:
            self._fail(_observe(got, want, self.what), got=self.got, expected=expected)

    def _wrong_kind(self, wanted: str, **values: Any) -> NoReturn:
        if self.got is None:
            self._fail(f"is None, not {wanted}. Is a `return` missing?")
        self._fail(f"is {_kind(self.got)}, not {wanted}", got=self.got, **values)

    def _fail(self, predicate: str, **values: Any) -> NoReturn:
        sentence = f"{self.what} {predicate}" + ("" if predicate.endswith("?") else ".")
        start = sentence[0].upper() if sentence.startswith(("the ", "an ", "a ")) else sentence[0]
        raise Failure(start + sentence[1:], **values)


def _a_tensor() -> str:
    return "an array" if _arrays.get() else "a tensor"


def _dtype(value: Tensor) -> str:
    return str(value.numpy().dtype if _arrays.get() else value.dtype)


def _sort(value: Tensor) -> str:
    if value.is_floating_point() or value.is_complex():
        return "numbers"
    return _TRUTH if value.dtype == torch.bool else _WHOLE


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _kind(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"{_a_tensor()} of shape {tuple(value.shape)}"
    if isinstance(value, Opaque):
        is_method = value.kind in ("method", "builtin_function_or_method")
        return "a method that was never called with ()" if is_method else f"an object of type {value.kind}"
    names = {int: "an int", list: "a list or a tuple", complex: "a complex number", type(None): "None"}
    return names.get(type(value), f"a {type(value).__name__}")


def _error(got: np.ndarray, want: np.ndarray, rtol: float, atol: float) -> float:
    if (is_equal := got == want).all():
        return 0.0
    with np.errstate(all="ignore"):
        ratios = np.where(is_equal, 0, np.abs(got - want) / (atol + rtol * np.abs(want)))
    error = float(ratios.max(initial=0))
    return math.inf if math.isnan(error) else error


def _observe(got: np.ndarray, want: np.ndarray, what: str) -> str:
    def near(a: np.ndarray, b: np.ndarray) -> bool:
        return _error(a, b, 1e-3, 1e-5 * float(np.abs(b).max())) <= 1

    if np.isnan(got).any():
        return "holds a NaN. Is there a 0/0, an inf - inf, or a log or root of a negative number?"
    if np.isinf(got).any() and not np.isinf(want).any():
        place = np.argwhere(np.isinf(got))[0].tolist() if got.ndim else ""
        return f"is infinite{place and f' at {place}'}, where a finite number is expected"
    if not got.any() and "gradient" in what and not _arrays.get():
        return "is missing: nothing flows back. Does detach, item, NumPy or no_grad cut the graph?"
    if not got.any():
        return "is zero" + (" everywhere" if got.size > 1 else "")
    if got.ndim == 2 and got.shape[0] == got.shape[1] > 1 and near(got.T, want):
        return "is the transpose of the expected matrix"
    if np.count_nonzero(want) > 1 and np.isfinite(want).all():
        with np.errstate(all="ignore"):
            factor = float((got * want).sum() / (want * want).sum())
        if (
            len(np.unique(np.abs(want[want != 0]))) > 1
            and abs(factor - 1) > 2e-3
            and near(got, factor * want)
        ):
            return f"is the expected one times {factor:.4g}"
    if got.size > 1 and not (close := np.isclose(got, want, 1e-3, 1e-5)).all():
        first = [int(index) for index in np.argwhere(~close)[0]]
        return f"differs in {int((~close).sum())} of its {got.size} entries, first at {first}"
    return "differs from the expected value"
