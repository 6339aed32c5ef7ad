"""The length and the direction of a vector."""

import torch
from torch import Tensor


def row_lengths(x: Tensor) -> Tensor:
    """Return the Euclidean length of each row of x.

    Shapes: x (n, d); the result is (n,). Write it out, with none of torch's norm functions.

    >>> row_lengths(torch.tensor([[3., 4.], [0., -2.]]))
    tensor([5., 2.])
    """
    # BEGIN SOLUTION
    return torch.sqrt((x**2).sum(dim=1))
    # END SOLUTION


def unit_rows(x: Tensor) -> Tensor:
    """Return x with each row scaled to length 1.

    Shapes: x and the result are (n, d). No row is zero. Leave x unchanged.

    >>> unit_rows(torch.tensor([[3., 4.], [0., -2.]]))
    tensor([[ 0.6000,  0.8000],
            [ 0.0000, -1.0000]])
    """
    # BEGIN SOLUTION
    return x / row_lengths(x).unsqueeze(1)
    # END SOLUTION
