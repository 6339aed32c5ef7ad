"""The plain recurrent layer, and how a gradient travels back through it."""

import torch
from torch import Tensor


def rnn_forward(xs: Tensor, W_xh: Tensor, W_hh: Tensor, b: Tensor) -> Tensor:
    """Return the last state of h_t = tanh(W_xh x_t + W_hh h_{t-1} + b), starting from h_0 = 0.

    Shapes: xs (T, n_x), W_xh (n_h, n_x), W_hh (n_h, n_h), b (n_h,); the result is (n_h,).
    Write it out, with none of torch's recurrent layers or cells. Gradients must reach all four
    arguments, so stay in torch. Leave the arguments unchanged.

    Range: T is from 1 to 210, n_x and n_h are at least 1, and a sum inside tanh is from -40 to 40.

    >>> xs, W_xh = torch.tensor([[1.], [0.]]), torch.tensor([[1.], [0.]])
    >>> W_hh = torch.tensor([[0., 1.], [2., 0.]])
    >>> rnn_forward(xs, W_xh, W_hh, torch.zeros(2))  # h_1 = [0.7616, 0], h_2 = tanh([0, 2 * 0.7616])
    tensor([0.0000, 0.9093])
    """
    raise NotImplementedError("recurrence.rnn_forward")


def bptt_jacobian(hs: Tensor, W_hh: Tensor) -> Tensor:
    """Return dh_t/dh_k, the matrix whose entry [i, j] is the derivative of h_t[i] by h_k[j].

    Shapes: hs (t - k, n_h) holds the states h_{k+1} ... h_t, oldest first; W_hh and the result are
    (n_h, n_h). The step that ends in state h has the Jacobian diag(1 - h^2) W_hh, and the chain rule
    joins the steps. Leave the arguments unchanged.

    Range: hs has from 1 to 60 rows, with entries from -1 to 1, both included. W_hh is any matrix, and a
    result counts however small it is.

    >>> hs = torch.tensor([[0.5, 0.], [0., 0.]])
    >>> bptt_jacobian(hs, torch.tensor([[0., 1.], [2., 0.]]))
    tensor([[2.0000, 0.0000],
            [0.0000, 1.5000]])
    """
    raise NotImplementedError("recurrence.bptt_jacobian")


def rnn_parameter_count(n_x: int, n_h: int) -> int:
    """Return how many numbers the layer of `rnn_forward` learns: one bias vector, no output layer.

    Range: n_x and n_h are at least 1.

    >>> rnn_parameter_count(n_x=1, n_h=16)
    288
    """
    raise NotImplementedError("recurrence.rnn_parameter_count")
