"""Plain data: all that ever passes from a student's code to a test.

A plain value is None, a bool, a number, a string, a detached tensor, or a list or dict of those.
Anything else becomes an `Opaque`, so no method that a student wrote runs during a comparison.
"""

import base64
import itertools
import json
import math
import numbers
from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

MAX_DEPTH = 16
MAX_VALUES = 100_000
MAX_AXES = 8
_DTYPES = {
    "bool",
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "float32",
    "float64",
    "complex64",
    "complex128",
}
_DTYPE_NAMES = {getattr(torch, name): name for name in _DTYPES}
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


@dataclass(frozen=True)
class Opaque:
    """Stands for an object that is not plain data."""

    kind: str


class Malformed(ValueError):
    """Bytes that are not an encoded plain value, or a value beyond the limits."""


class _Allowance:
    def __init__(self) -> None:
        self.left = MAX_VALUES

    def spend(self, depth: int) -> None:
        self.left -= 1
        if depth > MAX_DEPTH:
            raise Malformed(f"it is nested more than {MAX_DEPTH} levels deep")
        if self.left < 0:
            raise Malformed(f"it holds more than {MAX_VALUES} values")


def plain(value: Any) -> Any:
    """Return a plain copy of `value`. A NumPy scalar or a 0-d tensor becomes a Python number."""
    return _plain(value, 0, _Allowance())


def _plain(value: Any, depth: int, allowance: _Allowance) -> Any:
    allowance.spend(depth)
    if value is None or type(value) in (bool, float, str, Opaque):
        return value
    # The commonest kinds go first, since the abstract classes below are slow to ask.
    if type(value) is dict:
        return {_key(key): _plain(item, depth + 1, allowance) for key, item in value.items()}
    if type(value) in (list, tuple):
        return [_plain(item, depth + 1, allowance) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.name not in _DTYPES:
            return _plain(value.tolist(), depth + 1, allowance)
        value = torch.from_numpy(np.array(value, dtype=value.dtype.name, order="C"))
    if isinstance(value, Tensor):
        if value.dtype not in _DTYPE_NAMES or value.ndim > MAX_AXES or value.layout != torch.strided:
            return Opaque(f"{value.dtype} tensor with {value.ndim} axes")
        return value.item() if value.ndim == 0 else torch.from_numpy(value.numpy(force=True).copy())
    if isinstance(value, numbers.Integral):
        return int(value) if abs(int(value)) < 2**1000 else Opaque("huge int")
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, complex):
        return complex(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Mapping):
        return {_key(key): _plain(item, depth + 1, allowance) for key, item in value.items()}
    if isinstance(value, Sequence | Set | ValuesView | Iterator) and not isinstance(value, bytes):
        return [_plain(item, depth + 1, allowance) for item in itertools.islice(value, MAX_VALUES)]
    return Opaque(type(value).__name__)


def leaves(value: Any) -> Iterator[Any]:
    """Yield all that the lists and dicts of a value hold."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def with_arrays(value: Any) -> Any:
    """Return a plain value with a NumPy array, of the same dtype, for each tensor."""
    if isinstance(value, dict):
        return {key: with_arrays(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_arrays(item) for item in value]
    return value.numpy().copy() if isinstance(value, Tensor) else value


def _key(key: Any) -> str | int | float:
    key = key if type(key) is str else plain(key)
    return key if isinstance(key, str | int | float) else f"<{type(key).__name__}>"


def encode(value: Any) -> bytes:
    """Write a plain value as JSON, each tensor as its raw bytes in base64."""
    return _to_json(_tagged(value)).encode()


def _tagged(value: Any) -> Any:
    if type(value) in (str, int, float):
        return value
    if isinstance(value, Tensor):
        array = value.numpy()
        return {
            "tensor": [_DTYPE_NAMES[value.dtype], array.shape, base64.b64encode(array.tobytes()).decode()]
        }
    if isinstance(value, dict):
        return {"dict": [[key, _tagged(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return [_tagged(item) for item in value]
    if isinstance(value, complex):
        return {"complex": [value.real, value.imag]}
    if isinstance(value, Opaque):
        return {"opaque": value.kind}
    return value


def decode(data: bytes) -> Any:
    """Read what `encode` wrote. Whatever the bytes, the result is a plain value or `Malformed`."""
    try:
        return _untagged(json.loads(data), 0, _Allowance())
    except Malformed:
        raise
    except (ValueError, TypeError, OverflowError, RecursionError):
        raise Malformed("it is not in the format that the grader reads") from None


def _untagged(node: Any, depth: int, allowance: _Allowance) -> Any:
    allowance.spend(depth)
    if isinstance(node, list):
        return [_untagged(item, depth + 1, allowance) for item in node]
    if not isinstance(node, dict):
        return Opaque("huge int") if isinstance(node, int) and abs(node) >= 2**1000 else node
    ((tag, body),) = node.items()
    if tag == "dict":
        return {key: _untagged(item, depth + 1, allowance) for key, item in body}
    if tag == "tensor":
        return _tensor(*body)
    if tag == "complex":
        return complex(*map(float, body))
    if tag == "opaque" and isinstance(body, str):
        return Opaque(body[:80])
    raise ValueError(tag)


def _tensor(dtype: str, shape: list[int], content: str) -> Tensor:
    if dtype not in _DTYPES or not 0 < len(shape) <= MAX_AXES or min(shape) < 0:
        raise ValueError(dtype)
    # An empty tensor costs no bytes, yet looping over its other axes would cost time.
    if 0 in shape and math.prod(size or 1 for size in shape) > MAX_VALUES:
        raise ValueError(shape)
    array = np.frombuffer(base64.b64decode(content, validate=True), dtype).reshape(shape)
    return torch.from_numpy(array.view(np.uint8) != 0 if dtype == "bool" else array.copy())
