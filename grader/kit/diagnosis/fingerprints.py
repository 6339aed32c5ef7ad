"""Recognising a known mistake by behaviour, however the code is written."""

from typing import Any

import numpy as np
import torch
from torch import Tensor


def same_behaviour(trace: list[Any], known: list[Any]) -> bool:
    """Tell whether two traces fail on the same cases, each in the same way, and on at least one."""
    return any(fingerprint is not None for fingerprint in known) and _alike(trace, known)


def _alike(a: Any, b: Any) -> bool:
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        return a.shape == b.shape and _sort(a) == _sort(b) and _near(a.numpy(), b.numpy())
    if isinstance(a, Tensor) or isinstance(b, Tensor):
        tensor, other = (a, b) if isinstance(a, Tensor) else (b, a)
        return isinstance(other, list) and tensor.shape == (len(other),) and _alike(tensor.tolist(), other)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_alike, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_alike(a[key], b[key]) for key in a)
    if type(a) is int and type(b) is int:
        return a == b
    if {type(a), type(b)} <= {int, float} or {type(a), type(b)} == {complex}:
        return _near(np.array(a + 0.0), np.array(b + 0.0))
    return type(a) is type(b) and a == b


def _sort(tensor: Tensor) -> tuple[bool, bool, bool]:
    return tensor.is_floating_point(), tensor.is_complex(), tensor.dtype == torch.bool


def _near(a: np.ndarray, b: np.ndarray) -> bool:
    scale = np.abs(b[np.isfinite(b)].astype(complex)).max(initial=0)
    with np.errstate(all="ignore"):
        return bool(np.allclose(a, b, rtol=2e-4, atol=2e-5 * scale, equal_nan=True))
