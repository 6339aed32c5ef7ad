"""Exercise 6: if no forget gate exceeds 0.9, the cell-path gradient over 50 steps is at most 0.9^50."""

import torch
from torch import Tensor


def cell_path_gradient(forget_gates: Tensor) -> Tensor:
    """Return dc_T/dc_0 for each unit, along the cell path c_t = f_t * c_{t-1} + ... alone.

    Shapes: forget_gates (T, n_h), each from 0 to 1, both ends included; the result is (n_h,).
    Leave the gates unchanged.

    >>> cell_path_gradient(torch.tensor([[0.5, 1.], [0.5, 0.], [0.5, 1.]]))
    tensor([0.1250, 0.0000])
    """
    # BEGIN SOLUTION
    return torch.prod(forget_gates, dim=0)
    # END SOLUTION


def bound(max_gate: float, steps: int) -> float:
    """Return the tightest bound on that gradient over `steps` steps, if no gate exceeds `max_gate`.

    >>> bound(0.5, 3)
    0.125
    """
    # BEGIN SOLUTION
    return max_gate**steps
    # END SOLUTION


def proof() -> str:
    """Return your derivation of g(50) <= 0.9^50."""
    # BEGIN SOLUTION
    return """
    g(50) = prod(f(t), t, 1, 50)   # the recurrence, unrolled
         <= prod(0.9, t, 1, 50)    # the bound on each gate
          = 0.9^50
    """
    # END SOLUTION
