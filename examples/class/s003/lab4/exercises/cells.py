import torch
from torch import Tensor, nn


def lstm_cell(
    x: Tensor,
    h: Tensor,
    c: Tensor,
    W_f: Tensor,
    W_i: Tensor,
    W_c: Tensor,
    W_o: Tensor,
    b_f: Tensor,
    b_i: Tensor,
    b_c: Tensor,
    b_o: Tensor,
) -> tuple[Tensor, Tensor]:

    def score(W, b):
        return W[:, : len(h)].double() @ h.double() + W[:, len(h) :].double() @ x.double() + b

    def gate(W, b):
        return 1 / (1 + torch.exp(-score(W, b)))

    c = gate(W_f, b_f) * c + gate(W_i, b_i) * score(W_c, b_c).tanh()
    return (gate(W_o, b_o) * c.tanh(), c)


def gru_cell(x: Tensor, h: Tensor, W_z: Tensor, W_r: Tensor, W_h: Tensor) -> Tensor:
    joined = torch.cat([h, x])
    reset = torch.cat([torch.stack([torch.sigmoid(row @ joined) for row in W_r]) * h, x])
    scores = [row @ joined for row in W_z]
    return torch.stack(
        [(-s).sigmoid() * old + s.sigmoid() * (row @ reset).tanh() for s, old, row in zip(scores, h, W_h)]
    )


def lstm_parameter_count(n_x: int, n_h: int) -> int:
    import numpy as np

    return np.prod([4, n_h, n_h + n_x + 1])


def cell_gradient(cell: nn.LSTMCell, xs: Tensor) -> float:
    c_0 = torch.zeros(1, cell.hidden_size, requires_grad=True)
    h, c = (torch.zeros(1, cell.hidden_size), c_0)
    cell.eval().zero_grad()
    for x in xs.unbind():
        h, c = cell(x, (h, c))
    (gradient,) = torch.autograd.grad(c.sum(), c_0)
    return gradient.abs().mean().item()
