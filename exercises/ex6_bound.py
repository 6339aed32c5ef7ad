"""Exercise 6: if no forget gate exceeds 0.9, the cell-path gradient over 50 steps is at most 0.9^50."""

import torch
from torch import Tensor


def cell_path_gradient(forget_gates: Tensor) -> Tensor:
    """Return dc_T/dc_0 for each unit, along the cell path c_t = f_t * c_{t-1} + ... alone.

    Shapes: forget_gates (T, n_h), each from 0 to 1, both ends included; the result is (n_h,).
    Leave the gates unchanged.

    Range: T is from 1 to 120, n_h is at least 1, and a product counts however small it is.

    >>> cell_path_gradient(torch.tensor([[0.5, 1.], [0.5, 0.], [0.5, 1.]]))
    tensor([0.1250, 0.0000])
    """
    raise NotImplementedError("ex6_bound.cell_path_gradient")


def bound(max_gate: float, steps: int) -> float:
    """Return the tightest bound on that gradient over `steps` steps, if no gate exceeds `max_gate`.

    Range: max_gate is from 0.01 to 1, and steps from 1 to 200.

    >>> bound(0.5, 3)
    0.125
    """
    raise NotImplementedError("ex6_bound.bound")


def proof() -> str:
    """Return, as a string, your own proof that g(50) <= 0.9^50. It is checked link by link.

    Given: the recurrence g(0) = 1, g(t) = f(t)*g(t-1), and the gates' bound 0 <= f(t) <= 0.9.
    Write one chain of = and <=, or an induction. Each link may use algebra, and EITHER the recurrence
    OR the bound and your claim. Words may go with the formulas; words alone wait for your instructor.
    Two examples, about a colony with n(0) = 1, n(t) = r(t)*n(t-1) and 2 <= r(t) <= 3:

    For n(9) >= 4*n(7):  n(9) = prod(r(k), k, 8, 9) * n(7) >= 2*2*n(7) = 4*n(7)
    For n(20) >= 21:     claim: n(t) >= t + 1
                         base:  n(0) = 1
                         step:  n(t) = r(t)*n(t-1) >= 2*t >= t + 1
    """
    raise NotImplementedError("ex6_bound.proof")
