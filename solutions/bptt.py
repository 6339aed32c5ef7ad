"""Backpropagation through time, by hand.

The layer is h_t = tanh(W_xh x_t + W_hh h_{t-1} + b), from h_0 = 0. A name with d in front is the
gradient of the loss with respect to that value, and has that value's shape.
"""

import torch
from torch import Tensor


def rnn_states(xs: Tensor, W_xh: Tensor, W_hh: Tensor, b: Tensor) -> Tensor:
    """Return every state h_1 ... h_T of h_t = tanh(W_xh x_t + W_hh h_{t-1} + b), from h_0 = 0.

    Shapes: xs (T, n_x), W_xh (n_h, n_x), W_hh (n_h, n_h), b (n_h,); the result is (T, n_h), oldest first.
    Write it out, with none of torch's recurrent layers or cells. Gradients must reach all four
    arguments, so stay in torch. Leave the arguments unchanged.

    Range: T is from 1 to 130, n_x and n_h are at least 1, and a sum inside tanh is from -40 to 40.

    >>> xs, W_xh = torch.tensor([[1.], [0.]]), torch.tensor([[1.], [0.]])
    >>> rnn_states(xs, W_xh, torch.tensor([[0., 1.], [2., 0.]]), torch.zeros(2))
    tensor([[0.7616, 0.0000],
            [0.0000, 0.9093]])
    """
    # BEGIN SOLUTION
    h = torch.zeros_like(b)
    states = []
    for x in xs:
        h = torch.tanh(W_xh @ x + W_hh @ h + b)  # checkpoint: the new state
        states.append(h)
    return torch.stack(states)
    # END SOLUTION


def rnn_outputs(hs: Tensor, W_hy: Tensor, b_y: Tensor) -> Tensor:
    """Return y_t = W_hy h_t + b_y for every step.

    Shapes: hs (T, n_h), W_hy (n_y, n_h), b_y (n_y,); the result is (T, n_y).
    Gradients must reach all three arguments, so stay in torch. Leave the arguments unchanged.

    Range: every size is at least 1, hs is from -1 to 1, and W_hy from -8 to 8.

    >>> rnn_outputs(torch.tensor([[1., 0.], [0., 1.]]), torch.tensor([[2., 3.]]), torch.tensor([10.]))
    tensor([[12.],
            [13.]])
    """
    # BEGIN SOLUTION
    return hs @ W_hy.T + b_y
    # END SOLUTION


