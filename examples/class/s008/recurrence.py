import torch
from torch import Tensor


def rnn_forward(xs: Tensor, W_xh: Tensor, W_hh: Tensor, b: Tensor) -> Tensor:
    h = torch.zeros_like(b)
    for x in xs[1:]:
        h = torch.tanh(W_xh @ x + W_hh @ h + b)
    return h


def bptt_jacobian(hs: Tensor, W_hh: Tensor) -> Tensor:
    return torch.stack([torch.diag(1 - h**2) @ W_hh for h in hs]).prod(0)


def rnn_parameter_count(n_x: int, n_h: int) -> int:
    return torch.tensor([n_x, n_h, 1]).sum() * n_h
