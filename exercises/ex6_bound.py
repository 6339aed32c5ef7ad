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
    raise NotImplementedError("ex6_bound.cell_path_gradient")


def bound(max_gate: float, steps: int) -> float:
    """Return the tightest bound on that gradient over `steps` steps, if no gate exceeds `max_gate`.

    >>> bound(0.5, 3)
    0.125
    """
    raise NotImplementedError("ex6_bound.bound")


def proof() -> str:
    """Return, as a string, your own derivation of g(50) <= 0.9^50. It is checked link by link.

    f(t) is a unit's forget gate, for t >= 1, and g(t) is its cell-path gradient, for t >= 0. Given:

        the recurrence    g(0) = 1 and g(t) = f(t)*g(t-1)
        the gate bound    0 <= f(t) <= 0.9, and so g(t) >= 0

    Write one of these:

    - One chain of = and <= from g(50) to 0.9^50, or of = and >= from the other end.
    - An induction, in three lines that begin `claim:`, `base:` and `step:`. The claim is one inequality in t
      that gives the goal. The base is a chain that shows the claim at its first index, 0 or 1, say. The step
      is a chain that shows the claim at t+1 from the claim at t, or at t from t-1.

    A link is one =, <= or >= with its two sides. Each link may use algebra and EITHER the recurrence (once,
    or unrolled into a product; g(0) = 1 is part of it) OR the inequalities: the gate bound, the claim (in the
    step only), or both at once. That nothing is negative is free. A link that needs more is refused, and the
    check tells you which step to add. The inequalities of a chain all point one way, and none is strict.

    Notation: + - * / and ^ or **, with brackets; ≤, ≥ and · work too, and so does 9/10. Numbers are exact:
    only a closing ≈ or ~ may round. prod(EXPR, t, FROM, TO) multiplies EXPR over t = FROM, ..., TO, counting
    upwards, both ends included. Dots work too, as in f(3)*...*f(7), or 2*...*2 beside a product of known
    length. Any letter but f and g may be an index; indices and exponents are whole numbers. Divide by numbers
    only, since a gate may be 0. Break lines before a relation.

    You may write the usual words around the formulas, such as "assume", "since", "then" and "hence". Every
    formula is checked, a reason too, except after a #. A proof whose steps are in words alone is not wrong,
    but it waits for your instructor to read it.

    Two examples, about something else. A colony has n(0) = 1 and n(t) = r(t)*n(t-1), with 2 <= r(t) <= 3.

    A chain that proves n(9) - n(7) >= 3*n(7):

        n(9) - n(7) = (prod(r(k), k, 8, 9) - 1) * n(7)   # the recurrence
                   >= (2*2 - 1) * n(7)                   # the bound on r
                    = 3*n(7)                             # algebra

    An induction that proves n(20) >= 21:

        claim: n(t) >= t + 1
        base:  n(0) = 1
        step:  assume n(t-1) >= t. Then n(t) = r(t)*n(t-1) >= 2*t >= t + 1
    """
    raise NotImplementedError("ex6_bound.proof")
