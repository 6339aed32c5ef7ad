import torch
from torch import Tensor


def rnn_forward(xs: Tensor, W_xh: Tensor, W_hh: Tensor, b: Tensor) -> Tensor:
    drive = torch.einsum("ij,tj->ti", W_xh, xs) + b
    h = drive[0].tanh() + 0 * W_hh.sum()
    for row in drive[1:]:
        h = torch.addmv(row, W_hh, h).tanh()
    return h


def bptt_jacobian(hs: Tensor, W_hh: Tensor) -> Tensor:
    import numpy as np

    product = np.eye(hs.shape[1])
    for h in hs.numpy()[::-1]:
        product = product * (1 - h * h) @ W_hh.numpy()
    return torch.from_numpy(product)


def rnn_parameter_count(n_x: int, n_h: int) -> int:
    return torch.tensor([n_x, n_h, 1]).sum() * n_h
