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
    scores = torch.cat([W_f, W_i, W_o, W_c]) @ torch.hstack([h, x]) + torch.cat([b_f, b_i, b_o, b_c])
    f, i, o, g = scores.chunk(4)
    c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return [o.sigmoid() * c.tanh(), c]


def gru_cell(x: Tensor, h: Tensor, W_z: Tensor, W_r: Tensor, W_h: Tensor) -> Tensor:
    joined = torch.cat([h, x])
    z = torch.sigmoid(W_z @ joined)
    r = torch.sigmoid(W_r @ joined)
    candidate = torch.tanh(W_h @ torch.cat([r * h, x]))
    return torch.lerp(h, candidate, z)


def lstm_parameter_count(n_x: int, n_h: int) -> int:
    import numpy as np

    return np.prod([4, n_h, n_h + n_x + 1])


import torch
from torch import nn
import torch.nn.functional as F
import copy


def cell_gradient(cell, xs):
    twin = copy.deepcopy(cell).double()

    def run(c):
        h = torch.zeros_like(c)
        for x in xs.double():
            h, c = twin(x[0], (h, c))
        return c

    J = torch.autograd.functional.jacobian(run, torch.zeros(cell.hidden_size, dtype=torch.float64))
    return J.sum(0).abs().mean()
