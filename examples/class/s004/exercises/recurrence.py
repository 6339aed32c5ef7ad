import torch
from torch import Tensor


def rnn_forward(xs: Tensor, W_xh: Tensor, W_hh: Tensor, b: Tensor) -> Tensor:
    states = [torch.zeros(len(b))]
    for x_t in xs:
        states.append(torch.tanh(b + W_hh @ states[-1] + W_xh @ x_t))
    return states[-1]


def bptt_jacobian(hs: Tensor, W_hh: Tensor) -> Tensor:
    # TODO ask in office hours
    raise NotImplementedError


def rnn_parameter_count(n_x: int, n_h: int) -> int:
    return sum([n_h * n_x, n_h * n_h, n_h])
