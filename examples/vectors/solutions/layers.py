"""Two uses of the matrix product."""

import torch
from torch import Tensor

from .vectors import unit_rows


def affine(x: Tensor, W: Tensor, b: Tensor) -> Tensor:
    """Return W x_i + b for each row x_i of x.

    Shapes: x (n, d_in), W (d_out, d_in), b (d_out,); the result is (n, d_out).
    Gradients must reach all three arguments, so stay in torch.

    >>> affine(torch.tensor([[1., 2.]]), torch.tensor([[1., 1.], [0., 3.]]), torch.tensor([10., 20.]))
    tensor([[13., 26.]])
    """
    # BEGIN SOLUTION
    return torch.matmul(x, W.T) + b
    # END SOLUTION


def cosines(x: Tensor, y: Tensor) -> Tensor:
    """Return the matrix whose entry [i, j] is the cosine of the angle between x[i] and y[j].

    Shapes: x (n, d), y (m, d); the result is (n, m). No row is zero.

    >>> cosines(torch.tensor([[2., 0.]]), torch.tensor([[3., 4.], [0., 1.]]))
    tensor([[0.6000, 0.0000]])
    """
    # BEGIN SOLUTION
    return unit_rows(x) @ unit_rows(y).T
    # END SOLUTION


# In a sentence or two: why does a cosine stay the same when a row is doubled?
COSINES_EXPLANATION = ""