def rnn_step_backward(
    dh: Tensor, x: Tensor, h_prev: Tensor, h: Tensor, W_xh: Tensor, W_hh: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """Return (dx, dh_prev, dW_xh, dW_hh, db) for the one step h = tanh(W_xh x + W_hh h_prev + b).

    `h` is that step's new state, and `dh` the whole gradient that reaches it.
    Shapes: x (n_x,); dh, h_prev and h (n_h,); W_xh (n_h, n_x); W_hh (n_h, n_h).
    Derive it: autograd (backward, torch.autograd, torch.func), numerical differentiation (finite
    differences, a complex step) and torch's recurrent layers and cells earn nothing here. NumPy is fine.
    Do not clip or round. Leave the arguments unchanged.

    Range: every size is at least 1, h is from -1 to 1, both included, dh is of a scale from 1e-7 to 1e6,
    and an entry of x may be as small as 1e-12.

    >>> dh, x, h_prev, h = torch.tensor([[2.], [3.], [-1.], [0.5]])
    >>> rnn_step_backward(dh, x, h_prev, h, W_xh=torch.tensor([[4.]]), W_hh=torch.tensor([[2.]]))
    (tensor([6.]), tensor([3.]), tensor([[4.5000]]), tensor([[-1.5000]]), tensor([1.5000]))
    """
    # BEGIN SOLUTION
    # tanh' = 1 - tanh^2, and h is the tanh already.
    da = dh * (1 - h**2)  # checkpoint: the gradient for the sum inside tanh
    dx = W_xh.T @ da  # checkpoint: the gradient for the input
    dh_prev = W_hh.T @ da  # checkpoint: the gradient for the previous state
    dW_xh = torch.outer(da, x)  # checkpoint: the gradient for W_xh
    dW_hh = torch.outer(da, h_prev)  # checkpoint: the gradient for W_hh
    return dx, dh_prev, dW_xh, dW_hh, da
    # END SOLUTION


def rnn_backward(
    dhs: Tensor, xs: Tensor, hs: Tensor, W_xh: Tensor, W_hh: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return (dxs, dW_xh, dW_hh, db) for a whole sequence.

    `hs` is what rnn_states gave, so it does not hold h_0 = 0. dhs[t] is the gradient that reaches hs[t]
    directly from the loss, not through later steps. Follow every gradient back to the first step.
    Shapes: dhs and hs (T, n_h), xs (T, n_x), W_xh (n_h, n_x), W_hh (n_h, n_h).
    Derive it: autograd (backward, torch.autograd, torch.func), numerical differentiation (finite
    differences, a complex step) and torch's recurrent layers and cells earn nothing here. NumPy is fine.
    Do not clip or round. Leave the arguments unchanged.

    Range: T is from 1 to 130, hs from -1 to 1, where 1 is included, dhs is 0 or of a scale from 1e-7 to
    1e6, and an entry of xs may be as small as 1e-12.

    >>> dhs, xs, hs = torch.tensor([[0.], [1.]]), torch.tensor([[1.], [-2.1]]), torch.tensor([[0.5], [0.]])
    >>> dxs, *rest = rnn_backward(dhs, xs, hs, W_xh=torch.tensor([[0.5]]), W_hh=torch.tensor([[2.]]))
    >>> dxs  # the loss looks at the last state only, yet the first input has a gradient
    tensor([[0.7500],
            [0.5000]])
    >>> rest
    [tensor([[-0.6000]]), tensor([[0.5000]]), tensor([2.5000])]
    """
    # BEGIN SOLUTION
    dxs = torch.zeros_like(xs)
    dW_xh, dW_hh, db = torch.zeros_like(W_xh), torch.zeros_like(W_hh), torch.zeros(len(W_hh))
    from_later = torch.zeros(len(W_hh))
    for t in reversed(range(len(xs))):
        h_prev = hs[t - 1] if t else torch.zeros(len(W_hh))
        dh = dhs[t] + from_later  # checkpoint: the whole gradient that reaches a state
        dxs[t], from_later, step_W_xh, step_W_hh, step_b = rnn_step_backward(
            dh, xs[t], h_prev, hs[t], W_xh, W_hh
        )
        # Every step uses the same weights, so their gradients add up.
        dW_xh, dW_hh, db = dW_xh + step_W_xh, dW_hh + step_W_hh, db + step_b
    return dxs, dW_xh, dW_hh, db
    # END SOLUTION


def cell_state_backward(
    dh_new: Tensor, dc_new: Tensor, c: Tensor, f: Tensor, i: Tensor, o: Tensor, candidate: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """Return (dc, df, di, do, dcandidate) for the last two lines of an LSTM step.

        c_new = f * c + i * candidate
        h_new = o * tanh(c_new)

    The gates and the candidate are already squashed, and their gradients are for those squashed values.
    `dc_new` is the gradient that reaches c_new other than through h_new. Every shape is (n_h,).
    Derive it: autograd (backward, torch.autograd, torch.func), numerical differentiation (finite
    differences, a complex step) and torch's recurrent layers and cells earn nothing here. NumPy is fine.
    Do not clip or round. Leave the arguments unchanged.

    Range: n_h is at least 1, the gates are from 0 to 1, both included, and the candidate lies within -1
    to 1. c is from 1e-12 to 100 in size, and the two gradients are 0 or of a scale from 1e-7 to 1e6.

    >>> dh_new, dc_new, c, f, i, o, candidate = torch.tensor([[4.], [1.], [2.], [.25], [1.], [.5], [-.5]])
    >>> cell_state_backward(dh_new, dc_new, c, f, i, o, candidate)  # here c_new is 0
    (tensor([0.7500]), tensor([6.]), tensor([-1.5000]), tensor([0.]), tensor([3.]))
    """
    # BEGIN SOLUTION
    squashed = torch.tanh(f * c + i * candidate)  # checkpoint: tanh of the new cell state
    # c_new has two uses, so two gradients meet in it.
    whole = dc_new + dh_new * o * (1 - squashed**2)  # checkpoint: the whole gradient that reaches c_new
    return whole * f, whole * c, whole * candidate, dh_new * squashed, whole * i
    # END SOLUTION


if __name__ == "__main__":
    from . import deeper_lab

    deeper_lab.main(deeper_lab.backward_experiment, globals())
