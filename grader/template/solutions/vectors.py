"""The length and the direction of a vector."""

import torch
from torch import Tensor


def row_lengths(x: Tensor) -> Tensor:
    """Return the Euclidean length of each row of x. Shapes: x (n, d); the result is (n,)."""
    # BEGIN SOLUTION
    return torch.sqrt((x**2).sum(dim=1))
    # END SOLUTION


def unit_rows(x: Tensor) -> Tensor:
    """Return x, shape (n, d), with each row scaled to length 1. Raise ValueError if a row is zero."""
    # BEGIN SOLUTION
    lengths = row_lengths(x)
    if (lengths == 0).any():
        raise ValueError("A row is zero.")
    return x / lengths.unsqueeze(1)
    # END SOLUTION


# Why does a row of zeros have no direction?
ZERO_EXPLANATION = ""
